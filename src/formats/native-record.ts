import { hasPrediction } from '../records/record-reader.js';
import type { InputRecord } from '../records/records.js';
import { foldName } from './fold-name.js';
import { isObject, parseJson, parseJsonExactly } from './json.js';
import { nothingFound } from './mapping/nothing-found.js';
import type { MappingOptions } from './options.js';
import { toProbabilities } from './probabilities.js';
import { type Fields, tidyRecord } from './tidy-record.js';
import type { SourceRole } from './types.js';

export const NUMBER_FIELDS = ['prediction', 'lower', 'upper'] as const;
const FIELDS = ['id', 'probs', 'label', 'model', 'group', 'classes', 'sampleRate', 'time', 'retract'];
export const FIELD_NAMES: ReadonlySet<string> = new Set(FIELDS);
const FIELD_BY_FOLDED_NAME = new Map(FIELDS.map((field) => [foldName(field), field]));

/** Passes over most other keys without the cost of folding them. */
const MAY_BE_FIELD = new RegExp(`^ *(${FIELDS.join('|').replace(/[A-Z]/g, '.?$&')}) *$`, 'i');

/** Parses the JSON of one of Coverset's own records. Only a name too long for a double costs a second parse. */
export function parseNativeRecord(text: string): unknown {
  const record = parseJson(text);
  if (!isObject(record)) return record;
  respellKeys(record);
  return isRounded(record.id) || isRounded(record.label) || isRounded(record.group)
    ? respellKeys(parseJsonExactly(text) as Fields)
    : record;
}

function isRounded(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** This is the hot path: the parsed object is the record, and no path is evaluated. Its id may still be missing. */
export function readNativeRecord(record: unknown, role: SourceRole, options: MappingOptions): InputRecord {
  if (!isObject(record)) throw nothingFound(options, role, record);
  // A review tool may echo the prediction beside its label. That must not be answered again.
  if (record.probs === null || (role === 'labels' && record.probs !== undefined)) delete record.probs;
  if (role === 'labels' && hasPrediction(record)) for (const field of NUMBER_FIELDS) delete record[field];
  tidyRecord(record);
  // Only --pass-fields may put a producer's text into a set.
  if (record.passed !== undefined) delete record.passed;
  if (record.probs !== undefined) {
    record.probs = toProbabilities(record.probs, options, record.model);
  } else if (record.label === undefined && record.retract === undefined && !hasPrediction(record)) {
    throw nothingFound(options, role, record);
  }
  return record as unknown as InputRecord;
}

/** Reads `Label` and `sample_rate` as the fields they mean, where ignoring them would lose data silently. */
function respellKeys(record: Fields): Fields {
  for (const key in record) {
    const field = !FIELD_NAMES.has(key) && MAY_BE_FIELD.test(key) && FIELD_BY_FOLDED_NAME.get(foldName(key));
    if (field) record[field] ??= record[key];
  }
  return record;
}
