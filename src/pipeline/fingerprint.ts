import { hashText } from '../conformal/draw.js';
import { toUnits } from '../conformal/mass.js';
import type { Prediction } from './events.js';

const weightOf = (name: string): number => hashText(name, 1) / 2 ** 32;

const COLUMN_WEIGHTS = Float64Array.from({ length: 1024 }, (_, column) => weightOf(String(column)));

/** Tells a repeat from a conflict once the row itself is gone. The order of named probabilities is ignored. */
export function fingerprintOf({ row, classes, named }: Prediction): number {
  let sum = 0;
  if (named && classes) {
    for (let column = 0; column < row.length; column++)
      sum += toUnits(row[column] * weightOf(classes.names[column]));
  } else {
    for (let column = 0; column < row.length; column++) sum += row[column] * COLUMN_WEIGHTS[column & 1023];
  }
  return sum;
}
