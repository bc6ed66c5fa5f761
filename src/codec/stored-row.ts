import type { ScratchRows } from '../records/scratch-rows.js';
import type { ByteReader, ByteWriter } from './bytes.js';

/** Below this many numbers, a loop beats the calls that copy a row in bulk. */
const SHORT_ROW = 200;

/** False, with only some written, if one would lose precision. Four at a time, it keeps up with a bulk copy. */
function writeSingles(values: Float64Array, view: DataView, start: number): boolean {
  const { length } = values;
  let i = 0;
  for (let at = start; i < length - 3; i += 4, at += 16) {
    const first = values[i];
    const second = values[i + 1];
    const third = values[i + 2];
    const fourth = values[i + 3];
    if (!(isSingle(first) && isSingle(second) && isSingle(third) && isSingle(fourth))) return false;
    view.setFloat32(at, first, true);
    view.setFloat32(at + 4, second, true);
    view.setFloat32(at + 8, third, true);
    view.setFloat32(at + 12, fourth, true);
  }
  for (; i < length && isSingle(values[i]); i++) view.setFloat32(start + 4 * i, values[i], true);
  return i === length;
}

const isSingle = (value: number): boolean => Math.fround(value) === value;

/** In single precision where that loses nothing. */
export function writeRow(writer: ByteWriter, values: Float64Array): void {
  const { length } = values;
  const headerAt = writer.length;
  writer.count(length * 2);
  const start = writer.take(length * 8);
  const { buffer, view } = writer;
  if (writeSingles(values, view, start)) {
    buffer[headerAt] |= 1;
    writer.length -= length * 4;
  } else if (length < SHORT_ROW) {
    for (let i = 0; i < length; i++) view.setFloat64(start + 8 * i, values[i], true);
  } else {
    buffer.set(new Uint8Array(values.buffer, values.byteOffset, values.byteLength), start);
  }
}

/** Long rows are read through these, so that the engine copies and converts them in bulk. */
const aligned: { values: Float32Array | Float64Array; bytes: Uint8Array }[] = [];

function alignedRow(length: number, isSingle: boolean): (typeof aligned)[number] {
  const kind = Number(isSingle);
  if (aligned[kind]?.values.length !== length) {
    const values = isSingle ? new Float32Array(length) : new Float64Array(length);
    aligned[kind] = { values, bytes: new Uint8Array(values.buffer) };
  }
  return aligned[kind];
}

export function readRow(reader: ByteReader, rows: ScratchRows): Float64Array {
  const header = reader.count();
  const length = header >>> 1;
  const isSingle = (header & 1) === 1;
  const start = reader.take(length * (isSingle ? 4 : 8));
  const { view } = reader;
  const values = rows.of(length);
  if (length >= SHORT_ROW) {
    const row = alignedRow(length, isSingle);
    row.bytes.set(reader.buffer.subarray(start, reader.position));
    values.set(row.values);
  } else if (isSingle) {
    for (let i = 0; i < length; i++) values[i] = view.getFloat32(start + 4 * i, true);
  } else {
    for (let i = 0; i < length; i++) values[i] = view.getFloat64(start + 8 * i, true);
  }
  return values;
}
