import { ConfigError, orRefusal, RecordError } from '../../errors.js';
import { parseNumber } from '../../records/spelling.js';
import { tasksIn } from '../../records/task-options.js';
import { rankedFields } from '../class-lists.js';
import { foldName } from '../fold-name.js';
import { isObject, parseJsonExactly } from '../json.js';
import { hasPaths } from '../mapping/mapping.js';
import { likelyPaths } from '../mapping/nothing-found.js';
import { parseNativeRecord } from '../native-record.js';
import type { FileOptions } from '../options.js';
import { describePandasLayout, describePandasSeries } from '../pandas-layout.js';
import { isForecastRow } from '../tables/numbers.js';
import { type Rows, SAMPLE_ROWS } from '../tables/table.js';
import type { Fields } from '../tidy-record.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { LookAhead } from './look-ahead.js';
import { bytesOfLine, type Line } from './read-lines.js';
import { ValueReader } from './value-reader.js';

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
    const rows = hasPaths(options) ? undefined : await flatRows(file, options, role);
    if (rows) {
      const { readTable } = await import('../tables/read-table.js');
      const headings = [...new Set(rows.flatMap(Object.keys))];
      yield* readTable({ name, headings, hasHeader: true, rows: rowsOf(file, headings) }, options, role);
      return;
    }
    const reader = new ValueReader(options, role);
    const parseText = reader.isNative ? parseNativeRecord : parseJsonExactly;
    const parse = (text: Line, row: number): unknown => {
      if (typeof text !== 'string') throw new RecordError(text.reason);
      if (row === 1) checkFirstLine(name, text);
      return parseText(text);
    };
    for await (const lines of file.drain()) yield reader.readAll(lines, parse, isFilled);
  } finally {
    await file.close();
  }
}

function isFilled(line: Line): boolean {
  return typeof line !== 'string' || line[0] === '{' || line.trim() !== '';
}

function objectsIn(lines: readonly Line[]): Fields[] {
  return lines.flatMap((line) => {
    const value =
      typeof line === 'string' && isFilled(line) ? orRefusal(() => parseJsonExactly(line)) : undefined;
    return isObject(value) && !(value instanceof RecordError) ? [value] : [];
  });
}

const NO_CLASS = /^(id|label|model|group|samplerate|time)$/;

/** The first records, if they are a table's rows, as pandas writes them. A pipe is kept waiting only while they may be. */
async function flatRows(
  file: LookAhead<Line>,
  options: FileOptions,
  role: SourceRole,
): Promise<Fields[] | undefined> {
  const { probsColumn, labelColumn = 'label', scale } = options;
  const has = (row: Fields, field: string): boolean =>
    Object.keys(row).some((key) => foldName(key) === foldName(field));
  const [first] = objectsIn(await file.first(1, isFilled));
  if (!first) return undefined;
  if (tasksIn(options).includes('regression') && !has(first, 'probs')) {
    if (!isForecastRow(Object.keys(first), options)) return undefined;
    const rows = objectsIn(await file.first(SAMPLE_ROWS, isFilled));
    return rows.some((row) => 'label' in row) && !('label' in first) && 'prediction' in first
      ? undefined
      : rows;
  }
  const likely = Object.entries(first).flatMap(([key, value]) => {
    const number = typeof value === 'string' ? parseNumber(value) : value;
    const fits = typeof number === 'number' && (scale !== undefined || (number >= 0 && number <= 1));
    return fits && !NO_CLASS.test(foldName(key)) ? [number] : [];
  });
  const hasClassFields =
    likely.some((number) => number % 1 !== 0) || (likely.length > 1 && !likelyPaths(first));
  const isRanked = role !== 'labels' && !has(first, 'classes') && rankedFields([first]);
  const isOwn = (row: Fields): boolean =>
    role === 'labels' ? has(row, labelColumn) : !probsColumn && has(row, 'probs');
  if (!isRanked && (isOwn(first) || !(hasClassFields || (probsColumn && role !== 'labels'))))
    return undefined;
  const rows = objectsIn(await file.first(SAMPLE_ROWS, isFilled));
  return !rows.some(isOwn) || (isRanked && rankedFields(rows)) ? rows : undefined;
}

async function* rowsOf(file: LookAhead<Line>, headings: readonly string[]): Rows {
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

/** A first line that cannot be read often means that the whole file is something else. */
function checkFirstLine(name: string, text: string): void {
  if (/^\s*[[{]\s*$/.test(text))
    throw new ConfigError(
      `${name} is JSON spread over many lines. Put each record on one line, as jq -c does`,
    );
  if (!/^\s*([[{]|"\{|null\s*$)/.test(text))
    throw new RecordError('not a JSON record; for a table, use --format csv');
}
