import { parse } from 'npyjs';
import { ConfigError, messageOf, RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import type { InputRecord } from '../../records/records.js';
import { hotPlace, tagFlags } from '../class-lists.js';
import type { FileOptions } from '../options.js';
import { toProbabilities } from '../probabilities.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { addRefusal, addRow, emptyBatch, rowId } from './batch.js';

type Values = ArrayLike<number | bigint | boolean | string>;

/** The library spreads a block of text over the stack, so blocks stay small. */
const BLOCK_BYTES = 128 * 1024;
const BATCH_VALUES = 16_384;

interface Layout {
  header: Buffer;
  rows: number;
  width: number;
  rowBytes: number;
  isByColumn: boolean;
  /** The width of the words whose bytes are to be reversed, in a big-endian array. */
  swappedBytes: number | undefined;
}

/** The rows of a NumPy array: probabilities, or else labels. They have no ids, so they are numbered. */
export async function* readNpy(
  name: string,
  chunks: AsyncIterable<Buffer>,
  options: FileOptions,
  role: SourceRole,
): AsyncGenerator<RecordBatch> {
  let row = 0;
  let batch = emptyBatch();
  try {
    for await (const { values, width, isByColumn } of blocksOf(name, chunks)) {
      const count = values.length / width;
      const [rowStep, columnStep] = isByColumn ? [1, count] : [width, 1];
      for (let at = 0; at < count; at++) {
        const cells = new Array(width);
        for (let column = 0; column < width; column++)
          cells[column] = values[at * rowStep + column * columnStep];
        const id = rowId(++row, options.idsAfter);
        addRow(batch, row, () =>
          role === 'labels' ? labelOf(id, cells, options) : predictionOf(id, cells, options),
        );
        if (at < count - 1 && (batch.records.length + batch.refusals.length) * width < BATCH_VALUES) continue;
        yield { ...batch, numbering: { rows: row } };
        batch = emptyBatch();
      }
    }
  } catch (error) {
    addRefusal(batch, row + 1, error);
    yield { ...batch, numbering: { rows: row } };
  }
}

/**
 * Whole rows at a time. Each block is gathered behind a copy of the header, so that the library reads it in place.
 * An array that is stored column by column has no whole row until its end, and is one block.
 */
async function* blocksOf(
  name: string,
  chunks: AsyncIterable<Buffer>,
): AsyncGenerator<Layout & { values: Values }> {
  let start = Buffer.alloc(0);
  let layout: Layout | undefined;
  let block: Uint8Array<ArrayBuffer> | undefined;
  let [filled, rowsRead] = [0, 0];
  for await (let chunk of chunks) {
    if (!layout) {
      start = Buffer.concat([start, chunk]);
      layout = layoutOf(name, start);
      if (!layout) continue;
      chunk = start.subarray(layout.header.length);
    }
    const { header, rows, rowBytes, isByColumn } = layout;
    while (chunk.length > 0) {
      const count = Math.min(rows - rowsRead, isByColumn ? rows : Math.ceil(BLOCK_BYTES / rowBytes));
      if (count === 0) throw new RecordError('more bytes follow the array, and were not read');
      if (!block) {
        block = new Uint8Array(header.length + count * rowBytes);
        filled = header.copy(block);
      }
      const taken = chunk.copy(block, filled);
      chunk = chunk.subarray(taken);
      filled += taken;
      if (filled < block.length) continue;
      yield { ...layout, values: valuesOf(name, layout, block) };
      rowsRead += count;
      block = undefined;
    }
  }
  if (!layout) throw new ConfigError(`${name} is not a whole .npy file`);
  const { header, rows, rowBytes, isByColumn } = layout;
  const count = block && !isByColumn ? Math.floor((filled - header.length) / rowBytes) : 0;
  if (block && count > 0)
    yield { ...layout, values: valuesOf(name, layout, block.slice(0, header.length + count * rowBytes)) };
  if (rowsRead < rows)
    throw new RecordError(`the file is cut short: it holds ${rowsRead + count} of its ${rows} rows`);
}

/** NumPy itself reads no longer header. */
const LONGEST_HEADER = 10_000;

/** Undefined until the whole header has come. It ends at the first line feed after its 10 bytes of magic and length. */
function layoutOf(name: string, start: Buffer): Layout | undefined {
  const end = start.indexOf('\n', 10) + 1;
  if (end === 0 && start.length <= LONGEST_HEADER) return undefined;
  // The library reads only little-endian values.
  const written = start.toString('latin1', 0, end);
  const header = Buffer.from(written.replace("'>", "'<"), 'latin1');
  const { shape, dtype, fortranOrder } = parseArray(name, new Uint8Array(header));
  const [rows, width = 1] = shape;
  const rowBytes = width * Number(dtype.slice(1)) * (dtype[0] === 'U' ? 4 : 1);
  if (
    shape.length > 2 ||
    !shape.every(Number.isSafeInteger) ||
    !(rows >= 0 && rowBytes > 0) ||
    dtype[0] === 'c'
  )
    throw new ConfigError(
      `${name} holds ${dtype} values in the shape (${shape.join(', ')}), not a row for each event`,
    );
  if (width > LIMITS.classes || rowBytes > LIMITS.recordBytes)
    throw new ConfigError(
      `${name} has rows past the limit of ${LIMITS.classes} classes or ${LIMITS.recordBytes} bytes`,
    );
  const isByColumn = fortranOrder && width > 1;
  if (isByColumn && rows * rowBytes > LIMITS.blockBytes) {
    throw new ConfigError(
      `${name} is stored column by column, and is past the limit of ${LIMITS.blockBytes} bytes for that. ` +
        'Save np.ascontiguousarray of it',
    );
  }
  const wordBytes = dtype[0] === 'U' ? 4 : rowBytes / width;
  return {
    header,
    rows,
    width,
    rowBytes,
    isByColumn,
    swappedBytes: written.includes("'>") ? wordBytes : undefined,
  };
}

function valuesOf(
  name: string,
  { header, rowBytes, width, swappedBytes }: Layout,
  block: Uint8Array<ArrayBuffer>,
): Values {
  for (let at = header.length; swappedBytes && at < block.length; at += swappedBytes)
    block.subarray(at, at + swappedBytes).reverse();
  const values = parseArray(name, block).data as unknown as Values;
  if (values.length === ((block.length - header.length) / rowBytes) * width) return values;
  throw new ConfigError(
    `${name} holds text with emoji or other wide characters, which are not read. Save it as CSV`,
  );
}

function parseArray(name: string, bytes: Uint8Array<ArrayBuffer>): ReturnType<typeof parse> {
  try {
    return parse(bytes.buffer);
  } catch (cause) {
    const hint = /dtype/.test(messageOf(cause))
      ? '. Save it with astype("<f8"), or text with astype(str)'
      : '';
    throw new ConfigError(`${name} cannot be read as a NumPy array: ${messageOf(cause)}${hint}`, { cause });
  }
}

function predictionOf(id: string, cells: unknown[], options: FileOptions): InputRecord {
  if (options.task === 'regression') return { id, ...forecastIn(cells) } as InputRecord;
  return { id, probs: toProbabilities(typeof cells[0] === 'bigint' ? cells.map(Number) : cells, options) };
}

/** A row is a prediction, two quantiles, or all three in any order. */
function forecastIn(cells: unknown[]): object {
  if (cells.length > 3)
    throw new RecordError(`the row has ${cells.length} values, but --task regression reads at most 3`);
  const sorted = [...Float64Array.from(cells, Number).sort()];
  const prediction = cells.length === 2 ? undefined : sorted[cells.length >> 1];
  return cells.length === 1 ? { prediction } : { prediction, lower: sorted[0], upper: sorted.at(-1) };
}

/** A row of several numbers is one-hot, or a flag for each tag. NaN, or no text, is a label that is missing. */
function labelOf(id: string, cells: unknown[], { task }: FileOptions): InputRecord | undefined {
  if (task === 'multi-label') {
    const flags = tagFlags(cells);
    return flags && { id, label: flags };
  }
  const label = cells.length > 1 ? hotPlace(cells) : Number.isNaN(cells[0]) ? '' : String(cells[0]);
  return label === undefined || label === '' ? undefined : { id, label };
}
