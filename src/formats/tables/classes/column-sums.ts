import { SUM_TOLERANCE } from '../../../conformal/scores/probabilities.js';
import { ClassList } from '../../../records/class-list.js';
import { rescale, type Scale } from '../../probabilities.js';
import type { Column } from '../table.js';
import { familiesOf } from './class-names.js';

/** A sum nearer to 1 than this is evidence of nothing. */
const ROUNDING = 0.001;

/** Fewer rows than this may all round upward by chance. */
const ROWS_TO_SHOW_BIAS = 20;

/** A few bad rows are refused by themselves, and do not stop the file. */
export function isMostlyInRange({ numbers }: Column, scale: Scale = 'probabilities'): boolean {
  return 2 * rescale(numbers, scale).filter((value) => value < 0 || value > 1.001).length <= numbers.length;
}

/** The columns that sum to 1 in most rows. There are none unless there is one clear answer. */
export function columnsSummingToOne(
  numeric: readonly Column[],
  labels: readonly string[],
  scale: Scale,
): Column[] {
  const headings = new ClassList(numeric.map(({ heading }) => heading));
  const labelled = new Set(labels.map((label) => numeric[headings.find(label)]));
  const candidates = numeric.filter((column) => isMostlyInRange(column, scale));
  const whole = summingToOne(candidates, labelled, scale);
  if (whole.length > 0 || candidates.some((column) => labelled.has(column))) return whole;
  // Among a model's features, they are the one family that sums to 1. Fractions come before a feature's dummies.
  const hasFractions = (columns: Column[]): boolean => columns.some((column) => column.holdsFractions);
  const summed = familiesOf(candidates)
    .map((family) => summingToOne(family, labelled, scale))
    .filter((family) => family.length > 0 && hasFractions(family) === hasFractions(candidates));
  return new Set(summed.map((family) => family.map(({ index }) => index).join())).size === 1 ? summed[0] : [];
}

/** The sum exposes a column of anything else: a confidence, a weight, a flag. One that a label names is a class. */
function summingToOne(columns: Column[], labelled: ReadonlySet<Column>, scale: Scale): Column[] {
  const values = columns.map(({ numbers }) => rescale(numbers, scale));
  const excesses = values[0]?.map((_, row) => values.reduce((sum, each) => sum + each[row], -1));
  const extras = columns.filter(
    (column, at) => !labelled.has(column) && explainsExcess(values[at], excesses),
  );
  if (extras.length > 1 || columns.length - extras.length < 2) return [];

  const extra = values[columns.indexOf(extras[0])];
  const left = excesses
    .map((excess, row) => excess - (extra?.[row] ?? 0))
    .filter((excess) => !Number.isNaN(excess));
  const mostFit = 2 * left.filter((excess) => Math.abs(excess) <= SUM_TOLERANCE).length >= left.length;
  const isAlwaysOver = left.length >= ROWS_TO_SHOW_BIAS && left.every((excess) => excess > ROUNDING);
  return mostFit && !isAlwaysOver ? columns.filter((column) => column !== extras[0]) : [];
}

/** Whether leaving a column out mends most of the rows that are off, and spoils next to none. */
function explainsExcess(values: readonly number[], excesses: readonly number[]): boolean {
  const off = excesses.filter((excess) => Math.abs(excess) > ROUNDING);
  const mended = excesses.filter(
    (excess, row) => excess > ROUNDING && Math.abs(excess - values[row]) < excess / 4,
  );
  const spoilt = excesses.filter((excess, row) => values[row] > Math.max(ROUNDING, 4 * Math.abs(excess)));
  const isNoFluke = mended.length >= 3 || mended.some((excess) => excess > SUM_TOLERANCE);
  return isNoFluke && 2 * mended.length > off.length && mended.length > 3 * spoilt.length;
}
