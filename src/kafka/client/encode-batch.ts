import { crc32c } from '@node-rs/crc32';
import { AT, ATTRIBUTE, MAGIC } from './batch-layout.js';
import type { OutgoingMessage } from './types.js';

type Field = Buffer | string | null | undefined;

const NO_HEADERS: [string, Field][] = [];
/** A value this large is a piece of its own. Copies of them would bring on full collections. */
const LARGE_VALUE_BYTES = 16 * 1024;

export interface ProducerIdentity {
  producerId: string;
  producerEpoch: number;
  transactionalId: string | null;
}

export interface EncodedBatch {
  /** One after another, they are the batch. */
  pieces: Buffer[];
  byteLength: number;
  count: number;
}

/**
 * One record batch of the messages from `start` on, as many as fit in `maxBytes` and at least one.
 * It takes linear time, where kafkajs allocates a kilobyte a record and sums its CRC in JavaScript.
 */
export function encodeBatch(
  messages: readonly OutgoingMessage[],
  start: number,
  maxBytes: number,
  producer: ProducerIdentity,
  sequence: number,
): EncodedBatch {
  const recordSizes: number[] = [];
  let batchBytes: number = AT.records;
  let largeBytes = 0;
  for (let index = start; index < messages.length; index++) {
    const size = recordSize(messages[index], index - start);
    const grown = batchBytes + varintSize(size) + size;
    if (grown > maxBytes && index > start) break;
    recordSizes.push(size);
    batchBytes = grown;
    largeBytes += largeValueOf(messages[index])?.length ?? 0;
  }

  const bytes = Buffer.allocUnsafe(batchBytes - largeBytes);
  const count = recordSizes.length;
  const pieces: Buffer[] = [];
  let pieceStart = 0;
  let at: number = AT.records;
  for (let delta = 0; delta < count; delta++) {
    const message = messages[start + delta];
    const large = largeValueOf(message);
    // After the size: no attributes, and the time of the batch.
    at = bytes.writeUInt16BE(0, writeVarint(bytes, at, recordSizes[delta]));
    at = writeField(bytes, writeVarint(bytes, at, delta), message.key);
    at = large ? writeVarint(bytes, at, large.length) : writeField(bytes, at, message.value);
    if (large) {
      pieces.push(bytes.subarray(pieceStart, at), large);
      pieceStart = at;
    }
    const headers = headerPairs(message);
    at = writeVarint(bytes, at, headers.length);
    for (const [name, value] of headers) at = writeField(bytes, writeField(bytes, at, name), value);
  }
  pieces.push(bytes.subarray(pieceStart));
  const batch = { pieces, byteLength: batchBytes, count };
  writeHeader(batch, producer, sequence);
  return batch;
}

function largeValueOf({ value }: OutgoingMessage): Buffer | undefined {
  return typeof value === 'object' && value !== null && value.length >= LARGE_VALUE_BYTES ? value : undefined;
}

/** The size of a batch of this one message, which is what a topic's max.message.bytes limits. */
export function bytesAlone(message: OutgoingMessage): number {
  const size = recordSize(message, 0);
  return AT.records + varintSize(size) + size;
}

function writeHeader(
  { pieces, byteLength, count }: EncodedBatch,
  producer: ProducerIdentity,
  sequence: number,
): void {
  const [bytes, ...rest] = pieces;
  const nowMs = BigInt(Date.now());
  bytes.writeBigInt64BE(0n, AT.baseOffset);
  bytes.writeInt32BE(byteLength - AT.leaderEpoch, AT.length);
  bytes.writeInt32BE(-1, AT.leaderEpoch);
  bytes.writeInt8(MAGIC, AT.magic);
  bytes.writeInt16BE(producer.transactionalId === null ? 0 : ATTRIBUTE.transactional, AT.attributes);
  bytes.writeInt32BE(count - 1, AT.lastOffsetDelta);
  bytes.writeBigInt64BE(nowMs, AT.baseTime);
  bytes.writeBigInt64BE(nowMs, AT.maxTime);
  bytes.writeBigInt64BE(BigInt(producer.producerId), AT.producerId);
  bytes.writeInt16BE(producer.producerEpoch, AT.producerEpoch);
  bytes.writeInt32BE(sequence, AT.baseSequence);
  bytes.writeInt32BE(count, AT.recordCount);
  const checksum = rest.reduce((sum, piece) => crc32c(piece, sum), crc32c(bytes.subarray(AT.attributes)));
  bytes.writeUInt32BE(checksum, AT.crc);
}

function recordSize(message: OutgoingMessage, offsetDelta: number): number {
  const headers = headerPairs(message);
  let size = 2 + varintSize(offsetDelta) + fieldSize(message.key) + fieldSize(message.value);
  for (const [name, value] of headers) size += fieldSize(name) + fieldSize(value);
  return size + varintSize(headers.length);
}

function headerPairs({ headers }: OutgoingMessage): [string, Field][] {
  if (!headers) return NO_HEADERS;
  return Object.entries(headers).flatMap(([name, values]) =>
    [values].flat().map((value): [string, Field] => [name, value]),
  );
}

function fieldSize(field: Field): number {
  if (field == null) return 1;
  const length = Buffer.byteLength(field);
  return varintSize(length) + length;
}

function writeField(bytes: Buffer, start: number, field: Field): number {
  if (field == null) return writeVarint(bytes, start, -1);
  const length = Buffer.byteLength(field);
  const at = writeVarint(bytes, start, length);
  if (typeof field === 'string') bytes.write(field, at);
  else bytes.set(field, at);
  return at + length;
}

function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest > 0x7f; rest >>>= 7) size++;
  return size;
}

function writeVarint(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let rest = zigzag(value);
  for (; rest > 0x7f; rest >>>= 7) bytes[at++] = (rest & 0x7f) | 0x80;
  bytes[at] = rest;
  return at + 1;
}

function zigzag(value: number): number {
  return ((value << 1) ^ (value >> 31)) >>> 0;
}
