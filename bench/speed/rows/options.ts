import { join } from 'node:path';
import { Contest } from '../harness/contest.js';
import { generated, writePool } from '../harness/inputs.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import type { Run } from '../harness/run.js';
import type { Job } from '../sides/job.js';

const BY_CLASS = "`by: 'class'`";
const VARIANTS: Record<string, Partial<Job>> = {
  'the defaults': {},
  "`by: 'confidence'`": { options: { by: 'confidence' } },
  [BY_CLASS]: { options: { by: 'class' } },
  '`maxError: 0.05`': { options: { maxError: 0.05 } },
  'one label in ten corrected': { correctsEvery: 10 },
};

export async function optionsRow(run: Run): Promise<void> {
  const contest = new Contest(run);
  const comparisons: Comparison[] = [];
  for (const classes of run.quick ? [10] : [10, 1000]) {
    const { name, load } = generated(run, classes, 'peaked');
    const pool = writePool(join(run.folder, 'pool'), load());
    for (const side of ['class', 'operator'].filter((each) => run.only.test(`${each}, ${name}`))) {
      const [peer, ...others] = await contest.time(
        name,
        { work: 'per-event', pool, window: 2000, checked: 2000 },
        Object.entries(VARIANTS).map(([name, job]) => ({ name, runtime: 'node', job: { ...job, side } })),
      );
      for (const other of others) {
        const target = other.name === BY_CLASS ? { atLeast: 0.4 } : undefined;
        comparisons.push({ input: `The ${side}, ${name}, ${other.name}`, ours: other.samples, peer, target });
      }
    }
  }
  printComparisons(
    'Options in the library',
    'Events per CPU-second, with labels that come at once.',
    comparisons,
  );
}
