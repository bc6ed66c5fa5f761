import { join } from 'node:path';
import { Contest } from '../harness/contest.js';
import { generated, writePool } from '../harness/inputs.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import type { Run } from '../harness/run.js';

const RULE = { score: 'raps', setRule: 'non-empty' } as const;

export async function operatorsRow(run: Run): Promise<void> {
  const contest = new Contest(run);
  const comparisons: Comparison[] = [];
  const inputs = (run.quick ? [10] : [10, 100, 1000]).map((classes) => generated(run, classes, 'peaked'));
  for (const { name, load } of inputs.filter(({ name }) => run.only.test(name))) {
    const pool = writePool(join(run.folder, 'pool'), load());
    const [direct, operator, stream] = await contest.time(
      name,
      { work: 'per-event', pool, window: 2000, checked: 2000 },
      ['class', 'operator', 'stream'].map((side) => ({
        name: `the ${side}`,
        runtime: 'node',
        job: { side },
        rule: RULE,
      })),
    );
    comparisons.push(
      { input: `RxJS operator, ${name}`, ours: operator.samples, peer: direct, target: { atLeast: 0.8 } },
      { input: `Node stream, ${name}`, ours: stream.samples, peer: direct, target: { atLeast: 0.5 } },
    );
  }
  printComparisons(
    'Operators',
    'Events per CPU-second. An event is two records, a prediction and then its label. The stream runs in a pipeline, from a Readable to a Writable.',
    comparisons,
  );
  contest.equivalence.print('Operators');
}
