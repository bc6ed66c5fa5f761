import { join } from 'node:path';
import { Contest } from '../harness/contest.js';
import { generated, writePool } from '../harness/inputs.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import type { Run } from '../harness/run.js';

const WORKS = [
  ['window', 'The window alone'],
  ['per-event', 'Predict and observe, 10 classes'],
] as const;

const nanosecondsEach = (rates: number[]): number[] => rates.map((rate) => 1e9 / rate);

export async function windowRow(run: Run): Promise<void> {
  const contest = new Contest(run);
  const pool = writePool(join(run.folder, 'pool'), generated(run, 10, 'peaked').load());
  const comparisons: Comparison[] = [];
  for (const [work, name] of WORKS.filter(([, name]) => run.only.test(name))) {
    const [small, large] = await contest.time(
      name,
      { work, pool, window: 0, checked: 2000 },
      [1000, run.quick ? 100_000 : 1_000_000].map((window) => ({
        name: `${window.toLocaleString('en')} scores`,
        runtime: 'node',
        job: { side: 'class', window },
      })),
    );
    comparisons.push({
      input: `${name}, ${large.name}`,
      ours: nanosecondsEach(large.samples),
      peer: { name: small.name, samples: nanosecondsEach(small.samples) },
      target: { atMost: 5 },
    });
  }
  printComparisons(
    'Window update',
    'CPU nanoseconds to add a score, evict one and read the threshold.',
    comparisons,
  );
}
