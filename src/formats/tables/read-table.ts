import { ConfigError, RecordError } from '../../errors.js';
import { addRecord, addRefusal, emptyBatch } from '../files/batch.js';
import type { Line } from '../files/read-lines.js';
import type { FileOptions } from '../options.js';
import type { LineRefusal, RecordBatch, SourceRole } from '../types.js';
import { keyHeadingTest } from './columns.js';
import { findHeader, type TableStart } from './find-header.js';
import { LookAhead } from './look-ahead.js';
import { createRowReader, type RowReader } from './row-reader.js';
import { type Row, RowSplitter } from './row-splitter.js';

/** How many lines are looked at to find the header and the classes. */
const SAMPLE_LINES = 200;

interface Table {
  splitter: RowSplitter;
  read(rows: (Row | LineRefusal)[]): RecordBatch;
}

/** The records of a CSV or TSV file, whatever its delimiter. `name` is what messages call the file. */
export async function* readTable(
  name: string,
  batchesOfLines: AsyncIterable<Line[]>,
  options: FileOptions,
  role: SourceRole,
): AsyncGenerator<RecordBatch> {
  const file = new LookAhead(batchesOfLines);
  try {
    const table = await openTable(name, file, options, role);
    if (!table) return;
    for await (const lines of file.drain()) yield table.read(table.splitter.split(lines));
    yield table.read(table.splitter.end());
  } finally {
    await file.close();
  }
}

/** Empty if the lines are all blank. */
async function firstLines(file: LookAhead): Promise<Line[]> {
  const sample: Line[] = [];
  let filledLines = 0;
  for await (const lines of file.peek()) {
    for (const line of lines) {
      sample.push(line);
      if (line !== '' && ++filledLines === SAMPLE_LINES) return sample;
    }
  }
  return filledLines > 0 ? sample : [];
}

async function* peekAtRows(file: LookAhead, { delimiter, header }: TableStart): AsyncGenerator<Row[]> {
  const splitter = new RowSplitter(delimiter);
  for await (const lines of file.peek()) {
    yield splitter
      .split(lines)
      .filter((row) => 'cells' in row)
      .filter((row) => row.line > header.line && !repeatsHeader(row, header));
  }
}

async function openTable(
  name: string,
  file: LookAhead,
  options: FileOptions,
  role: SourceRole,
): Promise<Table | undefined> {
  const sample = await firstLines(file);
  if (sample.length === 0) return undefined;
  const start = findHeader(sample, keyHeadingTest(options));
  // The header may be among the lines that cannot be read, and a row of data must not stand in for it.
  const unread = sample.slice(0, start?.header.line).findIndex((line) => typeof line !== 'string');
  if (unread >= 0) throw new ConfigError(`${name}:${unread + 1}: ${(sample[unread] as LineRefusal).reason}`);
  if (!start)
    throw new ConfigError(
      `${name}: found no header. The first row must name the columns, as in id,cat,dog,label`,
    );

  const { header, delimiter } = start;
  let reader: RowReader | undefined;
  try {
    if (start.sample.length > 0)
      reader = await createRowReader(start, peekAtRows(file, start), options, role);
  } catch (cause) {
    throw cause instanceof ConfigError
      ? new ConfigError(`${name}:${header.line}: ${cause.message}`, { cause })
      : cause;
  }
  let rowCount = 0;
  let lastLine = header.line;
  let firstRowAfterBlank: number | undefined;

  function read(rows: (Row | LineRefusal)[]): RecordBatch {
    const batch = emptyBatch();
    for (const row of rows) {
      if (row.line <= header.line) continue;
      if (row.line > lastLine + 1) firstRowAfterBlank ??= rowCount + 1;
      lastLine = row.line;
      if ('cells' in row && repeatsHeader(row, header)) continue;
      rowCount++;
      try {
        if (!('cells' in row)) throw new RecordError(row.reason);
        const record = reader?.read(row.cells, rowCount);
        if (record) addRecord(batch, row.line, record);
      } catch (error) {
        addRefusal(batch, row.line, error);
      }
    }
    if (reader && !reader.hasIds) batch.numbering = { rows: rowCount, firstRowAfterBlank };
    batch.possibleLabelColumns = reader?.possibleLabelColumns;
    return batch;
  }
  return { splitter: new RowSplitter(delimiter), read };
}

/** Files joined with `cat`, or appended to by pandas, repeat their header. One of numbers alone may be data. */
function repeatsHeader({ cells }: Row, header: Row): boolean {
  return header.cells.every((heading, index) => heading === cells[index]) && /\p{L}/u.test(cells.join(''));
}
