import type { StoredRow } from '../records/events.js';
import { releaseRow, takeRow } from '../records/row-pool.js';

/** Below this many numbers, a loop beats the calls that copy a row in bulk. */
export const SHORT_ROW = 200;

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

/** A row in the bytes that it was read from, which must not change while it is in use. */
export class RowInBytes implements StoredRow {
  constructor(
    private readonly view: DataView,
    private readonly start: number,
    readonly length: number,
    readonly isSingle: boolean,
  ) {}

  bytes(): Uint8Array {
    const { view } = this;
    return new Uint8Array(view.buffer, view.byteOffset + this.start, this.length * (this.isSingle ? 4 : 8));
  }

  unpack(): Float64Array {
    const { view, start, length, isSingle } = this;
    const values = takeRow(length);
    if (length >= SHORT_ROW) {
      const row = alignedRow(length, isSingle);
      row.bytes.set(this.bytes());
      values.set(row.values);
    } else if (isSingle) {
      for (let i = 0; i < length; i++) values[i] = view.getFloat32(start + 4 * i, true);
    } else {
      for (let i = 0; i < length; i++) values[i] = view.getFloat64(start + 8 * i, true);
    }
    releaseRow(values);
    return values;
  }
}
