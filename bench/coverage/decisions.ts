import {
  type Consumer,
  labelsAll,
  labelsUndecided,
  route,
  shareInHindsight,
  truthOf,
} from '../../test/support/routing.js';
import { type Row, randomFor, realStream, resample, STEADY_STREAMS } from '../../test/support/rows.js';
import { late, mean } from '../../test/support/simulate.js';
import { inTurn, LABELS_LATE, percent, SEEDS, table, target } from './report.js';

const STEADY_EVENTS = 100_000;
/** Where hindsight decides less than this, the error of so few decisions is mostly chance. */
const NEXT_TO_NOTHING = 0.03;
const HEADER = [
  'Stream',
  'Limit',
  'Error',
  'Worst seed',
  'Reported',
  'Decided',
  'In hindsight',
  'Coverage',
  'Reported',
];

interface Figures {
  error: number;
  worstError: number;
  share: number;
  hindsight: number;
  cells: string[];
}

async function measure(
  name: string,
  maxError: number,
  consumer: Consumer,
  rowsFor: (seed: number) => Row[],
): Promise<Figures> {
  const runs = await inTurn(SEEDS, (seed) => {
    const rows = rowsFor(seed);
    const { sets, summary } = route(rows, { maxError, seed }, consumer, late(LABELS_LATE));
    const [{ decisions, total }] = summary.models;
    return {
      ...truthOf(rows, sets),
      reportedError: decisions?.total?.error ?? Number.NaN,
      reportedCoverage: total?.coverage ?? Number.NaN,
    };
  });
  // A figure that a run does not show is left out of the mean.
  const meanOf = (figure: keyof (typeof runs)[number]): number =>
    mean(runs.map((run) => run[figure]).filter((shown) => !Number.isNaN(shown)));
  const [error, share] = [meanOf('error'), meanOf('share')];
  const worstError = Math.max(...runs.map((run) => run.error));
  const hindsight = shareInHindsight(realStream(name), maxError);
  const cells = [
    name,
    percent(maxError, 0),
    ...[error, worstError, meanOf('reportedError')].map((each) =>
      Number.isNaN(each) ? 'none' : percent(each, 2),
    ),
    ...[share, hindsight].map((each) => percent(each)),
    ...[meanOf('coverage'), meanOf('reportedCoverage')].map((each) => each.toFixed(3)),
  ];
  return { error, worstError, share, hindsight, cells };
}

const casesOf = (names: string[], limits: number[]): [string, number][] =>
  names.flatMap((name) => limits.map((limit): [string, number] => [name, limit]));

export async function decisionsSteady(): Promise<void> {
  const claims: [string, boolean][] = [];
  const lines = await inTurn(casesOf(STEADY_STREAMS, [0.02, 0.05]), async ([name, limit]) => {
    const { error, worstError, share, hindsight, cells } = await measure(
      name,
      limit,
      labelsUndecided,
      (seed) => resample(realStream(name), STEADY_EVENTS, randomFor(seed)),
    );
    const where = `${name} at ${percent(limit, 0)}`;
    if (hindsight < NEXT_TO_NOTHING) {
      claims.push([`${where}: next to nothing is decided`, share < NEXT_TO_NOTHING]);
    } else {
      claims.push(
        [
          `${where}: error within 1.05 of the limit, and 1.2 on any seed`,
          error <= 1.05 * limit && worstError <= 1.2 * limit,
        ],
        [`${where}: at least 0.8 of the share in hindsight`, share >= 0.8 * hindsight],
      );
    }
    return cells;
  });
  table('Decisions on steady streams, where only the undecided get labels', HEADER, lines);
  for (const claim of claims) target(...claim);
}

export async function decisionsDrift(): Promise<void> {
  const cases = casesOf(['bank', 'weather'], [0.05, 0.1]);
  const [all, undecided] = await inTurn([labelsAll, labelsUndecided], (consumer) =>
    inTurn(cases, ([name, limit]) => measure(name, limit, consumer, () => realStream(name))),
  );
  table(
    'Decisions under drift, where every event gets a label',
    HEADER,
    all.map(({ cells }) => cells),
  );
  table(
    'The same, where only the undecided do',
    HEADER,
    undecided.map(({ cells }) => cells),
  );
  for (const [at, [name, limit]] of cases.entries()) {
    const { error, share, hindsight } = all[at];
    target(
      `${name} at ${percent(limit, 0)}: error within 1.1 of the limit, at 0.75 of the share in hindsight`,
      error <= 1.1 * limit && share >= 0.75 * hindsight,
    );
  }
}
