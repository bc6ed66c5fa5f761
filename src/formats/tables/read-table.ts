import { ConfigError } from '../../errors.js';
import { addRow, emptyBatch } from '../files/batch.js';
import { LookAhead } from '../files/look-ahead.js';
import type { FileOptions } from '../options.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { planTable } from './plan.js';
import { SAMPLE_ROWS, type Table } from './table.js';

/** A short cell, with its delimiter. */
const CELL_BYTES = 4;

/** Samples the first rows, makes a plan from them, and reads every row by it. */
export async function* readTable(
  table: Table,
  options: FileOptions,
  role: SourceRole,
): AsyncGenerator<RecordBatch> {
  const file = new LookAhead(table.rows, (row) => CELL_BYTES * ('cells' in row ? row.cells.length : 1));
  try {
    const sample = (await file.first(SAMPLE_ROWS, () => true)).filter((row) => 'cells' in row);
    const inTable = (cause: unknown): never => {
      if (cause instanceof ConfigError) cause.message = `${table.name}: ${cause.message}`;
      throw cause;
    };
    const plan = sample[0] && (await planTable(table, sample, file.peek(), options, role).catch(inTable));
    let rowCount = 0;
    let lastLine: number | undefined;
    let firstRowAfterBlank: number | undefined;
    for await (const rows of file.drain()) {
      const unread: Record<string, unknown>[] = [];
      const batch: RecordBatch = { ...emptyBatch(), unread };
      for (const row of rows) {
        if (row.line > (lastLine ?? row.line) + 1) firstRowAfterBlank ??= rowCount + 1;
        lastLine = row.line;
        rowCount++;
        if ('cells' in row) addRow(batch, row.line, () => plan?.read(row.cells, rowCount));
        else batch.refusals.push(row);
        if (plan && 'cells' in row && rowCount <= SAMPLE_ROWS && unread.length < batch.records.length)
          unread.push(plan.unreadOf(row.cells));
      }
      if (plan && !plan.hasIds) batch.numbering = { rows: rowCount, firstRowAfterBlank };
      yield { ...batch, ...plan?.labelColumns };
    }
  } finally {
    await file.close();
  }
}
