import { gunzipSync } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';
import { decompressFrameSync } from 'lz4-napi';
import snappy from 'snappyjs';

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;

/** Offsets and values from RFC 8878, for a frame with no size, dictionary or checksum. */
const ZSTD = {
  flagsAt: 4,
  windowAt: 5,
  blocksAt: 6,
  blockHeaderBytes: 3,
  rleBlock: 1,
  blockLog: 17,
  smallestWindowLog: 10,
};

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

/**
 * Java's frames declare a window of megabytes, however small the batch, and fzstd clears and shifts all of it.
 * No match reaches back further than the frame's blocks can hold, so a window of that size decodes the same.
 */
function unzstd(bytes: Buffer): Uint8Array {
  if (bytes[ZSTD.flagsAt] !== 0) return decompressZstd(bytes);
  let blocks = 0;
  for (let at = ZSTD.blocksAt, isLast = false; !isLast; ) {
    const header = bytes.readUIntLE(at, ZSTD.blockHeaderBytes);
    const size = header >> 3;
    if (size > 0) blocks++;
    at += ZSTD.blockHeaderBytes + (((header >> 1) & 3) === ZSTD.rleBlock ? 1 : size);
    isLast = (header & 1) === 1;
  }
  const windowLog = ZSTD.blockLog + Math.ceil(Math.log2(Math.max(1, blocks)));
  const frame = Buffer.from(bytes);
  frame[ZSTD.windowAt] = Math.min(frame[ZSTD.windowAt], (windowLog - ZSTD.smallestWindowLog) << 3);
  return decompressZstd(frame);
}
