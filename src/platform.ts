/**
 * All that the pure folders need of their host. The browser build swaps this file for `platform.browser.ts`.
 * Node's own versions are kept because they are several times as fast as the portable ones.
 */
export { crc32 } from 'node:zlib';

/** The pure folders use only what a Uint8Array has. */
export type Bytes = Buffer;

/** Its contents are arbitrary. */
export function allocateBytes(length: number): Bytes {
  return Buffer.allocUnsafe(length);
}

/** It stops at the end of the source. */
export function copyRange(source: Bytes, start: number, length: number, target: Bytes, at: number): void {
  source.copy(target, at, start, start + length);
}

export function encodeText(text: string): Bytes {
  return Buffer.from(text);
}

export function decodeText(bytes: Bytes, start: number, end: number): string {
  return bytes.toString('utf8', start, end);
}

export function warn(message: string): void {
  process.emitWarning(message, 'CoversetWarning');
}
