import { ModelCalibration } from '../../src/calibrate/windows/model-calibration.js';
import type { PipelineOptions } from '../../src/records/options.js';
import {
  driftingStream,
  GENERATED_DRIFTS,
  type Row,
  randomFor,
  realStream,
  resample,
  STEADY_STREAMS,
} from '../../test/support/rows.js';
import { countAlerts, mean, sum, WARM_UP } from '../../test/support/simulate.js';
import { type Reviewed, type Reviewing, review } from '../../test/support/simulator/reviewers.js';
import { inTurn, percent, SEEDS, table, target } from './report.js';

const EVENTS = 30_000;
const STREAMS = [...STEADY_STREAMS, 'weather', 'bank', 'occupancy'];
const LOWEST_COVERAGE = 0.885;
const LABELS_PER_FALSE_ALERT = 10_000;
const HONEST: Reviewing = { otherwise: 'skip', looksOutside: 1 };
const WAYS: Reviewing[] = [0, 0.3].flatMap((looksOutside) =>
  (['skip', 'pick'] as const).map((otherwise) => ({ otherwise, looksOutside })),
);
const SCORES = ['raps', 'lac'] as const;

function rowsOf(stream: string, seed: number): Row[] {
  return STEADY_STREAMS.includes(stream)
    ? resample(realStream(stream), EVENTS, randomFor(seed))
    : driftingStream(stream, seed);
}

function overSeeds<Figure>(
  stream: string,
  options: PipelineOptions,
  way: Reviewing,
  read: (run: Reviewed) => Figure,
): Promise<Figure[]> {
  return inTurn(SEEDS, (seed) => read(review(rowsOf(stream, seed), { seed, ...options }, way)));
}

const noticedAt = ({ summary }: Reviewed): number =>
  summary.alerts.find(({ kind }) => kind === 'labels-follow-sets')?.atLabel ?? Infinity;

function describeErrors(errors: number[]): string {
  const shown = errors.filter(Number.isFinite);
  const withheld = errors.length - shown.length;
  return `${shown.length > 0 ? mean(shown).toFixed(3) : ''}${withheld > 0 ? ` (withheld in ${withheld})` : ''}`;
}

/** Reviewers who are offered only the set, from the first event on. */
export async function reviewers(): Promise<void> {
  for (const score of SCORES) {
    const streams = await inTurn(STREAMS, async (stream) => {
      const ways = await inTurn(WAYS, (way) =>
        overSeeds(stream, { score }, way, (run) => ({
          coverage: run.coverageFrom(WARM_UP),
          size: run.sizeFrom(WARM_UP),
          noticedAt: noticedAt(run),
          isOnTarget: run.summary.models[0].verdict === 'on-target',
        })),
      );
      const audited = await overSeeds(
        stream,
        { score },
        { ...WAYS[3], auditsFrom: 0 },
        ({ summary, coverageFrom, trustedCoverage }) =>
          [trustedCoverage, coverageFrom(0)].map((truth) => (summary.coverage ?? Number.NaN) - truth),
      );
      const errors = [0, 1].map((period) => audited.map((run) => run[period]));
      const coverages = ways.map((runs) => mean(runs.map(({ coverage }) => coverage)));
      return { stream, coverages, runs: ways.flat(), errors };
    });
    table(
      `True coverage under ${score}, where reviewers skip an event or pick the nearest class, and look outside the set never or 3 times in 10`,
      [
        'Stream',
        'Skip, never',
        'Pick, never',
        'Skip, 3 in 10',
        'Pick, 3 in 10',
        'Mean size',
        'Noticed',
        'By label',
        'With audits: error of the reported coverage',
        'The same, beside the whole run',
      ],
      streams.map(({ stream, coverages, runs, errors }) => {
        const noticed = runs.map((run) => run.noticedAt).filter(Number.isFinite);
        return [
          stream,
          ...coverages.map((coverage) => coverage.toFixed(3)),
          mean(runs.map(({ size }) => size)).toFixed(2),
          percent(noticed.length / runs.length, 0),
          noticed.length > 0 ? Math.round(mean(noticed)) : '',
          ...errors.map(describeErrors),
        ];
      }),
    );
    target(
      `${score}: coverage is at least ${LOWEST_COVERAGE}`,
      streams.every(({ coverages }) => Math.min(...coverages) >= LOWEST_COVERAGE),
    );
    // One that is right so often stays covered by its top class alone.
    const fallible = streams.filter(({ stream }) => ['mmlu', 'cifar100', 'weather', 'bank'].includes(stream));
    target(
      `${score}: no model whose coverage could fall is on target`,
      fallible.every(({ runs }) => !runs.some(({ isOnTarget }) => isOnTarget)),
    );
    for (const [period, name] of ['the events that it is about', 'the whole run'].entries())
      target(
        `${score}: with audits that show every class, coverage is reported, and within 0.015 of that of ${name}`,
        streams.every(({ errors }) => Math.abs(mean(errors[period])) <= 0.015),
      );
  }
}

/** What the test of the reviewers, and the hold, cost where labels are the truth. */
export async function honestReviewers(): Promise<void> {
  const { floorAt } = ModelCalibration.prototype;
  const lines = await inTurn([...STREAMS, ...GENERATED_DRIFTS], (stream) =>
    inTurn(SCORES, async (score) => {
      const sizeOf = async (): Promise<number> =>
        mean(await overSeeds(stream, { score }, HONEST, (run) => run.sizeFrom(WARM_UP)));
      const size = await sizeOf();
      ModelCalibration.prototype.floorAt = (): undefined => undefined;
      const neverHeld = await sizeOf();
      ModelCalibration.prototype.floorAt = floorAt;
      const eager = await overSeeds(
        stream,
        { score, labelsPerFalseAlert: LABELS_PER_FALSE_ALERT },
        HONEST,
        ({ summary }) => ({
          labels: summary.labelled,
          alerts: countAlerts(summary, 'labels-follow-sets'),
        }),
      );
      const [labels, alerts] = [sum(eager.map((run) => run.labels)), sum(eager.map((run) => run.alerts))];
      return { stream, score, labels, alerts, growth: size / neverHeld - 1 };
    }),
  );
  const all = lines.flat();
  table(
    `Honest labels. Alerts are counted with one allowed in ${LABELS_PER_FALSE_ALERT} labels`,
    ['Stream', 'Score', 'Labels', 'False alerts', 'Size added by holds'],
    all.map(({ stream, score, labels, alerts, growth }) => [
      stream,
      score,
      labels,
      alerts,
      percent(growth, 2),
    ]),
  );
  target(
    'false alerts keep to their allowance',
    all.every(({ labels, alerts }) => alerts <= labels / LABELS_PER_FALSE_ALERT),
  );
  target(
    'sets grow by under 1%',
    all.every(({ growth }) => growth < 0.01),
  );
}
