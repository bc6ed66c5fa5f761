import type { StoredRow } from './events.js';

/** Allocating a typed array costs more than scoring a short row, so finished rows are used again. */
const spareRows = new Map<number, Float64Array[]>();
const MOST_SPARE_BYTES = 16 * 1024 * 1024;
let spareBytes = 0;
let lastLength = 0;
let lastSpares: Float64Array[] = [];

export function heapBytesOfRow(row: Float64Array | StoredRow): number {
  return row.length * 8 + 200;
}

function sparesOf(length: number): Float64Array[] {
  if (length !== lastLength) {
    lastLength = length;
    lastSpares = spareRows.get(length) ?? [];
    spareRows.set(length, lastSpares);
  }
  return lastSpares;
}

/** Its contents are whatever the last holder left. */
export function takeRow(length: number): Float64Array {
  const row = sparesOf(length).pop();
  if (!row) return new Float64Array(length);
  spareBytes -= heapBytesOfRow(row);
  return row;
}

export function releaseRow(row: Float64Array | StoredRow): void {
  if (!(row instanceof Float64Array)) return;
  if (spareBytes > MOST_SPARE_BYTES) {
    spareRows.clear();
    spareBytes = lastLength = 0;
  }
  spareBytes += heapBytesOfRow(row);
  sparesOf(row.length).push(row);
}
