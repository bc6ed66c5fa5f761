import { hashText } from '../conformal/draw.js';
import { toUnits } from '../conformal/mass.js';
import type { Prediction } from './events.js';

const weightOf = (name: string): number => hashText(name, 1) / 2 ** 32;

const COLUMN_WEIGHTS = Float64Array.from({ length: 1024 }, (_, column) => weightOf(String(column)));

/** Tells a repeat from a conflict once the row itself is gone. The order of named probabilities is ignored. */
export function fingerprintOf({ row, classes, named }: Prediction): number {
  let sum = 0;
  let column = 0;
  if (named && classes) {
    for (; column < row.length; column++) sum += toUnits(row[column] * weightOf(classes.names[column]));
    return sum;
  }
  // Four classes share one weight from the table, which shortens the pass over a wide row.
  for (; column < row.length - 3; column += 4) {
    const low = row[column] + row[column + 1] * Math.SQRT2;
    const high = row[column + 2] * Math.E + row[column + 3] * Math.PI;
    sum += (low + high) * COLUMN_WEIGHTS[(column >> 2) & 1023];
  }
  for (; column < row.length; column++) sum += row[column] * COLUMN_WEIGHTS[1023 - (column & 3)];
  return sum;
}
