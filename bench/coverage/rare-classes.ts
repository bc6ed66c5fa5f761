import { RollingConformalClassifier } from '../../src/embedded/rolling-conformal-classifier.js';
import type { PipelineOptions } from '../../src/records/options.js';
import { labelsUndecided, route } from '../../test/support/routing.js';
import { randomFor, realStream, resample } from '../../test/support/rows.js';
import {
  coverageOf,
  late,
  mean,
  runCoverset,
  simulate,
  sizeOf,
  WARM_UP,
} from '../../test/support/simulate.js';
import { fraudRows, longTailed } from '../../test/support/simulator/rare-classes.js';
import { inTurn, LABELS_LATE, percent, SEEDS, table, target } from './report.js';

const FRAUD_EVENTS = 100_000;
const TAIL_EVENTS = 6000;
const TOP_K_EVENTS = 20_000;

const DECIDING: [name: string, options: PipelineOptions, alpha?: number][] = [
  ['One window', {}],
  ['By class', { by: 'class' }, 0.1],
  ['By class, with 0.02 for frauds', { by: 'class', classAlpha: { 1: 0.02 } }, 0.02],
];

const WINDOWS: [name: string, options: PipelineOptions][] = [
  ['One', {}],
  ['By class', { by: 'class' }],
  ['By class, pooled', { by: 'class', rareClasses: 'pool' }],
];

export async function rareClasses(): Promise<void> {
  await frauds();
  await longTails();
  await topK();
}

async function frauds(): Promise<void> {
  const lines = await inTurn(DECIDING, async ([name, options, alpha]) => {
    const runs = await inTurn(SEEDS, (seed) => {
      const rows = fraudRows(FRAUD_EVENTS, 0.01, randomFor(seed));
      const { sets, summary } = route(
        rows,
        { seed, score: 'lac', maxError: 0.01, ...options },
        labelsUndecided,
      );
      return [
        mean(sets.map(({ decision }) => Number(decision !== null))),
        mean(sets.filter((_, id) => rows[id].label === 1).map(({ decision }) => Number(decision === 0))),
        Number(summary.models[0].decisions?.wronglyDecided.length === 1),
      ];
    });
    const [decided, wrong, named] = [0, 1, 2].map((at) => mean(runs.map((run) => run[at])));
    return { name, alpha, decided, wrong, named };
  });
  table(
    'A generated model with 1% of frauds, under LAC and a limit of 1%, where only the undecided get labels',
    ['Windows', 'Decided', 'Frauds decided wrongly', 'Runs that name the class'],
    lines.map(({ name, decided, wrong, named }) => [
      name,
      percent(decided),
      percent(wrong),
      percent(named, 0),
    ]),
  );
  target(
    'by class, the share of frauds that is decided wrongly is within their alpha',
    lines.every(({ wrong, alpha = 1 }) => wrong <= alpha),
  );
}

async function longTails(): Promise<void> {
  const streams = await inTurn(['cifar100', 'clinc150'], (stream) =>
    inTurn(['lac', 'raps'] as const, (score) =>
      inTurn(WINDOWS, async ([name, options]) => {
        const runs = await inTurn(SEEDS, (seed) => {
          const rows = longTailed(realStream(stream), TAIL_EVENTS, randomFor(seed));
          const run = runCoverset(rows, late(LABELS_LATE), { seed, score, ...options });
          const isRare = (id: number): boolean => rows[id].label >= rows[id].probs.length / 4;
          return {
            tail: mean(run.covered.filter((_, id) => id >= WARM_UP && isRare(id))),
            size: sizeOf(run),
          };
        });
        return {
          stream,
          score,
          name,
          tail: mean(runs.map(({ tail }) => tail)),
          size: mean(runs.map(({ size }) => size)),
        };
      }),
    ),
  );
  const cases = streams.flat();
  table(
    `${TAIL_EVENTS} events drawn with a long tail`,
    ['Stream', 'Score', 'Windows', 'Coverage of the rarest three quarters of the classes', 'Mean size'],
    cases
      .flat()
      .map(({ stream, score, name, tail, size }) => [stream, score, name, tail.toFixed(3), size.toFixed(2)]),
  );
  for (const [, byClass, { stream, score, tail, size }] of cases)
    target(
      `${stream}, ${score}: pooling covers them at 0.83, with sets under a tenth of those by class`,
      tail >= 0.83 && size < byClass.size / 10,
    );
}

async function topK(): Promise<void> {
  const classes = ['A', 'B', 'C', 'D'];
  const coverages = await inTurn(SEEDS, (seed) => {
    const classifier = new RollingConformalClassifier({ seed, classes });
    const run = simulate(resample(realStream('mmlu'), TOP_K_EVENTS, randomFor(seed)), late(LABELS_LATE), {
      predict(id, { probs }) {
        const ranked = probs
          .map((each, column): [string, number] => [classes[column], each])
          .sort((a, b) => b[1] - a[1]);
        return classifier
          .predict({ id, probs: new Map(ranked.slice(0, 3)) })
          .set.map((name) => classes.indexOf(name as string));
      },
      observe: (id, { label }) => classifier.observe({ id, label }),
    });
    void classifier.close();
    return coverageOf(run);
  });
  target(
    `the top 3 of mmlu's 4 options cover 0.9, to within 0.005: ${mean(coverages).toFixed(3)}`,
    mean(coverages) >= 0.895,
  );
}
