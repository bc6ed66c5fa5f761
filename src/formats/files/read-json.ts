import { ConfigError, RecordError } from '../../errors.js';
import { parseNumber } from '../../records/spelling.js';
import { foldName } from '../fold-name.js';
import { isObject, parseJsonExactly } from '../json.js';
import { hasPaths } from '../mapping/mapping.js';
import { parseNativeRecord } from '../native-record.js';
import type { FileOptions } from '../options.js';
import { describePandasLayout, describePandasSeries } from '../pandas-layout.js';
import type { Row } from '../tables/cells.js';
import type { LineRefusal, RecordBatch, SourceRole } from '../types.js';
import { addRefusal, emptyBatch } from './batch.js';
import { LookAhead } from './look-ahead.js';
import { bytesOfLine, type Line } from './read-lines.js';
import { ValueReader } from './value-reader.js';

/** How many of the first lines show whether the records are rows of a table. */
const SAMPLE_LINES = 200;

/** The records of a JSON Lines file. `name` is what messages call it. */
export async function* readJson(
  name: string,
  batchesOfLines: AsyncIterable<Line[]>,
  options: FileOptions,
  role: SourceRole,
): AsyncGenerator<RecordBatch> {
  const file = new LookAhead(batchesOfLines, bytesOfLine);
  try {
    if (!hasPaths(options)) await refuseWholeTable(name, file, role);
    if (role !== 'labels' && !hasPaths(options) && (await holdsFlatRows(file, options))) {
      const { readTable } = await import('../tables/read-table.js');
      const headings = headingsOf(await file.first(SAMPLE_LINES, isFilled));
      yield* readTable({ name, headings, hasHeader: true, rows: rowsOf(file, headings) }, options, role);
      return;
    }
    const reader = new ValueReader(options, role);
    const parse = reader.isNative ? parseNativeRecord : parseJsonExactly;
    let line = 0;
    for await (const lines of file.drain()) {
      const batch = emptyBatch();
      for (const text of lines) {
        line++;
        if (!isFilled(text)) continue;
        reader.rowCount++;
        try {
          if (typeof text !== 'string') throw new RecordError(text.reason);
          reader.read(parse(text), line, batch);
        } catch (error) {
          if (reader.rowCount === 1) refuseOtherLayout(name, text);
          addRefusal(batch, line, reader.rowCount === 1 ? withFormatHint(error, text) : error);
        }
      }
      yield reader.finish(batch);
    }
  } finally {
    await file.close();
  }
}

function isFilled(line: Line): boolean {
  return typeof line !== 'string' || line[0] === '{' || line.trim() !== '';
}

function objectsIn(lines: readonly Line[]): Record<string, unknown>[] {
  return lines.flatMap((line) => {
    const value =
      typeof line === 'string' && isFilled(line) ? orRefusal(() => parseJsonExactly(line)) : undefined;
    return isObject(value) && !(value instanceof RecordError) ? [value] : [];
  });
}

function orRefusal<Value>(read: () => Value): Value | RecordError {
  try {
    return read();
  } catch (error) {
    if (error instanceof RecordError) return error;
    throw error;
  }
}

const NO_CLASS = /^(id|label|model|group|samplerate|time)$/;

/** Whether each class is a field of its own, as pandas writes it. A pipe is kept waiting only while that may be so. */
async function holdsFlatRows(file: LookAhead<Line>, { probsColumn, scale }: FileOptions): Promise<boolean> {
  const isFlat = (row: Record<string, unknown>): boolean => {
    if (probsColumn) return true;
    if (Object.keys(row).some((key) => foldName(key) === 'probs')) return false;
    const numbers = Object.entries(row).flatMap(([key, value]) => {
      const number = typeof value === 'string' ? parseNumber(value) : value;
      return typeof number === 'number' && !NO_CLASS.test(foldName(key)) ? [number] : [];
    });
    const likely = numbers.filter((number) => scale !== undefined || (number >= 0 && number <= 1));
    return likely.length > 1 || likely.some((number) => number % 1 !== 0);
  };
  if (!objectsIn(await file.first(1, isFilled)).some(isFlat)) return false;
  return objectsIn(await file.first(SAMPLE_LINES, isFilled)).every(
    (row) => probsColumn || !Object.keys(row).some((key) => foldName(key) === 'probs'),
  );
}

function headingsOf(lines: readonly Line[]): string[] {
  return [...new Set(objectsIn(lines).flatMap(Object.keys))];
}

async function* rowsOf(
  file: LookAhead<Line>,
  headings: readonly string[],
): AsyncGenerator<(Row | LineRefusal)[]> {
  const known = new Set(headings);
  const cellsOf = (text: Line): unknown[] => {
    if (typeof text !== 'string') throw new RecordError(text.reason);
    const row = parseJsonExactly(text);
    if (!isObject(row)) throw new RecordError('the record is not a JSON object');
    // A late number may be a class, and a late label must not be lost in silence.
    const stranger = Object.keys(row).find(
      (key) => !known.has(key) && (typeof row[key] === 'number' || NO_CLASS.test(foldName(key))),
    );
    if (stranger !== undefined)
      throw new RecordError(
        `the field "${stranger.slice(0, 40)}" is in none of the first rows, which give the columns`,
      );
    return headings.map((heading) => (Object.hasOwn(row, heading) ? row[heading] : null));
  };
  let line = 0;
  for await (const lines of file.drain()) {
    yield lines.flatMap((text) => {
      line++;
      if (!isFilled(text)) return [];
      const cells = orRefusal(() => cellsOf(text));
      return [cells instanceof RecordError ? { line, reason: cells.message } : { line, cells }];
    });
  }
}

/** Such a table is the file's only line. It may have fields such as `probs`, and would then pass for one bad record. */
async function refuseWholeTable(name: string, file: LookAhead<Line>, role: SourceRole): Promise<void> {
  const line = (await file.first(1, isFilled)).find(isFilled);
  if (typeof line !== 'string') return;
  const value = orRefusal(() => parseJsonExactly(line));
  if (value instanceof RecordError) return;
  const layout = describePandasLayout(value) ?? (role === 'labels' ? describePandasSeries(value) : undefined);
  // Where more lines follow, it is just a bad record.
  if (layout && (await file.first(2, isFilled)).filter(isFilled).length === 1)
    throw new ConfigError(`${name}: ${layout}`);
}

/** One message serves better than a refusal of every line. */
function refuseOtherLayout(name: string, firstLine: Line): void {
  if (typeof firstLine !== 'string' || !/^\s*[[{]\s*$/.test(firstLine)) return;
  throw new ConfigError(`${name} is JSON spread over many lines. Put each record on one line, as jq -c does`);
}

/** A first line that cannot be read often means that the whole file is something else. */
function withFormatHint(error: unknown, text: Line): unknown {
  if (!(error instanceof RecordError) || typeof text !== 'string' || /^\s*[[{]|^"\{/.test(text)) return error;
  return new RecordError(`${error.message}; for a table, use --format csv`);
}
