import { orRefusal, RecordError } from '../../errors.js';
import type { InputRecord } from '../../records/records.js';
import type { RecordBatch } from '../types.js';

export function emptyBatch<Line = number>(): RecordBatch<Line> {
  return { records: [], lines: [], refusals: [] };
}

export function addRecord<Line>(batch: RecordBatch<Line>, line: NoInfer<Line>, record: InputRecord): void {
  batch.records.push(record);
  batch.lines.push(line);
}

/** Notes a RecordError against its line. Any other error is a bug, and is thrown on. */
export function addRefusal(batch: RecordBatch, line: number, error: unknown): void {
  if (!(error instanceof RecordError)) throw error;
  batch.refusals.push({ line, reason: error.message });
}

/** Adds what `read` gives, if anything, or else its refusal. */
export function addRow(batch: RecordBatch, line: number, read: () => InputRecord | undefined): void {
  const record = orRefusal(read);
  if (record instanceof RecordError) addRefusal(batch, line, record);
  else if (record) addRecord(batch, line, record);
}

/**
 * The id of a row that has none. Rows count from 1, without titles, the header and blank lines. The earlier
 * predictions are not added to the row, since a refused row takes a number and makes no prediction.
 */
export function rowId(row: number, idsAfter = 0): string {
  return idsAfter > 0 ? `row-${row}-after-${idsAfter}` : `row-${row}`;
}
