import { ByteReader, viewOf } from '../../codec/bytes.js';
import { checksumIn, ENVELOPE_BYTES, FORMAT_VERSION, seal, unseal } from '../../codec/envelope.js';
import { StateError } from '../../errors.js';
import { allocateBytes, type Bytes } from '../../platform.js';

/** What the join adds to a batch to make it a page. */
export interface Stamp {
  number: number;
  /** Its tickets wait from this time, if their own is earlier. */
  floorMs: number;
  /** On Kafka, nothing before these offsets of the two topics is needed to recover this page or a later one. */
  logOffset: number;
  joinOffset: number;
}

/** Those four, and the batch's checksum. */
export const STAMP_BYTES = ENVELOPE_BYTES + 5 * 8;
export const ITEMS_START = STAMP_BYTES + ENVELOPE_BYTES;

/** A join batch behind its stamp. It never changes, and has the same bytes on disk, on Kafka and in a state file. */
export class Page {
  readonly number: number;

  constructor(
    readonly sealedStamp: Bytes,
    readonly batch: Bytes,
    /** Whether the `join` topic holds the batch, so that the recovery log needs only the stamp. */
    readonly isFetched = false,
  ) {
    this.number = readStamp(sealedStamp).number;
  }

  static stamped({ number, floorMs, logOffset, joinOffset }: Stamp, batch: Bytes, isFetched = false): Page {
    const fields = allocateBytes(STAMP_BYTES - ENVELOPE_BYTES);
    const view = viewOf(fields);
    for (const [at, value] of [number, floorMs, logOffset, joinOffset, checksumIn(batch)].entries())
      view.setFloat64(8 * at, value, true);
    return new Page(seal('page', fields), batch, isFetched);
  }

  /** It checks only the stamp, which may have come alone. */
  static from(bytes: Bytes): Page {
    const sealedStamp = bytes.subarray(0, STAMP_BYTES);
    unseal('page', sealedStamp);
    return new Page(sealedStamp, bytes.subarray(STAMP_BYTES));
  }

  get stamp(): Stamp {
    return readStamp(this.sealedStamp);
  }

  get parts(): Bytes[] {
    return [this.sealedStamp, this.batch];
  }

  /** Throws a StateError unless the batch is sound, and is the one that was stamped. */
  verified(): this {
    unseal('join batch', this.batch);
    if (checksumIn(this.batch) === viewOf(this.sealedStamp).getFloat64(STAMP_BYTES - 8, true)) return this;
    throw new StateError(`page ${this.number} of the waiting predictions has been replaced by other data`);
  }

  items(): ByteReader {
    return new ByteReader(this.batch.subarray(ENVELOPE_BYTES), FORMAT_VERSION);
  }
}

export function readStamp(sealed: Bytes): Stamp {
  const view = viewOf(sealed);
  const field = (at: number): number => view.getFloat64(ENVELOPE_BYTES + 8 * at, true);
  return { number: field(0), floorMs: field(1), logOffset: field(2), joinOffset: field(3) };
}
