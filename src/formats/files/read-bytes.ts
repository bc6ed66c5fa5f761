import { open } from 'node:fs/promises';
import { createGunzip } from 'node:zlib';
import { messageOf, RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { unreadableFile } from './unreadable-file.js';

export type OnProgress = (bytesRead: number, totalBytes: number | undefined) => void;

/** Each chunk costs a trip to another thread and a write of its sets. */
const CHUNK_BYTES = 128 * 1024;

const GZIP_MAGIC = Buffer.of(0x1f, 0x8b);

/** Deflate expands about a thousandfold at most, so one step of this size yields at most 16 MiB. */
const GZIP_STEP_BYTES = 16 * 1024;

/** The stored bytes, unzipped if need be. Damaged gzip ends in a RecordError. */
export async function* readBytes(stored: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  try {
    let start = Buffer.alloc(0);
    while (start.length < GZIP_MAGIC.length) {
      const { done, value } = await stored.next();
      if (done) break;
      start = Buffer.concat([start, value]);
    }
    const whole = (async function* (): AsyncGenerator<Buffer> {
      yield start;
      yield* stored;
    })();
    yield* start.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC) ? gunzip(whole) : whole;
  } finally {
    await stored.return(undefined);
  }
}

/** The bytes of a file, or of stdin (`-`). */
export async function* readStored(path: string, onProgress?: OnProgress): AsyncGenerator<Buffer> {
  try {
    const file = path === '-' ? undefined : await open(path);
    const totalBytes = (await file?.stat())?.size || undefined;
    let bytesRead = 0;
    for await (const chunk of file?.createReadStream({ highWaterMark: CHUNK_BYTES }) ?? process.stdin) {
      bytesRead += chunk.length;
      onProgress?.(bytesRead, totalBytes);
      yield chunk;
    }
  } catch (error) {
    throw unreadableFile(path, error);
  }
}

/** Driven step by step, because a piped stream that fails throws away what it has unzipped but not handed on. */
async function* gunzip(zipped: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const zlib = createGunzip({ chunkSize: 64 * 1024 });
  const unzipped: Buffer[] = [];
  let unzippedBytes = 0;
  zlib.on('data', (chunk: Buffer) => {
    unzipped.push(chunk);
    unzippedBytes += chunk.length;
  });
  let stepDone = (): void => {};
  zlib.on('error', () => stepDone()).on('close', () => stepDone());

  async function* step(start: () => void): AsyncGenerator<Buffer> {
    if (!zlib.destroyed) {
      await new Promise<void>((resolve) => {
        stepDone = resolve;
        start();
      });
    }
    if (unzippedBytes > Math.max(2 * LIMITS.recordBytes, LIMITS.gzipRatio * zlib.bytesWritten)) {
      throw new RecordError(
        `the gzip data expands past the limit of ${LIMITS.gzipRatio} times its size: nothing from here on was read. ` +
          'If the file is sound, unzip it first',
      );
    }
    yield* unzipped.splice(0);
    if (zlib.errored) {
      throw new RecordError(
        `the gzip data is cut short or damaged (${messageOf(zlib.errored)}): nothing from here on was read`,
      );
    }
  }

  try {
    for await (const chunk of zipped) {
      for (let from = 0; from < chunk.length; from += GZIP_STEP_BYTES) {
        yield* step(() => zlib.write(chunk.subarray(from, from + GZIP_STEP_BYTES), () => stepDone()));
      }
    }
    yield* step(() => zlib.end());
  } finally {
    zlib.destroy();
  }
}
