import {
  RollingConformalRegressor,
  type RollingRegressorOptions,
} from '../../src/embedded/rolling-conformal-regressor.js';
import type { Summary } from '../../src/records/summary.js';
import { type Random, realStream } from './rows.js';
import { mean, type Schedule } from './simulate.js';

export interface ForecastRow {
  prediction: number;
  lower?: number;
  upper?: number;
  label: number;
  group?: string;
  time?: number;
  labelTime?: number;
}

export type Bounds = [low: number, high: number];

export const forecastStream = (name: string): ForecastRow[] =>
  realStream(`regression/${name}`) as unknown as ForecastRow[];

export const normal = (random: Random): number =>
  Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

/** Forecasts of a wave, which are out by `errorAt`. */
export function forecasts(count: number, errorAt: (event: number) => number): ForecastRow[] {
  return Array.from({ length: count }, (_, event) => {
    const prediction = 50 + 20 * Math.sin(event / 7);
    return { prediction, label: prediction + errorAt(event) };
  });
}

/** Each label comes after the last prediction that was made before its `labelTime`. */
export function ownTimes(rows: ForecastRow[]): Schedule {
  const due = [...rows.keys()].sort((a, b) => Number(rows[a].labelTime) - Number(rows[b].labelTime));
  const after: number[][] = rows.map(() => []);
  let event = 0;
  for (const row of due) {
    while (event < rows.length - 1 && Number(rows[event + 1].time) < Number(rows[row].labelTime)) event++;
    after[Math.max(event, row)].push(row);
  }
  return (at) => after[at];
}

/** Runs the rows through the library, as a user would. */
export function runRegressor(
  rows: ForecastRow[],
  schedule: Schedule,
  options: RollingRegressorOptions = {},
): { bounds: Bounds[]; summary: Summary } {
  const regressor = new RollingConformalRegressor(options);
  const bounds = rows.map(({ prediction, lower, upper, group }, id): Bounds => {
    const [low, high] = regressor.predict({ id, prediction, lower, upper, group }).interval;
    for (const labelled of schedule(id)) regressor.observe({ id: labelled, label: rows[labelled].label });
    return [low ?? -Infinity, high ?? Infinity];
  });
  const summary = regressor.summary();
  void regressor.close();
  return { bounds, summary };
}

export const coveredIn = (rows: ForecastRow[], bounds: Bounds[]): number[] =>
  bounds.map(([low, high], at) => Number(rows[at].label >= low && rows[at].label <= high));

/** The width, plus `2 / alpha` times the distance of a miss (Gneiting and Raftery 2007). */
export function intervalScore(
  rows: ForecastRow[],
  bounds: Bounds[],
  from: number,
  to = rows.length,
  alpha = 0.1,
): number {
  return mean(
    bounds.slice(from, to).map(([low, high], at) => {
      const { label } = rows[from + at];
      return high - low + (2 / alpha) * Math.max(0, low - label, label - high);
    }),
  );
}
