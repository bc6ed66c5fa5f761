import { hashText } from '../../conformal/draw.js';
import { toUnits } from '../../conformal/scores/mass.js';
import { checkProbabilities, isSafeSum } from '../../conformal/scores/probabilities.js';

const weightOf = (name: string): number => hashText(name, 1) / 2 ** 32;

const COLUMN_WEIGHTS = Float64Array.from({ length: 1024 }, (_, column) => weightOf(String(column)));

/**
 * Refuses a row that is not probabilities, and returns a number that tells a repeat from a conflict once the row
 * itself is gone. One pass serves both.
 */
export function checkAndFingerprint(row: Float64Array): number {
  const end = row.length;
  let fingerprint = 0;
  let sum = 0;
  let column = 0;
  // Four classes share one weight from the table, which shortens the pass over a wide row.
  for (; column < end - 3; column += 4) {
    const first = row[column];
    const second = row[column + 1];
    const third = row[column + 2];
    const fourth = row[column + 3];
    if (first < 0 || second < 0 || third < 0 || fourth < 0) checkProbabilities(row, false);
    sum += first + second + (third + fourth);
    const mixed = first + second * Math.SQRT2 + (third * Math.E + fourth * Math.PI);
    fingerprint += mixed * COLUMN_WEIGHTS[(column >> 2) & 1023];
  }
  for (; column < end; column++) {
    if (row[column] < 0) checkProbabilities(row, false);
    sum += row[column];
    fingerprint += row[column] * COLUMN_WEIGHTS[1023 - (column & 3)];
  }
  if (!isSafeSum(sum)) checkProbabilities(row, false);
  return fingerprint;
}

/** The same for probabilities by name, which may be a top-k list, and whose order means nothing. */
export function checkAndFingerprintNamed(row: Float64Array, names: readonly string[]): number {
  checkProbabilities(row, true);
  let fingerprint = 0;
  for (let column = 0; column < row.length; column++)
    fingerprint += toUnits(row[column] * weightOf(names[column]));
  return fingerprint;
}
