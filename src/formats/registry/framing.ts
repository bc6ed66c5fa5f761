import { RecordError } from '../../errors.js';
import type { RawMessage } from '../types.js';

/** Confluent's frame: a zero byte, then the schema's id in four big-endian bytes. */
const FRAME_BYTES = 5;

export function isFramed(bytes: Buffer): boolean {
  return bytes[0] === 0 && bytes.length >= FRAME_BYTES;
}

export function payloadOf(framed: Buffer): Buffer {
  return framed.subarray(FRAME_BYTES);
}

export interface Frame {
  /** Its id, or its GUID as text. */
  schema: number | string;
  payload: Buffer;
}

const HEADERS = { key: '__key_schema_id', value: '__value_schema_id' };

/** The frame may be in a header instead, where it may also be a byte of 1 and a GUID. */
export function frameOf(message: RawMessage, part: 'key' | 'value'): Frame | undefined {
  const found = message.headers?.[HEADERS[part]];
  const header = Array.isArray(found) ? found.at(-1) : found;
  const bytes = header && message[part] ? Buffer.concat([header, message[part]]) : message[part];
  if (bytes && header?.[0] === 1)
    return { schema: toUuid(header.subarray(1, 17)), payload: bytes.subarray(17) };
  return bytes && isFramed(bytes) ? { schema: bytes.readInt32BE(1), payload: payloadOf(bytes) } : undefined;
}

export function toUuid(bytes: Buffer): string {
  return bytes.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** Protobuf payloads start with the path to their message type: a count, then that many zigzag varints. */
export function splitMessageIndexes(bytes: Buffer): { indexes: number[]; payload: Buffer } {
  let position = 0;
  const next = (): number => {
    let zigzag = 0;
    for (let shift = 0; shift < 28 && position < bytes.length; shift += 7) {
      const byte = bytes[position++];
      zigzag |= (byte & 0x7f) << shift;
      if (byte < 0x80 && zigzag % 2 === 0) return zigzag / 2;
    }
    throw new RecordError('the protobuf message indexes are damaged');
  };
  const indexes: number[] = [];
  for (let count = next(); count > 0; count--) indexes.push(next());
  return { indexes: indexes.length > 0 ? indexes : [0], payload: bytes.subarray(position) };
}
