import { createRequire } from 'node:module';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { decompress as unzstd } from 'fzstd';
import { type Compressors, snappyUncompress } from 'hyparquet';
import { LIMITS } from '../../limits.js';

type Decompress = (input: Uint8Array, length: number) => Uint8Array;

/** Each gives at most the `length` that the page's header declares, whatever its data would expand to. */
const CODECS: Record<string, Decompress> = {
  SNAPPY(input, length): Uint8Array {
    const page = new Uint8Array(length);
    snappyUncompress(input, page);
    return page;
  },
  GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length || 1 }),
  BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length || 1 }),
  ZSTD: (input, length) => unzstd(input, new Uint8Array(length)),
  LZ4_RAW: unpackLz4Block,
  /** Hadoop puts both lengths before each of its blocks. Other writers give one bare block. */
  LZ4(input, length): Uint8Array {
    const bytes = Buffer.from(input.buffer, input.byteOffset, input.length);
    const blocks: [Buffer, number][] = [];
    let [at, room] = [0, length];
    for (; at + 8 <= bytes.length && room > 0; at += 8 + bytes.readUInt32BE(at + 4)) {
      blocks.push([bytes.subarray(at + 8, at + 8 + bytes.readUInt32BE(at + 4)), bytes.readUInt32BE(at)]);
      room -= bytes.readUInt32BE(at);
    }
    const isFramed = at === bytes.length && room === 0;
    return isFramed
      ? Buffer.concat(blocks.map((block) => unpackLz4Block(...block)))
      : unpackLz4Block(input, length);
  },
};

function unpackLz4Block(input: Uint8Array, length: number): Uint8Array {
  const { uncompressSync }: typeof import('lz4-napi') = createRequire(import.meta.url)('lz4-napi');
  return uncompressSync(Buffer.concat([new Uint8Array(Uint32Array.of(length).buffer), input]));
}

/** For one row group, whose pages together may take no more than the `bytes` that its metadata declares. */
export function boundedDecompressors(bytes: number): Compressors {
  let room = bytes;
  const bounded =
    (decompress: Decompress): Decompress =>
    (input, length) => {
      room -= length;
      if (length > LIMITS.pageBytes)
        throw new Error(`a page expands past the limit of ${LIMITS.pageBytes} bytes`);
      if (!(length >= 0 && room >= 0)) throw new Error('its pages expand to more than the file declares');
      return decompress(input, length);
    };
  return Object.fromEntries(
    Object.entries(CODECS).map(([codec, decompress]) => [codec, bounded(decompress)]),
  );
}
