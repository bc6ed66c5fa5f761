import { isUtf8 } from 'node:buffer';
import { type FileHandle, open } from 'node:fs/promises';
import {
  type AsyncBuffer,
  type FileMetaData,
  type ParquetParsers,
  parquetMetadataAsync,
  parquetRead,
  parquetSchema,
  type SchemaElement,
} from 'hyparquet';
import { ConfigError, messageOf } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { readDecimal } from '../decimals.js';
import type { OnProgress } from '../files/read-bytes.js';
import { unreadableFile } from '../files/unreadable-file.js';
import { ValueReader } from '../files/value-reader.js';
import { exactInteger, isObject } from '../json.js';
import type { FileOptions } from '../options.js';
import { readTable } from '../tables/read-table.js';
import type { Row } from '../tables/table.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { boundedDecompressors } from './decompressors.js';

/** About this many values are handed on at a time, so that only a row group's columns are held whole. */
const BATCH_VALUES = 16_384;

/** What a value takes once it is decoded, however few bits it took in the file. */
const VALUE_BYTES = 8;

/** The records of a Parquet file, one row group at a time. It is a table, unless a path says where its fields are. */
export async function* readParquet(
  path: string,
  options: FileOptions,
  role: SourceRole,
  onProgress?: OnProgress,
): AsyncGenerator<RecordBatch> {
  const handle = await open(path).catch((error) => {
    throw unreadableFile(path, error);
  });
  try {
    if ((await handle.stat()).isDirectory()) {
      throw new ConfigError(
        `${path} is a folder of parts, not one Parquet file. Give one part, or save it as one with coalesce(1)`,
      );
    }
    const file = await bufferOf(handle);
    const { metadata, names } = await readMetadata(path, file);
    const columns = names.filter((name) => !options.ignoreColumns.includes(name));
    const rows = rowsOf(path, file, metadata, columns, onProgress);
    const paths = role === 'labels' ? options.labelFrom : options.probsFrom;
    if (!columns.some((name) => paths?.includes(name))) {
      // pandas stores its index under a name of its own.
      const headings = columns.map((name) => name.replace(/^__index_level_(\d+)__$/, 'Unnamed: $1'));
      yield* readTable({ name: path, headings, hasHeader: true, rows }, options, role);
      return;
    }
    const reader = new ValueReader(options, role);
    const recordOf = ({ cells }: Row): unknown =>
      Object.fromEntries(columns.map((name, at) => [name, cells[at]]));
    for await (const some of rows) yield reader.readAll(some, recordOf);
  } finally {
    await handle.close();
  }
}

async function bufferOf(handle: FileHandle): Promise<AsyncBuffer> {
  const { size } = await handle.stat();
  return {
    byteLength: size,
    async slice(start, end = size): Promise<ArrayBuffer> {
      if (!(start >= 0 && start <= end && end <= size)) throw new Error('it points past its own end');
      const bytes = new Uint8Array(end - start);
      await handle.read(bytes, 0, bytes.length, start);
      return bytes.buffer;
    },
  };
}

async function readMetadata(
  path: string,
  file: AsyncBuffer,
): Promise<{ metadata: FileMetaData; names: string[] }> {
  try {
    const metadata = await parquetMetadataAsync(file);
    return { metadata, names: parquetSchema(metadata).children.map(({ element }) => element.name) };
  } catch (cause) {
    throw new ConfigError(`${path} is not one whole Parquet file: ${messageOf(cause)}`, { cause });
  }
}

async function* rowsOf(
  path: string,
  file: AsyncBuffer,
  metadata: FileMetaData,
  columns: string[],
  onProgress?: OnProgress,
): AsyncGenerator<Row[]> {
  let line = 0;
  for (const [index, group] of metadata.row_groups.entries()) {
    const values = await readGroup(
      file,
      { ...metadata, row_groups: [group], num_rows: group.num_rows },
      columns,
    ).catch((cause) => {
      throw new ConfigError(`${path}: row group ${index + 1} cannot be read: ${messageOf(cause)}`, { cause });
    });
    const rowCount = Number(group.num_rows);
    const valueCount = group.columns.reduce(
      (sum, { meta_data }) => sum + Number(meta_data?.num_values ?? 0),
      1,
    );
    const step = Math.ceil((BATCH_VALUES * rowCount) / valueCount);
    for (let first = 0; first < rowCount; first += step) {
      yield Array.from({ length: Math.min(step, rowCount - first) }, () => ({
        line: ++line,
        cells: values.map((column) => toPlainValue(column.next().value)),
      }));
      onProgress?.((line / Number(metadata.num_rows)) * file.byteLength, file.byteLength);
    }
  }
}

type Page = ArrayLike<unknown> & Iterable<unknown>;

/** One column of a row group, in the pages that it was stored as. Each is let go once it has been read. */
function* valuesOf(pages: Page[]): Generator<unknown> {
  for (let page = pages.shift(); page; page = pages.shift()) yield* page;
}

/** `metadata` lists that one row group alone. */
async function readGroup(
  file: AsyncBuffer,
  metadata: FileMetaData,
  columns: string[],
): Promise<Iterator<unknown>[]> {
  const values = new Map(columns.map((name): [string, Page[]] => [name, []]));
  const chunks = metadata.row_groups[0].columns.flatMap(({ meta_data: chunk }) =>
    chunk && values.has(chunk.path_in_schema[0]) ? [chunk] : [],
  );
  const bytes = chunks.reduce((sum, chunk) => sum + Number(chunk.total_uncompressed_size), 0);
  const count = chunks.reduce((sum, chunk) => sum + Number(chunk.num_values), 0);
  if (!(Math.max(bytes, count * VALUE_BYTES) <= LIMITS.blockBytes)) {
    throw new Error(
      `it expands past the limit of ${LIMITS.blockBytes} bytes. Save the file with a smaller row_group_size, ` +
        'or leave columns out with --ignore-columns',
    );
  }
  const decimals = new Set(
    parquetSchema(metadata)
      .children.map(({ element }) => element)
      .filter(isWideDecimal),
  );
  const scales = new Map([...decimals].map(({ name, scale = 0 }) => [name, scale]));
  const schema = metadata.schema.map((element) =>
    decimals.has(element) || UNDECODED.test(element.converted_type ?? '')
      ? { ...element, converted_type: undefined, logical_type: undefined }
      : element,
  );
  await parquetRead({
    file,
    metadata: { ...metadata, schema },
    parsers: PARSERS,
    columns,
    compressors: boundedDecompressors(bytes),
    onChunk: ({ columnName, columnData }) => {
      const scale = scales.get(columnName);
      const exact = (value: unknown): unknown =>
        value instanceof Uint8Array ? readDecimal(value, scale ?? 0) : value;
      values
        .get(columnName)
        ?.push(scale === undefined ? columnData : Array.from<unknown, unknown>(columnData, exact));
    },
  });
  for (const [name, pages] of values) {
    if (pages.reduce((sum, { length }) => sum + length, 0) !== Number(metadata.num_rows))
      throw new Error(`the column "${name}" does not have a value for each row`);
  }
  return Array.from(values.values(), valuesOf);
}

/** The library refuses these types, so they stay bytes. */
const UNDECODED = /^(INTERVAL|BSON)$/;

/** The library would round these to doubles, which makes long ids collide. */
function isWideDecimal({ converted_type, type, scale }: SchemaElement): boolean {
  return converted_type === 'DECIMAL' && (type === 'FIXED_LEN_BYTE_ARRAY' || (type === 'INT64' && !scale));
}

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** Bytes that are not text stay bytes, since replacing some could make two ids one. */
const PARSERS = {
  stringFromBytes: (bytes: Uint8Array | undefined) => (bytes && isUtf8(bytes) ? utf8.decode(bytes) : bytes),
} as Partial<ParquetParsers>;

/** A value as JSON would give it, with times as epoch milliseconds. */
function toPlainValue(value: unknown): unknown {
  if (typeof value === 'bigint') return exactInteger(value);
  if (typeof value !== 'object' || value === null) return value ?? null;
  if (value instanceof Date) return value.getTime();
  if (Array.isArray(value)) return typeof value[0] === 'number' ? value : value.map(toPlainValue);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, toPlainValue(field)]));
}
