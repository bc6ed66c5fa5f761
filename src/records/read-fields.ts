import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';

/** A user's value, short and escaped, for a message. */
export function quote(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  if (Array.isArray(value)) return 'a list';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

/** Text or a number, as text, so that `42` and `"42"` are one name. */
export function readName(value: unknown, field: string): string {
  if (isName(value)) return value;
  if (typeof value === 'bigint' || Number.isFinite(value)) return String(value);
  throw new RecordError(`${field} ${whyNoName(value)}`);
}

/** Half of a surrogate pair does not survive UTF-8, so two names with one could meet as the same. */
function isName(value: unknown): value is string {
  return (
    typeof value === 'string' && value.length > 0 && value.length <= LIMITS.nameLength && value.isWellFormed()
  );
}

function whyNoName(value: unknown): string {
  if (typeof value !== 'string') return `must be text or a number, not ${quote(value)}`;
  if (value === '') return 'is empty';
  return value.length > LIMITS.nameLength
    ? `has ${value.length} characters; the limit is ${LIMITS.nameLength}`
    : 'is not valid Unicode';
}

export function readId(value: unknown): string {
  return isName(value) ? value : readOtherId(value);
}

function readOtherId(value: unknown): string {
  if (value == null) throw new RecordError('the record has no "id", so its prediction and label cannot meet');
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new RecordError(`id ${value} is too large to be exact as a number: give it as text`);
  }
  return readName(value, 'id');
}

export function readLabelName(value: unknown): string {
  return typeof value === 'boolean' ? String(value) : readName(value, 'label');
}

export function readSampleRate(value: unknown): number | undefined {
  if (value == null) return undefined;
  if (typeof value === 'number' && value >= LIMITS.smallestSampleRate && value <= 1) return value;
  throw new RecordError(`sampleRate must be from ${LIMITS.smallestSampleRate} to 1, not ${quote(value)}`);
}

/** Date.parse alone finds a date in almost any text with a number. Only with the year first is the day's place sure. */
const YEAR_FIRST =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?:Z|UTC|GMT|([+-]\d\d):?(\d\d)?)?)?$/i;

/** Undefined unless the value is a time. One with no zone is in UTC, so that every machine reads it alike. */
export function timeMsIn(value: unknown): number | undefined {
  const timeMs =
    typeof value === 'string' ? parseDate(value) : value instanceof Date ? value.getTime() : value;
  return Number.isFinite(timeMs) ? (timeMs as number) : undefined;
}

function parseDate(text: string): number | undefined {
  const parts = YEAR_FIRST.exec(text);
  if (!parts) return undefined;
  const [, year, month, day, hour = '0', rest = ':00', zone = '+00', zoneMinutes = '00'] = parts;
  const [mm, dd, hh] = [month, day, hour].map((digits) => digits.padStart(2, '0'));
  return Date.parse(`${year}-${mm}-${dd}T${hh}${rest.replace(',', '.')}${zone}:${zoneMinutes}`);
}

export function readTimeMs(value: unknown): number | undefined {
  if (value == null) return undefined;
  const timeMs = timeMsIn(value);
  if (timeMs !== undefined) return timeMs;
  throw new RecordError(whyNoTime(value));
}

export function whyNoTime(value: unknown): string {
  return `time must be epoch milliseconds or an ISO 8601 date, not ${quote(value)}`;
}

/** An id as it will stand in the set, without a check. One that is not valid gets no set. */
export function idText(id: unknown): string {
  return typeof id === 'object' ? '' : String(id ?? '');
}
