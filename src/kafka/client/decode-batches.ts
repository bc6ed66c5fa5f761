import { crc32c } from '@node-rs/crc32';
import { AT, ATTRIBUTE, MAGIC } from './batch-layout.js';
import { decompress } from './codecs.js';
import type { Headers, IncomingMessage } from './types.js';

const ABORT_MARKER = 0;
const NO_BYTES = Buffer.alloc(0);
const NO_HEADERS: Headers = Object.freeze(Object.create(null));

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: number;
}

/**
 * The committed records from `fromOffset` on, in the bytes that a broker sent for one partition. It stops at
 * a batch that was cut short, or once `maxBytes` have been decompressed.
 *
 * This replaces kafkajs's decoder, which lets aborted records through, overflows the stack on a large batch,
 * and loses the offsets of a batch that compaction has emptied.
 */
export function decodeBatches(
  bytes: Buffer,
  fromOffset: number,
  aborted: readonly AbortedTransaction[],
  maxBytes: number,
): { messages: IncomingMessage[]; nextOffset: number } {
  const notYetBegun = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const abortingProducers = new Set<bigint>();
  const messages: IncomingMessage[] = [];
  let nextOffset = fromOffset;
  let decodedBytes = 0;

  for (const batch of wholeBatches(bytes)) {
    const lastOffset = readNumber(batch, AT.baseOffset) + batch.readInt32BE(AT.lastOffsetDelta);
    while (notYetBegun.length > 0 && notYetBegun[notYetBegun.length - 1].firstOffset <= lastOffset) {
      abortingProducers.add((notYetBegun.pop() as AbortedTransaction).producerId);
    }
    const attributes = batch.readInt16BE(AT.attributes);
    const producerId = batch.readBigInt64BE(AT.producerId);
    if (attributes & ATTRIBUTE.control) {
      if (isAbortMarker(batch)) abortingProducers.delete(producerId);
    } else if (!(attributes & ATTRIBUTE.transactional && abortingProducers.has(producerId))) {
      decodedBytes += readRecords(batch, fromOffset, messages);
    }
    nextOffset = Math.max(nextOffset, lastOffset + 1);
    if (decodedBytes >= maxBytes) break;
  }
  return { messages, nextOffset };
}

function* wholeBatches(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start + AT.crc <= bytes.length; ) {
    const end = start + AT.leaderEpoch + bytes.readUInt32BE(start + AT.length);
    if (end > bytes.length) return;
    const batch = bytes.subarray(start, end);
    if (batch[AT.magic] < MAGIC) throw new Error('the message format is older than Kafka 0.11');
    if (batch.length < AT.records || batch.readUInt32BE(AT.crc) !== crc32c(batch.subarray(AT.attributes))) {
      throw new Error('a record batch fails its checksum');
    }
    yield batch;
    start = end;
  }
}

function isAbortMarker(batch: Buffer): boolean {
  const markers: IncomingMessage[] = [];
  readRecords(batch, 0, markers);
  return markers[0]?.key?.readInt16BE(2) === ABORT_MARKER;
}

/** Appends to `messages`, and returns how many bytes the records take once decompressed. */
function readRecords(batch: Buffer, fromOffset: number, messages: IncomingMessage[]): number {
  const count = batch.readInt32BE(AT.recordCount);
  if (count === 0) return 0;
  const attributes = batch.readInt16BE(AT.attributes);
  const baseOffset = readNumber(batch, AT.baseOffset);
  const baseTimeMs = readNumber(batch, AT.baseTime);
  const appendTimeMs = attributes & ATTRIBUTE.logAppendTime ? readNumber(batch, AT.maxTime) : undefined;
  const bytes = decompress(attributes & ATTRIBUTE.codec, batch.subarray(AT.records));
  const cursor = new Cursor(bytes);

  for (let index = 0; index < count; index++) {
    cursor.skipLengthAndAttributes();
    const createTimeMs = baseTimeMs + cursor.varint();
    const message: IncomingMessage = {
      offset: baseOffset + cursor.varint(),
      timeMs: appendTimeMs ?? createTimeMs,
      key: cursor.field(),
      value: cursor.field(),
      headers: readHeaders(cursor),
    };
    if (message.offset >= fromOffset) messages.push(message);
  }
  return bytes.length;
}

function readHeaders(cursor: Cursor): Headers {
  const count = cursor.varint();
  if (count === 0) return NO_HEADERS;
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

function readNumber(batch: Buffer, at: number): number {
  return Number(batch.readBigInt64BE(at));
}

class Cursor {
  #at = 0;

  constructor(private readonly bytes: Buffer) {}

  skipLengthAndAttributes(): void {
    this.varint();
    this.#at++;
  }

  /** Zigzag. It multiplies rather than shifts, because a time delta may pass 32 bits. */
  varint(): number {
    let value = 0;
    for (let scale = 1; this.#at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.#at++];
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
    throw new Error('a record is cut short');
  }

  field(): Buffer | null {
    const length = this.varint();
    if (length < 0) return null;
    if (length > this.bytes.length - this.#at) throw new Error('a record is cut short');
    this.#at += length;
    return this.bytes.subarray(this.#at - length, this.#at);
  }
}
