import type { ByteReader, ByteWriter } from './bytes.js';

/** What a join batch holds. The first five come from the predict stage, and the last two from the join itself. */
export const ITEM = {
  ticket: 0,
  label: 1,
  watermark: 2,
  refusals: 3,
  deletions: 4,
  /** All that the join knows of one id, but for its tickets, to which it points. */
  note: 5,
  /** A ticket that counts only through a note that points to it. */
  copy: 6,
} as const;

/** An item begins with its kind and its length. A ticket, a copy and a note go on with their id's hash and a time. */
export const ITEM_HEAD_BYTES = 5;
const LENGTH = 1;
const HASH = ITEM_HEAD_BYTES;
const TIME = HASH + 4;
export const AFTER_TIME = TIME + 8;

/** A shorter text is spelt out by each item, which then needs no other part of its batch. */
export const SHORTEST_SHARED_TEXT = 16;

/** Returns where it begins, which `endItem` needs. */
export function beginItem(writer: ByteWriter, kind: number): number {
  const at = writer.take(ITEM_HEAD_BYTES);
  writer.buffer[at] = kind;
  return at;
}

export function endItem(writer: ByteWriter, at: number): void {
  writer.view.setUint32(at + LENGTH, writer.length - at, true);
}

export function writeHashAndTime(writer: ByteWriter, hash: number, timeMs: number): void {
  const at = writer.take(AFTER_TIME - HASH);
  writer.view.setInt32(at, hash, true);
  writer.view.setFloat64(at + TIME - HASH, timeMs, true);
}

export const lengthAt = ({ view }: ByteReader, at: number): number => view.getUint32(at + LENGTH, true);
export const hashAt = ({ view }: ByteReader, at: number): number => view.getInt32(at + HASH, true);
export const timeAt = ({ view }: ByteReader, at: number): number => view.getFloat64(at + TIME, true);
