import { ConfigError } from '../../errors.js';
import { LookAhead } from '../files/look-ahead.js';
import { bytesOfLine, type Line } from '../files/read-lines.js';
import type { FileOptions } from '../options.js';
import { keyHeadingTest } from '../tables/fields.js';
import { readTable } from '../tables/read-table.js';
import { isFilled, type Rows, SAMPLE_ROWS } from '../tables/table.js';
import type { LineRefusal, RecordBatch, SourceRole } from '../types.js';
import { findHeader, type Layout } from './find-header.js';
import { RowSplitter, type TextRow } from './row-splitter.js';

/** The records of a table in text, whatever its delimiter. `name` is what messages call the file. */
export async function* readCsv(
  name: string,
  batchesOfLines: AsyncIterable<Line[]>,
  options: FileOptions,
  role: SourceRole,
): AsyncGenerator<RecordBatch> {
  const file = new LookAhead(batchesOfLines, bytesOfLine);
  try {
    const sample = await file.first(SAMPLE_ROWS, (line) => line !== '');
    const layout = findHeader(sample, keyHeadingTest(options));
    // The header may be among the lines that cannot be read, and a row of data must not stand in for it.
    const unread = sample.slice(0, layout?.first.line).findIndex((line) => typeof line !== 'string');
    if (unread >= 0)
      throw new ConfigError(`${name}:${unread + 1}: ${(sample[unread] as LineRefusal).reason}`);
    if (layout) {
      const table = { ...layout, name: `${name}:${layout.first.line}`, rows: rowsOf(file, layout) };
      yield* readTable(table, options, role);
    } else if (sample.some((line) => isFilled(line as string))) {
      throw new ConfigError(
        `${name}: found no table. The first row names the columns, as in id,cat,dog,label`,
      );
    }
  } finally {
    await file.close();
  }
}

async function* rowsOf(file: LookAhead<Line>, { delimiter, first, hasHeader }: Layout): Rows {
  const splitter = new RowSplitter(delimiter);
  // Files joined with `cat`, or appended to by pandas, repeat their header. One of numbers alone may be data.
  const mayRepeat = hasHeader && /\p{L}/u.test(first.cells.join(''));
  const isData = (row: TextRow | LineRefusal): boolean =>
    row.line >= first.line + Number(hasHeader) &&
    !(mayRepeat && 'cells' in row && first.cells.every((heading, index) => heading === row.cells[index]));
  for await (const lines of file.drain()) yield splitter.split(lines).filter(isData);
  yield splitter.end().filter(isData);
}
