import { orRefusal, RecordError } from '../../errors.js';
import type { ClassList } from '../../records/class-list.js';
import type { SampledRecord } from '../task.js';
import type { ClassRow } from './class-prediction.js';
import { matchTruth, readClassTruth } from './match-label.js';
import { PredictionReader } from './prediction-reader.js';

/** A pattern is no chance once it has this many rows, and this many misses were due. */
export const ROWS_TO_SHOW = 100;
export const MISSES_DUE = 15;

export interface SampledRow extends ClassRow, SampledRecord {
  top: number;
  label: string | undefined;
  /** The label's. Undefined without one, and -1 for one that names no class. */
  column: number | undefined;
}

export type LabelledRow = SampledRow & { column: number };

/** One model's first predictions in an input. */
export interface ClassSample {
  rows: SampledRow[];
  labelled: LabelledRow[];
  /** Those too that have met no prediction. */
  labels: string[];
  /** The first row, if all have its columns. Top-k lists do not. */
  shape: ClassRow | undefined;
  configured: ClassList | undefined;
  columnOf(label: string, row: ClassRow): number | undefined;
}

export function readClassSample(
  sample: readonly SampledRecord[],
  configured: ClassList | undefined,
  unmet: readonly unknown[] = [],
): ClassSample {
  const reader = new PredictionReader(() => configured);
  const columnOf: ClassSample['columnOf'] = (label, row) => {
    const match = orRefusal(() => matchTruth(label, row, configured));
    return match instanceof RecordError ? -1 : match?.column;
  };
  const rows = sample.map(({ record, others, truth }): SampledRow => {
    const read = reader.peek(record);
    const row = read.row.slice();
    const label = `${truth ?? ''}` || undefined;
    let top = 0;
    for (let at = 0; at < row.length; at++) if (row[at] > top) top = row[at];
    return {
      record,
      others,
      row,
      classes: read.classes,
      named: read.named,
      top,
      label,
      column: label ? columnOf(label, read) : undefined,
    };
  });
  const [first] = rows;
  const isAlike = ({ named, row, classes }: ClassRow): boolean =>
    !named && row.length === first.row.length && classes?.json === first.classes?.json;
  const more = unmet.map((label) => orRefusal(() => `${readClassTruth(label)}`));
  return {
    rows,
    labelled: rows.filter((row): row is LabelledRow => row.column !== undefined),
    labels: [...rows.map(({ label }) => label), ...more].filter(
      (label): label is string => typeof label === 'string' && label !== '',
    ),
    shape: rows.every(isAlike) ? first : undefined,
    configured,
    columnOf,
  };
}

export function sumOf<Row>(rows: readonly Row[], part: (row: Row) => number): number {
  return rows.reduce((sum, row) => sum + part(row), 0);
}

/** Whether a column that is always on top is wrong far more often than it says. */
export function isDeniedBy(rows: readonly LabelledRow[], first: number): boolean {
  const misses = rows.filter(({ column }) => column !== first).length;
  return misses > 1.5 * sumOf(rows, ({ top }) => 1 - top) + MISSES_DUE;
}

/** A tree has only a few rows to give, and one class may be on top in all of them. */
export function topsVary(rows: readonly SampledRow[]): boolean {
  return rows.length >= ROWS_TO_SHOW && new Set(rows.map(({ top }) => top)).size > 10;
}
