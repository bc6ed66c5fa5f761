import { isUtf8 } from 'node:buffer';
import { isInteger, parse as parseLosslessly } from 'lossless-json';
import { messageOf, RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { checkNesting } from '../records/nesting.js';

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

export const NOT_UTF8 = 'not UTF-8 text';

/** Refuses bad bytes, since replacing them could make two ids one. */
export function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new RecordError(NOT_UTF8);
  return bytes.toString();
}

/** Also reads the NaN and Infinity that Python writes, and refuses nesting past the limit. */
export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    if (text.startsWith('\uFEFF')) return parseJson(text.replace(/^\uFEFF+/, ''));
    const standard = /NaN|Infinity/.test(text) ? toStandardJson(text) : text;
    if (standard !== text) return restoreNaN(parseJson(standard));
    throw new RecordError(`not valid JSON: ${messageOf(cause)}`, { cause });
  }
  if (mayBeTooDeep(text)) checkNesting(value);
  return value;
}

/** Each level takes a bracket. Counting those is far quicker than a walk over a wide row. */
function mayBeTooDeep(text: string): boolean {
  return text.length > 2 * LIMITS.nesting && countOf('[', text) + countOf('{', text) > LIMITS.nesting;
}

/** It stops counting past the limit on nesting. */
function countOf(bracket: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(bracket); at >= 0 && count <= LIMITS.nesting; count++)
    at = text.indexOf(bracket, at + 1);
  return count;
}

/** Text is matched too, so that a NaN inside it is passed over. */
const TEXT_OR_CONSTANT = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|Infinity/g;

/** Half of a surrogate pair is in no valid name, so no user's text can be taken for this. */
const NAN_MARK = '\uD800NaN';

function toStandardJson(text: string): string {
  return text.replace(TEXT_OR_CONSTANT, (token) =>
    token === 'NaN' ? `"${NAN_MARK}"` : token === 'Infinity' ? '1e999' : token,
  );
}

function restoreNaN(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value === NAN_MARK ? Number.NaN : value;
  const fields = value as Record<string, unknown>;
  for (const key of Object.keys(fields)) {
    if (typeof fields[key] !== 'number') fields[key] = restoreNaN(fields[key]);
  }
  return value;
}

const LONG_INTEGER = /(?:^|[:,[\s])-?\d{16}/;

/** Like `parseJson`, but an integer too long for a double is kept as its digits. Slower. */
export function parseJsonExactly(text: string): unknown {
  const value = parseJson(text);
  if (!LONG_INTEGER.test(text)) return value;
  try {
    return restoreNaN(
      parseLosslessly(toStandardJson(text).trimStart(), null, {
        parseNumber: (digits) => (isInteger(digits) ? exactInteger(digits) : Number(digits)),
        onDuplicateKey: ({ newValue }) => newValue,
      }),
    );
  } catch (cause) {
    throw new RecordError(`not valid JSON: ${messageOf(cause)}`, { cause });
  }
}

/** A number where a double holds the integer exactly, or else its digits. */
export function exactInteger(integer: string | bigint): number | string {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : String(integer);
}
