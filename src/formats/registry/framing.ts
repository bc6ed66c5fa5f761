import { RecordError } from '../../errors.js';

/** Confluent's frame: a zero byte, then the schema's id in four big-endian bytes. */
const FRAME_BYTES = 5;

export function isFramed(bytes: Buffer): boolean {
  return bytes[0] === 0 && bytes.length >= FRAME_BYTES;
}

export function schemaIdOf(framed: Buffer): number {
  return framed.readInt32BE(1);
}

export function payloadOf(framed: Buffer): Buffer {
  return framed.subarray(FRAME_BYTES);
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
