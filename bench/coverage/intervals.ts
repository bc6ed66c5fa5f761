import {
  type Bounds,
  coveredIn,
  type ForecastRow,
  forecastStream,
  forecasts,
  intervalScore,
  normal,
  ownTimes,
  runRegressor,
} from '../../test/support/forecasts.js';
import { randomFor } from '../../test/support/rows.js';
import { late, mean, type Schedule, shortfallOf, sum, WARM_UP } from '../../test/support/simulate.js';
import { aci, dtaci, type Method, tracker } from './interval-baselines.js';
import { inTurn, percent, SEEDS, table, target } from './report.js';

const ALPHA = 0.1;
const LATE = 48;
const STEPS = [0.1, 0.05, 0.01];
const FIRST_EVENTS = 1500;
const STEADY_EVENTS = 8000;

function runMethod(rows: ForecastRow[], schedule: Schedule, method: Method): Bounds[] {
  const issued: ReturnType<Method['issue']>[] = [];
  return rows.map(({ prediction }, event) => {
    const { low, high } = issued[issued.push(method.issue()) - 1];
    for (const at of schedule(event)) issued[at].learn(rows[at].label - rows[at].prediction);
    return [prediction + low, prediction + high];
  });
}

function compare(name: string, rows: ForecastRow[], schedule: Schedule) {
  const plain = runRegressor(rows, schedule, { guard: false }).bounds;
  const own = runRegressor(rows, schedule).bounds;
  const score = (bounds: Bounds[]): number =>
    intervalScore(rows, bounds, WARM_UP) / intervalScore(rows, plain, WARM_UP);
  const scoreOf = (method: Method): number => score(runMethod(rows, schedule, method));
  const shortfall = (bounds: Bounds[]): number =>
    shortfallOf({ covered: coveredIn(rows, bounds), sizes: [] }, ALPHA);
  const firstFinite = plain.findIndex(([, high]) => high < Infinity);
  const atStart = (bounds: Bounds[]): number => intervalScore(rows, bounds, firstFinite, FIRST_EVENTS);
  const [tracking, cop] = [false, true].map((isCop) =>
    Math.min(...STEPS.map((step) => scoreOf(tracker(ALPHA, step, isCop)))),
  );
  return {
    name,
    scores: [scoreOf(aci(ALPHA)), scoreOf(dtaci(ALPHA)), tracking, cop, score(own)],
    score: score(own),
    cop,
    coverage: mean(coveredIn(rows, own).slice(WARM_UP)),
    shortfalls: [shortfall(plain), shortfall(own)],
    start: atStart(own) / atStart(plain),
  };
}

/** Intervals on real forecasts, beside the published ways of making them online. All see only the point prediction. */
export async function intervals(): Promise<void> {
  const points = (name: string): ForecastRow[] =>
    forecastStream(name).map(({ lower: _lower, upper: _upper, ...row }) => row);
  const flights = forecastStream('flights');
  const cases: [string, ForecastRow[], Schedule][] = [
    ['flights, prompt', points('flights'), late(0)],
    ['flights, at their own times', points('flights'), ownTimes(flights)],
    ...['bikes', 'nyse', 'temperature'].flatMap((name): typeof cases => [
      [`${name}, prompt`, points(name), late(0)],
      [`${name}, ${LATE} late`, points(name), late(LATE)],
    ]),
  ];
  const runs = await inTurn(cases, (each) => compare(...each));
  const quantiles = compare('flights, own times and own quantiles', flights, ownTimes(flights));
  table(
    "Interval score as a share of the plain window's. The two trackers have their best step, picked afterwards",
    ['Stream and labels', 'ACI', 'DtACI', 'Quantile tracking', 'COP', 'Coverset'],
    runs.map(({ name, scores }) => [name, ...scores.map((score) => score.toFixed(3))]),
  );
  table(
    'Intervals: coverage, shortfall in points, and the score as a share of the plain window’s',
    [
      'Stream and labels',
      'Coverage',
      'Shortfall, plain',
      'Shortfall, Coverset',
      'Score',
      'Score, first 1,500',
    ],
    [...runs, quantiles].map(({ name, coverage, shortfalls, score, start }) => [
      name,
      coverage.toFixed(3),
      ...shortfalls.map((each) => (100 * each).toFixed(2)),
      score.toFixed(3),
      start.toFixed(3),
    ]),
  );
  const steady = await inTurn(SEEDS, (seed) => {
    const random = randomFor(`noise ${seed}`);
    const rows = forecasts(STEADY_EVENTS, () => normal(random));
    const [plain, own] = [false, true].map((guard) =>
      intervalScore(rows, runRegressor(rows, late(LATE), { guard }).bounds, WARM_UP),
    );
    return own / plain - 1;
  });
  const gain = 1 - mean(runs.map(({ score, cop }) => score / cop));
  const [plain, own] = [0, 1].map((at) => sum(runs.map(({ shortfalls }) => shortfalls[at])));
  const all = [...runs, quantiles];
  target(
    'coverage is at least 0.89 on each',
    all.every(({ coverage }) => coverage >= 0.89),
  );
  target(
    "the score is within 3% of COP's on each",
    runs.every(({ score, cop }) => score <= 1.03 * cop),
  );
  target(`it is 5% better over all (${percent(gain)})`, gain >= 0.05);
  target(`the shortfall is at most half the plain window's (${percent(own / plain, 0)})`, own <= plain / 2);
  target(`steady noise costs under 2% (${percent(mean(steady))})`, mean(steady) < 0.02);
  target(
    "on the first 1,500 events, the score is at most 1.1 times the plain window's",
    all.every(({ start }) => start <= 1.1),
  );
}
