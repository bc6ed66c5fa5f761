import { crc32c } from '@node-rs/crc32';
import { AT, ATTRIBUTE, MAGIC } from './batch-layout.js';
import type { OutgoingMessage } from './types.js';

type Field = Buffer | string | null | undefined;

const NO_HEADERS: [string, Field][] = [];

export interface ProducerIdentity {
  producerId: string;
  producerEpoch: number;
  transactionalId: string | null;
}

export interface EncodedBatch {
  bytes: Buffer;
  count: number;
}

/**
 * One record batch of the messages from `start` on, as many as fit in `maxBytes` and at least one.
 * It fills one buffer in linear time, where kafkajs allocates a kilobyte a record and sums its CRC in JavaScript.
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
  for (let index = start; index < messages.length; index++) {
    const size = recordSize(messages[index], index - start);
    const grown = batchBytes + varintSize(size) + size;
    if (grown > maxBytes && index > start) break;
    recordSizes.push(size);
    batchBytes = grown;
  }

  const bytes = Buffer.allocUnsafe(batchBytes);
  const count = recordSizes.length;
  let at: number = AT.records;
  for (let delta = 0; delta < count; delta++) {
    at = writeRecord(bytes, writeVarint(bytes, at, recordSizes[delta]), messages[start + delta], delta);
  }
  writeHeader(bytes, count, producer, sequence);
  return { bytes, count };
}

/** The size of a batch of this one message, which is what a topic's max.message.bytes limits. */
export function bytesAlone(message: OutgoingMessage): number {
  const size = recordSize(message, 0);
  return AT.records + varintSize(size) + size;
}

function writeHeader(bytes: Buffer, count: number, producer: ProducerIdentity, sequence: number): void {
  const nowMs = BigInt(Date.now());
  bytes.writeBigInt64BE(0n, AT.baseOffset);
  bytes.writeInt32BE(bytes.length - AT.leaderEpoch, AT.length);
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
  bytes.writeUInt32BE(crc32c(bytes.subarray(AT.attributes)), AT.crc);
}

function recordSize(message: OutgoingMessage, offsetDelta: number): number {
  const headers = headerPairs(message);
  let size = 2 + varintSize(offsetDelta) + fieldSize(message.key) + fieldSize(message.value);
  for (const [name, value] of headers) size += fieldSize(name) + fieldSize(value);
  return size + varintSize(headers.length);
}

function writeRecord(bytes: Buffer, start: number, message: OutgoingMessage, offsetDelta: number): number {
  const headers = headerPairs(message);
  // No attributes, and the time of the batch.
  let at = bytes.writeUInt16BE(0, start);
  at = writeVarint(bytes, at, offsetDelta);
  at = writeField(bytes, at, message.key);
  at = writeField(bytes, at, message.value);
  at = writeVarint(bytes, at, headers.length);
  for (const [name, value] of headers) at = writeField(bytes, writeField(bytes, at, name), value);
  return at;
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
