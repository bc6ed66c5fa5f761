import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { brokers } from './broker.js';

export const lacksKcat = spawnSync('kcat', ['-V']).status !== 0 && process.env.CI !== 'true';
if (lacksKcat) console.warn('kcat is not installed: skipping the tests against librdkafka.');

/** Runs librdkafka's command line against the shared broker, and returns what it printed. */
export async function kcat(topic: string, flags: string[], lines: string[] = []) {
  const run = promisify(execFile)('kcat', ['-q', '-b', brokers.join(), '-t', topic, ...flags], {
    maxBuffer: 1 << 28,
  });
  run.child.stdin.end(lines.map((line) => `${line}\n`).join(''));
  return (await run).stdout;
}
