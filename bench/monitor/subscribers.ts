/**
 * What the live feed costs the service: KAFKA_BROKERS=127.0.0.1:9092 npx tsx bench/monitor/subscribers.ts [RATE]
 * Periods with and without subscribers alternate, so that a change in the machine's load falls on both.
 */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../scripts/broker/ports.js';

const SUBSCRIBERS = 20;
const PAIRS = 8;
const PERIOD_MS = 10_000;
const WARM_UP_MS = 30_000;
const HOLD_MINUTES = 3;

interface Reading {
  cpuSeconds: number;
  sets: number;
  memoryMb: number;
}

const rate = process.argv[2] ?? '2000';
const appId = `bench-${Date.now()}`;
const stateDir = mkdtempSync(join(tmpdir(), 'coverset-bench-'));
const port = await freePort();
const url = `http://127.0.0.1:${port}`;

function coverset(...args: string[]): ChildProcessWithoutNullStreams {
  const env = {
    ...process.env,
    COVERSET_BROKERS: process.env.KAFKA_BROKERS ?? '127.0.0.1:9092',
    COVERSET_PREDICTIONS_TOPIC: `${appId}-predictions`,
    COVERSET_LABELS_TOPIC: `${appId}-labels`,
    COVERSET_SETS_TOPIC: `${appId}-sets`,
    COVERSET_LOG_LEVEL: 'error',
  };
  const child = spawn(process.execPath, ['--import', 'tsx', 'src/cli/main.ts', ...args], { env });
  child.stderr.pipe(process.stderr);
  process.once('exit', () => child.kill());
  return child;
}

async function read(): Promise<Reading> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  const value = (name: string): number => Number(metrics.match(`\ncoverset_instance_${name} (.*)`)?.[1]);
  return {
    cpuSeconds: value('cpu_seconds_total'),
    sets: value('sets_total'),
    memoryMb: Math.round(value('resident_memory_bytes') / 1e6),
  };
}

/** The first never reads. */
async function withSubscribers<Result>(count: number, act: () => Promise<Result>): Promise<Result> {
  const responses: IncomingMessage[] = [];
  for (let i = 0; i < count; i++) responses.push((await once(get(`${url}/api/live`), 'response'))[0]);
  for (const response of responses.slice(1)) response.resume();
  const result = await act();
  for (const response of responses) response.destroy();
  return result;
}

async function microsecondsPerEvent(): Promise<number> {
  const before = await read();
  await sleep(PERIOD_MS);
  const after = await read();
  return (1e6 * (after.cpuSeconds - before.cpuSeconds)) / (after.sets - before.sets);
}

async function memoryByMinute(): Promise<string> {
  const readings = [await read()];
  for (let minute = 0; minute < HOLD_MINUTES; minute++) readings.push(await sleep(60_000).then(read));
  return readings.map(({ memoryMb }) => memoryMb).join(', ');
}

await once(coverset('demo', '--traffic-only', '--events', '1'), 'exit');
// A short horizon, so that what the join holds levels off and any growth is the feed's.
const service = coverset(
  'run',
  '--app-id',
  appId,
  '--state-dir',
  stateDir,
  '--port',
  `${port}`,
  '--label-horizon',
  '20s',
);
const traffic = coverset('demo', '--traffic-only', '--rate', rate);
await sleep(WARM_UP_MS);

const pairs: [alone: number, watched: number][] = [];
while (pairs.length < PAIRS) {
  pairs.push([await microsecondsPerEvent(), await withSubscribers(SUBSCRIBERS, microsecondsPerEvent)]);
}
const [alone, watched] = [0, 1].map((side) => pairs.reduce((sum, pair) => sum + pair[side], 0) / PAIRS);
console.log(`At ${rate} events a second, µs of CPU an event, alone and watched:`);
console.log(pairs.map((pair) => pair.map((each) => each.toFixed(0)).join('/')).join('  '));
console.log(
  `Means ${alone.toFixed(1)} and ${watched.toFixed(1)}: ${(100 * (watched / alone - 1)).toFixed(1)}% more`,
);
console.log(`Resident MB by the minute, watched: ${await withSubscribers(SUBSCRIBERS, memoryByMinute)}`);

for (const child of [traffic, service]) child.kill();
await once(service, 'exit');
rmSync(stateDir, { recursive: true });
