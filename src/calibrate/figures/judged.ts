import type { CoverageCounts, Interval } from '../../conformal/metrics.js';
import { type ErrorFigures, type Judged, MOST_UNVERIFIED_SHARE } from '../../records/summary.js';
import { FIRST_ALPHA } from '../ledger/period.js';
import type { Estimate, Reading } from '../ledger/reading.js';

/** The two ranges of a model's ledger that all of its figures are for. */
export interface Readings {
  total: Reading;
  recent: Reading;
}

export function ratio(part: number, whole: number): number | null {
  return whole > 0 ? part / whole : null;
}

export function finite(value: number): number | null {
  return value < Infinity ? value : null;
}

export function judgedOf(counts: CoverageCounts): Judged {
  const { count, coverage, meanSetSize } = counts;
  return { labelled: count, weight: counts.save().weight, coverage, ...counts.interval(), meanSetSize };
}

export function errorOf(counts: CoverageCounts, { low, high } = counts.interval()): ErrorFigures | null {
  const { count, weight, coveredWeight } = counts.save();
  return count > 0
    ? { labelled: count, error: (weight - coveredWeight) / weight, low: 1 - high, high: 1 - low }
    : null;
}

/** Judged by the promise, or else by the `RECALL` or the `PRECISION` of their tags. */
export function setsAt(reading: Reading, alpha: number, measure = 0): Estimate {
  return reading.estimate(({ alphas, hasTags }) =>
    alphas.includes(alpha) && (hasTags || !measure)
      ? FIRST_ALPHA + measure * alphas.length + alphas.indexOf(alpha)
      : -1,
  );
}

/** The interval allows the events that no labels speak for to be all covered or all missed. */
export function intervalOf({
  counts,
  asLabelled,
  predictions,
  unverifiedShare,
  judgedShare,
}: Estimate): Interval {
  const { low, high } = counts.interval();
  if (unverifiedShare === 0) return { low, high };
  // Each of those may count toward the figure, though only some of the others do.
  const unknown = unverifiedShare / (judgedShare + unverifiedShare * (1 - judgedShare));
  const widened = { low: (1 - unknown) * low, high: (1 - unknown) * high + unknown };
  const { count, weight, coveredWeight } = asLabelled.save();
  if (weight > count) return widened;
  // What the labels have shown covered is so, whatever the rest did. The top keeps its room for chance, because the truth
  // often lies right at it: the sets that get no label may hold every class.
  return { ...widened, low: Math.max(widened.low, Math.min(low, coveredWeight / predictions)) };
}

export function judgedTraffic(reading: Reading, alpha: number, measure = 0): Judged | null {
  const estimate = setsAt(reading, alpha, measure);
  const { counts, asLabelled, predictions, unverifiedShare } = estimate;
  if (counts.count === 0) return null;
  const judged = { ...judgedOf(counts), ...intervalOf(estimate), predictions: Math.round(predictions) };
  if (!reading.isWeighted && unverifiedShare === 0) return judged;
  const skew = {
    unverifiedShare,
    labelledWeight: asLabelled.save().weight,
    labelledCoverage: asLabelled.coverage,
  };
  return { ...judged, skew };
}

/** Whether any part of the labels, taken with their own weights, stands for the same part of the traffic. */
export function isFairSample(reading: Reading): boolean {
  return !reading.isWeighted && reading.doubtedEnd === 0 && reading.unverifiedShare <= MOST_UNVERIFIED_SHARE;
}
