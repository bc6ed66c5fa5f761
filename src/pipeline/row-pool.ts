/** Allocating a typed array costs more than scoring a short row, so finished rows are used again. */
const spareRows = new Map<number, Float64Array[]>();
const MOST_SPARE_BYTES = 16 * 1024 * 1024;
let spareBytes = 0;

export function heapBytesOfRow(row: Float64Array): number {
  return row.length * 8 + 200;
}

/** Its contents are whatever the last holder left. */
export function takeRow(length: number): Float64Array {
  const row = spareRows.get(length)?.pop();
  if (!row) return new Float64Array(length);
  spareBytes -= heapBytesOfRow(row);
  return row;
}

export function releaseRow(row: Float64Array): void {
  if (spareBytes > MOST_SPARE_BYTES) {
    spareRows.clear();
    spareBytes = 0;
  }
  spareBytes += heapBytesOfRow(row);
  const spares = spareRows.get(row.length);
  if (spares) spares.push(row);
  else spareRows.set(row.length, [row]);
}
