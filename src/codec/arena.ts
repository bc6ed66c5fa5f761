import { allocateBytes, type Bytes } from '../platform.js';

const CHUNK_BYTES = 1024 * 1024;
/** Hundreds of partitions may each have a small transaction open, so none takes a chunk until it has used this much. */
const SMALL_BYTES = 128 * 1024;
const MOST_SPARE_CHUNKS = 64;
const spareChunks: Bytes[] = [];

/**
 * Lends the memory for one transaction's messages, and takes it all back at once. Fresh buffers would set off a full
 * garbage collection for every few thousand wide rows.
 */
export class Arena {
  private readonly chunks: Bytes[] = [];
  private usedBytes = CHUNK_BYTES;
  private lentBytes = 0;

  /** Its contents are arbitrary. */
  readonly allocate = (length: number): Bytes => {
    this.lentBytes += length;
    if (this.lentBytes < SMALL_BYTES || length > CHUNK_BYTES / 2) return allocateBytes(length);
    if (this.usedBytes + length > CHUNK_BYTES) {
      this.chunks.push(spareChunks.pop() ?? allocateBytes(CHUNK_BYTES));
      this.usedBytes = 0;
    }
    this.usedBytes += length;
    return this.chunks[this.chunks.length - 1].subarray(this.usedBytes - length, this.usedBytes);
  };

  /** Nothing that it has lent may be read after this. */
  release(): void {
    spareChunks.push(...this.chunks.splice(0).slice(0, MOST_SPARE_CHUNKS - spareChunks.length));
    this.usedBytes = CHUNK_BYTES;
    this.lentBytes = 0;
  }
}
