import { crc32c } from '@node-rs/crc32';
import { messageOf } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { AT, ATTRIBUTE, MAGIC } from './batch-layout.js';
import { decompress } from './codecs.js';
import { fieldOf, RecordCursor } from './record-cursor.js';
import type { Headers, IncomingMessage } from './types.js';

const ABORT_MARKER = 0;
const NO_BYTES = Buffer.alloc(0);
const NO_HEADERS: Headers = Object.freeze(Object.create(null));

/** How far compressed batches may swell past `maxBytesPerPartition` before the rest waits for the next fetch. */
const MAX_EXPANSION = 16;
/** Of one fetch. A message or a header takes some 200 bytes of heap, however few it took on the wire. */
const MOST_OBJECTS = 200_000;
const FEWEST_OBJECTS = 1000;
const SMALLEST_RECORD_BYTES = 8;

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: number;
}

/** What a broker sent for one partition. */
export interface Batches {
  records: Buffer;
  aborted: readonly AbortedTransaction[];
  stableOffset: number;
}

/** What one fetch may decode, over all of its partitions. */
export class FetchBudget {
  bytes: number = LIMITS.batchBytes;
  objects = MOST_OBJECTS;

  constructor(readonly maxBytesPerPartition: number) {}

  get isSpent(): boolean {
    return this.bytes <= 0 || this.objects <= 0;
  }
}

export function holdsWholeBatch(records: Buffer): boolean {
  return !wholeBatches(records).next().done;
}

/**
 * The committed records from `fromOffset` on. It stops at a batch that was cut short, or once this partition has had
 * its share of the budget. A batch that cannot be read becomes one stand-in message.
 *
 * This replaces kafkajs's decoder, which lets aborted records through, overflows the stack on a large batch,
 * and loses the offsets of a batch that compaction has emptied.
 */
export function decodeBatches(
  { records, aborted, stableOffset }: Batches,
  fromOffset: number,
  budget: FetchBudget,
): { messages: IncomingMessage[]; nextOffset: number } {
  const notYetBegun = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const abortingProducers = new Set<bigint>();
  const decoder = new PartitionDecoder(fromOffset, budget);

  for (const batch of wholeBatches(records)) {
    if (batch[AT.magic] < MAGIC) throw new Error('the message format is older than Kafka 0.11');
    const attributes = batch.readInt16BE(AT.attributes);
    if (batch.readUInt32BE(AT.crc) !== crc32c(batch.subarray(AT.attributes))) {
      // Without a transaction's marker, nobody can tell which later records were aborted.
      if (attributes & ATTRIBUTE.control) throw new Error('a transaction marker fails its checksum');
      const nextBatchAt = batch.byteOffset - records.byteOffset + batch.length;
      const end = nextBatchAt + AT.length <= records.length ? readNumber(records, nextBatchAt) : stableOffset;
      // The batch's own length in offsets may be what is damaged.
      decoder.refuse(batch, 'it fails its checksum', Math.min(lastOffsetOf(batch), end - 1));
      break;
    }
    const lastOffset = lastOffsetOf(batch);
    while (notYetBegun.length > 0 && notYetBegun[notYetBegun.length - 1].firstOffset <= lastOffset) {
      abortingProducers.add((notYetBegun.pop() as AbortedTransaction).producerId);
    }
    const producerId = batch.readBigInt64BE(AT.producerId);
    if (attributes & ATTRIBUTE.control && isAbortMarker(batch)) abortingProducers.delete(producerId);
    const isAborted = attributes & ATTRIBUTE.transactional && abortingProducers.has(producerId);
    if (attributes & ATTRIBUTE.control || isAborted) decoder.movePast(lastOffset);
    else decoder.read(batch);
    if (decoder.hasHadItsShare) break;
  }
  return { messages: decoder.messages, nextOffset: decoder.nextOffset };
}

function* wholeBatches(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start + AT.crc <= bytes.length; ) {
    const end = start + AT.leaderEpoch + bytes.readUInt32BE(start + AT.length);
    if (end > bytes.length) return;
    yield bytes.subarray(start, end);
    start = end;
  }
}

function isAbortMarker(batch: Buffer): boolean {
  const decoder = new PartitionDecoder(0, new FetchBudget(batch.length));
  decoder.read(batch);
  return decoder.messages[0]?.key?.readInt16BE(2) === ABORT_MARKER;
}

class PartitionDecoder {
  readonly messages: IncomingMessage[] = [];
  /** What the budget must keep for other partitions. */
  readonly #spareBytes: number;
  readonly #spareObjects: number;

  constructor(
    public nextOffset: number,
    private readonly budget: FetchBudget,
  ) {
    const { bytes, objects, maxBytesPerPartition } = budget;
    const ownObjects = Math.max(FEWEST_OBJECTS, maxBytesPerPartition / SMALLEST_RECORD_BYTES);
    this.#spareBytes = Math.max(0, bytes - maxBytesPerPartition * MAX_EXPANSION);
    this.#spareObjects = Math.max(0, objects - ownObjects);
  }

  get hasHadItsShare(): boolean {
    return this.budget.bytes <= this.#spareBytes || this.budget.objects <= this.#spareObjects;
  }

  movePast(offset: number): void {
    this.nextOffset = Math.max(this.nextOffset, offset + 1);
  }

  read(batch: Buffer): void {
    const earlierCount = this.messages.length;
    try {
      this.movePast(this.#readRecords(batch));
    } catch (error) {
      this.messages.length = earlierCount;
      this.refuse(batch, messageOf(error), lastOffsetOf(batch));
    }
  }

  refuse(batch: Buffer, reason: string, lastOffset: number): void {
    const offset = Math.max(this.nextOffset, readNumber(batch, AT.baseOffset));
    const last = Math.max(offset, lastOffset);
    const unreadable = `the batch of offsets ${offset} to ${last} cannot be read: ${reason}`;
    this.messages.push(standIn(offset, readNumber(batch, AT.baseTime), unreadable));
    this.movePast(last);
    // Finding that out may have taken as much work as the largest batch.
    this.budget.bytes -= LIMITS.batchBytes;
  }

  /** Returns the last offset that it has dealt with, which is inside the batch if the budget ran out. */
  #readRecords(batch: Buffer): number {
    const { budget, messages, nextOffset } = this;
    const count = batch.readInt32BE(AT.recordCount);
    if (count === 0) return lastOffsetOf(batch);
    const attributes = batch.readInt16BE(AT.attributes);
    const baseOffset = readNumber(batch, AT.baseOffset);
    const baseTimeMs = readNumber(batch, AT.baseTime);
    const appendTimeMs = attributes & ATTRIBUTE.logAppendTime ? readNumber(batch, AT.maxTime) : undefined;
    const bytes = decompress(attributes & ATTRIBUTE.codec, batch.subarray(AT.records));
    const cursor = new RecordCursor(bytes);
    budget.bytes -= bytes.length;

    for (let index = 0; index < count; index++) {
      cursor.startRecord();
      const createTimeMs = baseTimeMs + cursor.varint();
      const offset = baseOffset + cursor.varint();
      if (offset < nextOffset) continue;
      messages.push(this.#readMessage(cursor, offset, appendTimeMs ?? createTimeMs));
      if (--budget.objects <= this.#spareObjects) return offset;
    }
    return lastOffsetOf(batch);
  }

  #readMessage(cursor: RecordCursor, offset: number, timeMs: number): IncomingMessage {
    const message = new MessageInBytes(offset, timeMs, cursor);
    const headerCount = cursor.varint();
    if (headerCount > LIMITS.headers)
      return standIn(offset, timeMs, `it has ${headerCount} headers, and the limit is ${LIMITS.headers}`);
    if (headerCount <= 0) return message;
    this.budget.objects -= headerCount;
    message.headers = readHeaders(cursor, headerCount);
    return message;
  }
}

/** A round's messages all outlive several garbage collections, so each makes its Buffers only when they are read. */
class MessageInBytes implements IncomingMessage {
  headers = NO_HEADERS;
  readonly #bytes: Buffer;
  readonly #keyLength: number;
  readonly #keyEnd: number;
  readonly #valueLength: number;
  readonly #valueEnd: number;

  constructor(
    readonly offset: number,
    readonly timeMs: number,
    cursor: RecordCursor,
  ) {
    this.#bytes = cursor.bytes;
    this.#keyLength = cursor.skipField();
    this.#keyEnd = cursor.at;
    this.#valueLength = cursor.skipField();
    this.#valueEnd = cursor.at;
  }

  get key(): Buffer | null {
    return fieldOf(this.#bytes, this.#keyEnd, this.#keyLength);
  }

  get value(): Buffer | null {
    return fieldOf(this.#bytes, this.#valueEnd, this.#valueLength);
  }
}

function standIn(offset: number, timeMs: number, unreadable: string): IncomingMessage {
  return { offset, timeMs, key: null, value: null, headers: NO_HEADERS, unreadable };
}

function readHeaders(cursor: RecordCursor, count: number): Headers {
  const headers: Headers = Object.create(null);
  for (let index = 0; index < count; index++) {
    const name = String(cursor.field());
    const value = cursor.field() ?? NO_BYTES;
    const earlier = headers[name];
    if (Array.isArray(earlier)) earlier.push(value);
    else headers[name] = earlier ? [earlier, value] : value;
  }
  return headers;
}

function lastOffsetOf(batch: Buffer): number {
  return readNumber(batch, AT.baseOffset) + batch.readInt32BE(AT.lastOffsetDelta);
}

function readNumber(batch: Buffer, at: number): number {
  return Number(batch.readBigInt64BE(at));
}
