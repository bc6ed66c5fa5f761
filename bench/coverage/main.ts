// Prints its tables, and writes them to docs/measurements.md. Name parts to run only those.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { text } from 'node:stream/consumers';
import { from, lastValueFrom, mergeMap } from 'rxjs';
import { STREAMS_DIR } from '../../test/support/rows.js';
import { record } from '../measurements.js';
import { detection, falseAlerts } from './alerts.js';
import { byConfidence } from './by-confidence.js';
import { conditional } from './conditional.js';
import { corrections } from './corrections.js';
import { decisionsDrift, decisionsSteady } from './decisions.js';
import { drift } from './drift.js';
import { figures } from './figures.js';
import { intervals } from './intervals.js';
import { rareClasses } from './rare-classes.js';
import { SEEDS } from './report.js';
import { honestReviewers, reviewers } from './reviewers.js';
import { neverLabelled, sampleRates, skew } from './skew.js';
import { sortedBursts } from './sorted-bursts.js';
import { steady } from './steady.js';
import { tags } from './tags.js';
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
  ['reviewers', reviewers],
  ['honest-reviewers', honestReviewers],
  ['rare-classes', rareClasses],
  ['intervals', intervals],
  ['tags', tags],
]);

const FEWEST_RECORDED_SEEDS = 10;
/** Tells a part that missed a target, whose figures stand, from one that crashed. */
const FINISHED = '<!-- finished -->';

const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()];
const unknown = names.find((name) => !PARTS.has(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". The parts are: ${[...PARTS.keys()].join(', ')}.`);
  process.exitCode = 2;
} else if (!existsSync(STREAMS_DIR)) {
  console.error(
    `There is no folder ${STREAMS_DIR}. Set STREAMS_DIR to the streams that docs/measurements.md lists.`,
  );
  process.exitCode = 2;
} else if (process.env.COVERAGE_PART) {
  await PARTS.get(names[0])?.();
  console.log(FINISHED);
} else {
  await lastValueFrom(from(names).pipe(mergeMap(runApart, availableParallelism())));
}

/** In a process of its own, so that the parts can use every core. */
async function runApart(name: string): Promise<void> {
  const child = spawn(process.execPath, [...process.execArgv, process.argv[1], name], {
    stdio: ['ignore', 'pipe', 'inherit'],
    env: { ...process.env, COVERAGE_PART: name },
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (status !== 0) process.exitCode = 1;
  const body = output.replace(FINISHED, '');
  console.log(`\n## ${name}: means over ${SEEDS.length} seeds\n${body}`);
  if (body === output) return;
  record({
    heading: `Coverage: ${name}`,
    command: `FIRST_SEED=${SEEDS[0]} SEEDS=${SEEDS.length} npm run bench:coverage -- ${name}`,
    body,
    isWhole: SEEDS.length >= FEWEST_RECORDED_SEEDS,
  });
}
