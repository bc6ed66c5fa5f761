import { gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import { decompressFrameSync } from 'lz4-napi';
import snappy from 'snappyjs';

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;

/** In the order of the codec numbers in a record batch. */
const DECOMPRESSORS: ((bytes: Buffer) => Uint8Array)[] = [
  (bytes) => bytes,
  gunzipSync,
  unsnappy,
  decompressFrameSync,
  unzstd,
];

export function decompress(codec: number, bytes: Buffer): Buffer {
  if (codec >= DECOMPRESSORS.length) throw new Error(`compression codec ${codec} is unknown`);
  const plain = DECOMPRESSORS[codec](bytes);
  return Buffer.from(plain.buffer, plain.byteOffset, plain.byteLength);
}

/** librdkafka writes one bare block. Java writes a header, then blocks that each follow their length. */
function unsnappy(bytes: Buffer): Uint8Array {
  if (!bytes.subarray(0, JAVA_SNAPPY_MAGIC.length).equals(JAVA_SNAPPY_MAGIC)) return snappy.uncompress(bytes);
  const blocks: Uint8Array[] = [];
  for (let at = JAVA_SNAPPY_HEADER_BYTES; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(snappy.uncompress(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}
