import type { Fit } from '../../records/events.js';
import type { ClassRow } from './class-prediction.js';
import type { LabelMatch } from './match-label.js';

/** Classes stand around a circle, a golden angle apart, so that however few there are, they are well spread. */
const PLACES = 233;
const ANGLES = Array.from({ length: PLACES }, (_, place) => place * Math.PI * (3 - Math.sqrt(5)));
const ACROSS = Float64Array.from(ANGLES, Math.cos);
const UP = Float64Array.from(ANGLES, Math.sin);

/** Of a wider row, only the classes that are at least this likely count. */
const NARROW = 16;
const LIKELY = 1 / NARROW;

/**
 * The label is its class's point, and the prediction is the mean point under its probabilities. Named classes stand in
 * the order of their names, since that of the columns may differ by row. `set` saves a pass over a wide row.
 */
export function fitOf(
  { row, classes }: ClassRow,
  { column, className }: LabelMatch,
  set?: readonly number[],
): Fit {
  const isWide = row.length > NARROW;
  const columns = isWide ? set : undefined;
  let across = 0;
  let up = 0;
  for (let at = 0, end = columns ? Math.min(columns.length, NARROW) : row.length; at < end; at++) {
    const each = columns ? columns[at] : at;
    if (isWide && row[each] < LIKELY) continue;
    const place = (classes?.rankOf(each) ?? each) % PLACES;
    across += row[each] * ACROSS[place];
    up += row[each] * UP[place];
  }
  const place = (column < 0 ? anyPlace(className) : (classes?.rankOf(column) ?? column)) % PLACES;
  return [across, up, ACROSS[place], UP[place]];
}

function anyPlace(name: string): number {
  let place = 0;
  for (let at = 0; at < name.length; at++) place = (31 * place + name.charCodeAt(at)) % PLACES;
  return place;
}
