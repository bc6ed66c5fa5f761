// Prints the tables of docs/guarantees.md and docs/alerts.md. Name parts to run only those.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { text } from 'node:stream/consumers';
import { from, mergeMap } from 'rxjs';
import { STREAMS_DIR } from '../../test/support/rows.js';
import { detection, falseAlerts } from './alerts.js';
import { byConfidence } from './by-confidence.js';
import { conditional } from './conditional.js';
import { corrections } from './corrections.js';
import { decisionsDrift, decisionsSteady } from './decisions.js';
import { drift } from './drift.js';
import { figures } from './figures.js';
import { SEEDS } from './report.js';
import { neverLabelled, sampleRates, skew } from './skew.js';
import { sortedBursts } from './sorted-bursts.js';
import { steady } from './steady.js';
import { trafficShift } from './traffic-shift.js';

const PARTS = new Map([
  ['drift', drift],
  ['steady', steady],
  ['conditional', conditional],
  ['by-confidence', byConfidence],
  ['decisions-steady', decisionsSteady],
  ['decisions-drift', decisionsDrift],
  ['figures', figures],
  ['skew', skew],
  ['sample-rates', sampleRates],
  ['never-labelled', neverLabelled],
  ['traffic-shift', trafficShift],
  ['corrections', corrections],
  ['false-alerts', falseAlerts],
  ['detection', detection],
  ['sorted-bursts', sortedBursts],
]);

const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()];
const unknown = names.find((name) => !PARTS.has(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". The parts are: ${[...PARTS.keys()].join(', ')}.`);
  process.exitCode = 2;
} else if (!existsSync(STREAMS_DIR)) {
  console.error(
    `There is no folder ${STREAMS_DIR}. Set STREAMS_DIR to the streams that docs/guarantees.md lists.`,
  );
  process.exitCode = 2;
} else if (names.length === 1) {
  console.log(`\n## ${names[0]}: means over ${SEEDS.length} seeds`);
  await PARTS.get(names[0])?.();
} else {
  await from(names)
    .pipe(mergeMap(runApart, availableParallelism()))
    .forEach((output) => {
      process.stdout.write(output);
    });
}

/** In a process of its own, so that the parts can use every core. Returns what it printed. */
async function runApart(name: string): Promise<string> {
  const child = spawn(process.execPath, [...process.execArgv, process.argv[1], name], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (status !== 0) process.exitCode = 1;
  return output;
}
