/** `platform.ts` for browsers. */
import checksums from 'crc-32';

export type Bytes = Uint8Array;

const encoder = new TextEncoder();
// An id may begin with a byte order mark, which the decoder would otherwise drop.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export function crc32(bytes: Uint8Array, initial: number): number {
  return checksums.buf(bytes, initial) >>> 0;
}

export function allocateBytes(length: number): Bytes {
  return new Uint8Array(length);
}

export function copyRange(source: Bytes, start: number, length: number, target: Bytes, at: number): void {
  target.set(source.subarray(start, start + length), at);
}

export function encodeText(text: string): Bytes {
  return encoder.encode(text);
}

export function decodeText(bytes: Bytes, start: number, end: number): string {
  return decoder.decode(bytes.subarray(start, end));
}

export function warn(message: string): void {
  console.warn(`CoversetWarning: ${message}`);
}
