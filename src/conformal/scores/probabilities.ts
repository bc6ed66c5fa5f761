import { RecordError } from '../../errors.js';

/** Rounding takes real models a little past 1. */
const HIGHEST_PROBABILITY = 1.001;
/** How far from 1 a row's sum may be. */
export const SUM_TOLERANCE = 0.05;
/** A sum that is written at the very edge may round to just past it. */
const WIDEST_GAP = SUM_TOLERANCE + 1e-9;

/** A class that is likelier than this is the top class of any row that has passed the check. */
export const MAJORITY = 0.5 + SUM_TOLERANCE;

export interface RowFault {
  /** What is wrong, and its likely cause. */
  reason: string;
  /** How a stream or a file can be read in spite of it. */
  remedy?: string;
}

/** Refuses a row that is not probabilities, naming the likely cause. A top-k list may sum to less than 1. */
export function checkProbabilities(row: Float64Array, mayBeTopK: boolean): void {
  const fault = findFault(row, 0, row.length, mayBeTopK);
  if (fault) throw new RecordError(fault.remedy ? `${fault.reason} (${fault.remedy})` : fault.reason);
}

/** Whether a row with this sum and no negative value is sure to pass, so that another pass can skip the check. */
export function isSafeSum(sum: number): boolean {
  return sum >= 1 - WIDEST_GAP && sum <= HIGHEST_PROBABILITY;
}

/** Why the row from `start` to `end` is not probabilities, if it is not. */
export function findFault(
  values: Float64Array,
  start: number,
  end: number,
  mayBeTopK: boolean,
): RowFault | undefined {
  const sum = sumUnlessNegative(values, start, end);
  // With none negative, no value is above the sum, so most rows need no second look.
  if (!(sum <= HIGHEST_PROBABILITY)) {
    for (let at = start; at < end; at++) {
      if (values[at] >= 0 && values[at] <= HIGHEST_PROBABILITY) continue;
      return whyOutOfRange(values.subarray(start, end), at - start);
    }
  }
  const isWrongSum = sum > 1 + WIDEST_GAP || (sum < 1 - WIDEST_GAP && !(mayBeTopK && sum > 0));
  return isWrongSum ? whyWrongSum(end - start, sum) : undefined;
}

/** NaN if any value is negative or NaN. Four values a turn take half the time of one. */
function sumUnlessNegative(values: Float64Array, start: number, end: number): number {
  let sum = 0;
  let at = start | 0;
  for (const lastFour = (end - 4) | 0; at <= lastFour; at += 4) {
    const first = values[at];
    const second = values[at + 1];
    const third = values[at + 2];
    const fourth = values[at + 3];
    if (first < 0 || second < 0 || third < 0 || fourth < 0) break;
    sum += first + second + (third + fourth);
  }
  for (; at < end; at++) {
    if (values[at] < 0) return Number.NaN;
    sum += values[at];
  }
  return sum;
}

function whyOutOfRange(row: Float64Array, column: number): RowFault {
  const missing = row.findIndex(Number.isNaN);
  if (missing >= 0) {
    return { reason: `probability ${missing + 1} of ${row.length} is not a number (NaN, null or text)` };
  }
  const found = `${row[column]} is not a probability between 0 and 1`;
  const sum = row.reduce((total, p) => total + p, 0);
  const sumOfExponentials = row.reduce((total, p) => total + Math.exp(p), 0);
  if (row.every((p) => p >= 0) && Math.abs(sum / 100 - 1) <= WIDEST_GAP) {
    return { reason: `${found}: these look like percentages`, remedy: '--scale percentages reads them' };
  }
  if (row.every((p) => p <= 0) && sumOfExponentials <= 1 + WIDEST_GAP) {
    return {
      reason: `${found}: these look like log-probabilities`,
      remedy: '--scale log-probabilities reads them',
    };
  }
  return { reason: `${found}: these may be logits`, remedy: '--scale logits reads them' };
}

function whyWrongSum(classCount: number, sum: number): RowFault {
  const found = `the probabilities sum to ${Number(sum.toPrecision(4))}, not 1`;
  if (classCount === 1) {
    return {
      reason: `${found}: one number may be a binary model's output`,
      remedy: '--scale binary reads it',
    };
  }
  if (sum < 1) {
    return {
      reason: `${found}: a column may be missing`,
      remedy: 'give a top-k list by class name, as {"cat": 0.6}',
    };
  }
  return {
    reason: `${found}: they may be multi-label scores, or logits`,
    remedy: '--scale logits reads them',
  };
}
