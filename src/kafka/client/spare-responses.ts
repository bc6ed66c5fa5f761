import type { Fetched } from './types.js';

const SMALLEST_BYTES = 256 * 1024;
const MOST_SPARES = 8;

/**
 * The memory of large responses is used again, because fresh buffers cost a page fault for every 4 kB, and a full garbage
 * collection for every 64 MB. Spares are held weakly, so an idle service gives them back.
 */
let spares: WeakRef<ArrayBuffer>[] = [];
const lent = new WeakSet<ArrayBufferLike>();

/** Its contents are arbitrary. */
export function allocateResponse(length: number): Buffer {
  if (length < SMALLEST_BYTES) return Buffer.allocUnsafe(length);
  const size = 2 ** Math.ceil(Math.log2(length));
  const spare = spares.find((each) => each.deref()?.byteLength === size);
  spares = spares.filter((each) => each !== spare && each.deref());
  const memory = spare?.deref() ?? (Buffer.allocUnsafeSlow(size).buffer as ArrayBuffer);
  lent.add(memory);
  return Buffer.from(memory, 0, length);
}

/** Takes all that one fetch returned. No key, value or header of it may be read after this. */
export function recycle(fetched: readonly Fetched[]): void {
  for (const { memory } of fetched) {
    if (memory && lent.delete(memory)) spares.unshift(new WeakRef(memory as ArrayBuffer));
  }
  spares.splice(MOST_SPARES);
}
