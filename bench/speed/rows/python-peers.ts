import { join } from 'node:path';
import { Contest, type Contestant } from '../harness/contest.js';
import { generated, type Input, realStreams, type Shape, writePool } from '../harness/inputs.js';
import {
  type Comparison,
  type Figures,
  median,
  printComparisons,
  printTable,
  spread,
} from '../harness/report.js';
import type { Run } from '../harness/run.js';
import type { Rule } from '../sides/job.js';

const WINDOW = 10_000;
const TARGET_CLASSES = [10, 100, 1000];
const SHAPES: Shape[] = ['peaked', 'flat'];
const NON_EMPTY: Rule = { score: 'raps', setRule: 'non-empty' };

const peer = (name: string, side: string, rule: Rule): Contestant => ({
  name,
  runtime: 'python',
  job: { side },
  rule,
});

const COVERSET: Contestant = { name: 'Coverset', runtime: 'node', job: { side: 'class' } };
/** Peers are held against Coverset without its guard, so the guarded side that is timed is held against that too. */
const GUARDED: Contestant = { ...COVERSET, name: 'Coverset with its guard', rule: NON_EMPTY };
const LIBRARIES = [
  peer('TorchCP', 'TorchCP', { score: 'raps', setRule: 'exact' }),
  peer('MAPIE', 'Mapie', { score: 'aps', setRule: 'exact' }),
  peer('TuiML', 'TuiML', { score: 'raps', setRule: 'crossing' }),
];

const NUMPY_LOOPS = [
  peer('NumPy, whole row', 'WholeRowLoop', NON_EMPTY),
  peer('NumPy, early exit', 'EarlyExitLoop', NON_EMPTY),
];

interface Plan {
  work: 'per-event' | 'batch';
  title: string;
  note: string;
  ours: Contestant;
  numpy: Contestant[];
  checked(classes: number): number;
  /** Without one, the libraries are left out. */
  libraryTarget?: number;
  numpyTarget(classes: number): number;
}

export function perEventRow(run: Run): Promise<void> {
  return compareWithPython(run, {
    work: 'per-event',
    title: 'Per event',
    note: 'Events per CPU-second: predict, observe and a fresh threshold, with a window of 10,000 and rows of float64. The NumPy loops keep their window sorted with bisect, and neither check rows nor keep figures.',
    ours: GUARDED,
    numpy: NUMPY_LOOPS,
    checked: (classes) => (classes > 1000 ? 1000 : 2000),
    libraryTarget: 15,
    numpyTarget: (classes) => (classes < 1000 ? 4 : 2),
  });
}

export function smallOperatorsRow(run: Run): Promise<void> {
  return compareWithPython(run, {
    work: 'per-event',
    title: 'The small operators',
    note: 'Events per CPU-second through applyThreshold, conformityScores and rollingQuantile, with no join, a window of 10,000 and rows of float64. Coverset checks each row twice and orders each set. The NumPy loops check nothing.',
    ours: {
      name: 'The small operators',
      runtime: 'node',
      job: { side: 'operators', work: 'small-operators' },
      rule: NON_EMPTY,
    },
    numpy: NUMPY_LOOPS,
    checked: (classes) => (classes > 1000 ? 1000 : 2000),
    numpyTarget: (classes) => (classes < 1000 ? 4 : 2),
  });
}

export function batchRow(run: Run): Promise<void> {
  return compareWithPython(run, {
    work: 'batch',
    title: 'Batch sets',
    note: 'Rows per CPU-second, from two million float64 values (or 1,000 rows, if more) to a mask, after calibrating on 10,000 rows.',
    ours: COVERSET,
    numpy: [peer('NumPy, vectorised', 'Vectorised', NON_EMPTY)],
    checked: (classes) => Math.max(1000, Math.ceil(2_000_000 / classes)),
    libraryTarget: 2,
    numpyTarget: () => 1,
  });
}

function inputsOf(run: Run): (Input & { hasTargets: boolean })[] {
  const sized = (sizes: number[]): Input[] =>
    sizes.flatMap((classes) => SHAPES.map((shape) => generated(run, classes, shape)));
  const targeted = run.quick
    ? TARGET_CLASSES.map((size) => generated(run, size, 'peaked'))
    : sized(TARGET_CLASSES);
  const others = run.quick ? [] : [...sized([2, 10_000]), ...realStreams()];
  return [...targeted, ...others]
    .filter(({ name }) => run.only.test(name))
    .map((input) => ({ ...input, hasTargets: targeted.includes(input) }));
}

async function compareWithPython(run: Run, plan: Plan): Promise<void> {
  const contest = new Contest(run);
  const comparisons: Comparison[] = [];
  const libraries = plan.libraryTarget ? LIBRARIES : [];
  const everyPeer = [...libraries, ...plan.numpy];
  const peerRows: string[][] = [];
  for (const { name: input, load, hasTargets } of inputsOf(run)) {
    const pool = writePool(join(run.folder, 'pool'), load());
    const job = { work: plan.work, pool, window: WINDOW, checked: plan.checked(pool.classes) };
    const [ours, ...peers] = await contest.time(input, job, [
      plan.ours,
      ...(hasTargets ? everyPeer : plan.numpy),
    ]);
    const figuresOf = ({ name }: Contestant): Figures[] => peers.filter((figures) => figures.name === name);
    for (const [group, atLeast] of [
      [libraries, plan.libraryTarget],
      [plan.numpy, plan.numpyTarget(pool.classes)],
    ] as const) {
      const [fastest] = group.flatMap(figuresOf).sort((a, b) => median(b.samples) - median(a.samples));
      const target = hasTargets && atLeast ? { atLeast } : undefined;
      if (fastest) comparisons.push({ input, ours: ours.samples, peer: fastest, target });
    }
    const cells = everyPeer.map((each) => figuresOf(each).map(({ samples }) => spread(samples))[0]);
    if (hasTargets && libraries.length > 0)
      peerRows.push([input, ...cells.map((cell) => cell ?? 'not installed')]);
  }
  await contest.close();
  printComparisons(plan.title, `${plan.note} Each line has the fastest peer of its kind.`, comparisons);
  printTable(
    `${plan.title}: every peer`,
    'The libraries run only on the inputs that have targets. MAPIE runs APS, since its RAPS cannot be given a lambda.',
    ['Input', ...everyPeer.map(({ name }) => name)],
    peerRows,
  );
  contest.equivalence.print(plan.title);
}
