import { isUtf8 } from 'node:buffer';
import { isInteger, parse as parseLosslessly } from 'lossless-json';
import { messageOf, RecordError } from '../errors.js';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export const NOT_UTF8 = 'not UTF-8 text';

/** Refuses bad bytes, since replacing them could make two ids one. */
export function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new RecordError(NOT_UTF8);
  return bytes.toString();
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    if (text.startsWith('\uFEFF')) return parseJson(text.replace(/^\uFEFF+/, ''));
    const hint = /[:,[]\s*-?(NaN|Infinity)\b/.test(text) ? 'it holds NaN or Infinity' : messageOf(cause);
    throw new RecordError(`not valid JSON: ${hint}`, { cause });
  }
}

const LONG_INTEGER = /(?:^|[:,[\s])-?\d{16}/;

/** Like `parseJson`, but an integer too long for a double is kept as its digits. Slower. */
export function parseJsonExactly(text: string): unknown {
  const value = parseJson(text);
  if (!LONG_INTEGER.test(text)) return value;
  try {
    return parseLosslessly(text.trimStart(), null, {
      parseNumber: (digits) => (isInteger(digits) ? exactInteger(digits) : Number(digits)),
      onDuplicateKey: ({ newValue }) => newValue,
    });
  } catch (cause) {
    throw new RecordError(`not valid JSON: ${messageOf(cause)}`, { cause });
  }
}

/** A number where a double holds the integer exactly, or else its digits. */
export function exactInteger(integer: string | bigint): number | string {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : String(integer);
}
