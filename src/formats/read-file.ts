import { ConfigError } from '../errors.js';
import { type OnProgress, readBytes } from './files/read-bytes.js';
import { readJsonLines } from './files/read-json-lines.js';
import { readLines } from './files/read-lines.js';
import type { FileOptions } from './options.js';
import type { RecordBatch, SourceRole } from './types.js';

export interface ReadFileSettings {
  /** `mixed` unless given. With `labels`, any probabilities in the file are left unread. */
  role?: SourceRole;
  /** Counts bytes as stored, so it holds for gzip too. A pipe has no total. */
  onProgress?: OnProgress;
}

const FORMAT_BY_EXTENSION = new Map([
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['json', 'jsonl'],
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
]);

const UNREAD_EXTENSIONS = ['xlsx', 'xls', 'ods', 'parquet', 'npy', 'npz', 'zip'];

/**
 * The records of a JSON Lines, CSV or TSV file, or of stdin (`-`), gzipped or not. A line that cannot be read
 * is a refusal, and the rest go on. A file that cannot be read at all throws a ConfigError.
 */
export async function* readRecordFile(
  path: string,
  options: FileOptions,
  { role = 'mixed', onProgress }: ReadFileSettings = {},
): AsyncGenerator<RecordBatch> {
  const extension = /\.(\w+)$/.exec(path.toLowerCase().replace(/\.gz$/, ''))?.[1] ?? '';
  if (UNREAD_EXTENSIONS.includes(extension)) {
    throw new ConfigError(`${path}: .${extension} files are not read. Save it as CSV or JSON Lines`);
  }
  const name = path === '-' ? 'stdin' : path;
  const lines = readLines(readBytes(path, onProgress));
  if ((FORMAT_BY_EXTENSION.get(extension) ?? options.format) === 'jsonl') {
    yield* readJsonLines(name, lines, options, role);
  } else {
    const { readTable } = await import('./tables/read-table.js');
    yield* readTable(name, lines, options, role);
  }
}
