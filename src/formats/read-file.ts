import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { ConfigError } from '../errors.js';
import { type OnProgress, readBytes, readStored } from './files/read-bytes.js';
import { readJson } from './files/read-json.js';
import { readLines } from './files/read-lines.js';
import { splitJsonDocument } from './files/split-json-document.js';
import { unreadableFile } from './files/unreadable-file.js';
import { checkUsed, type FileOptions } from './options.js';
import type { RecordBatch, SourceRole } from './types.js';

export interface ReadFileSettings {
  /** `mixed` unless given. With `labels`, any probabilities are left unread, and with `predictions`, labels beside them. */
  role?: SourceRole;
  /** Counts bytes as stored, so it holds for gzip too. A pipe has no total. */
  onProgress?: OnProgress;
  /** The bytes of a pipe that the caller has opened. */
  stored?: AsyncGenerator<Buffer>;
}

type Format = FileOptions['format'];

const FORMAT_BY_EXTENSION = new Map<string, Format>([
  ['jsonl', 'jsonl'],
  ['ndjson', 'jsonl'],
  ['json', 'jsonl'],
  ['csv', 'csv'],
  ['tsv', 'tsv'],
  ['tab', 'tsv'],
  ['parquet', 'parquet'],
  ['pq', 'parquet'],
  ['npy', 'npy'],
]);

const UNREAD_EXTENSIONS = ['xlsx', 'xls', 'ods', 'npz', 'zip', 'pkl', 'feather'];

/** How much of a `.txt` file is looked at to tell JSON from a table. */
const TEXT_SAMPLE_BYTES = 4096;

/** What a file will be read as. Some tools name a Parquet file for its codec too, as in `.parquet.gzip`. */
export function formatOf(path: string, given: Format): Format {
  const extension = extensionOf(path);
  return FORMAT_BY_EXTENSION.get(extension) ?? (given === 'jsonl' && isPlainText(path) ? 'csv' : given);
}

function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path.toLowerCase().replace(/\.(gz|gzip|snappy)$/, ''))?.[1] ?? '';
}

/** NumPy and R save tables as `.txt`, and so do those who save JSON Lines. */
function isPlainText(path: string): boolean {
  if (!/\.(txt|dat|out)$/i.test(path) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  const start = Buffer.alloc(TEXT_SAMPLE_BYTES);
  try {
    const file = openSync(path, 'r');
    readSync(file, start);
    closeSync(file);
  } catch (error) {
    throw unreadableFile(path, error);
  }
  return !/^\uFEFF?\s*([[{]|"\{)/m.test(start.toString());
}

/**
 * The records of a file, or of stdin (`-`), gzipped or not. A line that cannot be read is a refusal, and the rest
 * go on. A file that cannot be read at all throws a ConfigError. Each reader but JSON's is loaded on demand.
 */
export async function* readRecordFile(
  path: string,
  options: FileOptions,
  { role = 'mixed', onProgress, stored }: ReadFileSettings = {},
): AsyncGenerator<RecordBatch> {
  checkUsed(options);
  if (UNREAD_EXTENSIONS.includes(extensionOf(path)))
    throw new ConfigError(
      `${path}: .${extensionOf(path)} files are not read. Save it as CSV, Parquet or JSON Lines`,
    );
  const name = path === '-' ? 'stdin' : path;
  const format = formatOf(path, options.format);
  if (format === 'parquet') {
    if (path === '-') throw new ConfigError('Parquet is read from its end, so it must be a file, not stdin');
    yield* (await import('./parquet/read-parquet.js')).readParquet(path, options, role, onProgress);
    return;
  }
  const bytes = readBytes(stored ?? readStored(path, onProgress));
  if (format === 'npy') yield* (await import('./files/read-npy.js')).readNpy(name, bytes, options, role);
  else if (format !== 'jsonl')
    yield* (await import('./csv/read-csv.js')).readCsv(name, readLines(bytes), options, role);
  else
    yield* readJson(
      name,
      readLines(role !== 'labels' && readsLists(options) ? bytes : splitJsonDocument(bytes)),
      options,
      role,
    );
}

/** Whether a record is itself a list, so that a file's first `[` does not open an array of records. */
function readsLists({ preset, probsFrom = '' }: FileOptions): boolean {
  return preset === 'huggingface' || /\bvalue\b(?!\.)/.test(probsFrom.replace('from_json(value)', ''));
}
