import { TIMEOUT_MS } from './context.js';

/** One round holds no more input than this, however many partitions there are. It is the only queue. */
const ROUND_BYTES = 16 * 1024 * 1024;
const PARTITION_BYTES = 2 * 1024 * 1024;
const SMALLEST_SHARE = 1 / 128;
const FIRST_SHARE = 1 / 8;
const TARGET_MS = TIMEOUT_MS / 10;

/**
 * How much a stage fetches. On a starved processor a full round would outlast its transaction and its session,
 * be thrown away, and be tried again for ever. So slow rounds shrink the next ones, and quick ones grow them.
 */
export class RoundSize {
  private share = FIRST_SHARE;

  bytesPerPartition(partitionCount: number): number {
    return Math.ceil(this.share * Math.min(PARTITION_BYTES, ROUND_BYTES / partitionCount));
  }

  noteRound(elapsedMs: number): void {
    // Between the two it stays, so that a distant broker, which a smaller round cannot help, shrinks nothing.
    if (elapsedMs < TARGET_MS) this.share = Math.min(1, this.share * 2);
    else if (elapsedMs > 2 * TARGET_MS)
      this.share = Math.max(SMALLEST_SHARE, (this.share * TARGET_MS) / elapsedMs);
  }
}
