import { checkProbabilities } from '../conformal/probabilities.js';
import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { ClassList } from './class-list.js';
import type { Label, Prediction } from './events.js';
import { quote, readId, readLabelName, readName, readSampleRate } from './read-fields.js';
import type { LabelRecord, Origin, PredictionRecord } from './records.js';
import { takeRow } from './row-pool.js';

export const DEFAULT_MODEL = 'default';

/** A record as it arrives, before any of it is trusted. */
export type UncheckedRecord = { [Field in keyof (PredictionRecord & LabelRecord)]?: unknown };

export function checkIsRecord(value: unknown): asserts value is UncheckedRecord {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new RecordError(`a record must be an object with "probs" or "label", not ${quote(value)}`);
  }
  const { probs, label } = value as UncheckedRecord;
  if (probs == null && label == null) throw new RecordError('the record has neither "probs" nor "label"');
}

export function readLabel(record: UncheckedRecord, timeMs: number, origin: Origin | undefined): Label {
  return {
    id: readId(record.id),
    name: readLabelName(record.label),
    sampleRate: readSampleRate(record.sampleRate),
    timeMs,
    origin,
  };
}

/** Checks prediction records and copies them, so that the caller may reuse its arrays. */
export class PredictionReader {
  private lastNames: readonly unknown[] = [];
  private lastList = new ClassList([]);

  constructor(private readonly configured: ClassList | undefined) {}

  read(record: UncheckedRecord, timeMs: number, id: string = readId(record.id)): Prediction {
    const { probs } = record;
    const named = !Array.isArray(probs) && !ArrayBuffer.isView(probs);
    let row: Float64Array;
    let classes: ClassList | undefined;
    if (named) {
      if (typeof probs !== 'object' || probs === null) {
        const hint = typeof probs === 'number' ? " (--scale binary reads a binary model's one number)" : '';
        throw new RecordError(
          `probs must be a list, or class names with numbers, not ${quote(probs)}${hint}`,
        );
      }
      row = copyRow(probs instanceof Map ? [...probs.values()] : Object.values(probs));
      classes = this.listOf(probs instanceof Map ? [...probs.keys()] : Object.keys(probs));
    } else {
      row = copyRow(probs as unknown[] | Float64Array);
      classes = record.classes == null ? this.configured : this.listOf(record.classes);
      if (classes && classes.names.length !== row.length) {
        throw new RecordError(
          `probs has ${row.length} values, but there are ${classes.names.length} classes`,
        );
      }
    }
    checkProbabilities(row, named);
    return {
      id,
      model: record.model == null ? DEFAULT_MODEL : readName(record.model, 'model'),
      group: record.group == null || record.group === '' ? undefined : readName(record.group, 'group'),
      row,
      classes,
      named,
      sampleRate: readSampleRate(record.sampleRate),
      timeMs,
    };
  }

  private listOf(given: unknown): ClassList {
    if (!Array.isArray(given)) throw new RecordError(`classes must be a list of names, not ${quote(given)}`);
    const { lastNames } = this;
    if (given.length !== lastNames.length || given.some((name, column) => name !== lastNames[column])) {
      const names = given.map((name) => readName(name, 'a class name'));
      if (new Set(names).size < names.length) throw new RecordError('the record names one class twice');
      this.lastList = new ClassList(names);
      this.lastNames = [...given];
    }
    return this.lastList;
  }
}

function copyRow(values: unknown[] | Float64Array): Float64Array {
  const { length } = values;
  if (!(length > 0)) throw new RecordError('probs is empty');
  if (length > LIMITS.classes)
    throw new RecordError(`probs has ${length} classes; the limit is ${LIMITS.classes}`);
  const row = takeRow(length);
  if (!Array.isArray(values)) {
    if (typeof values[0] !== 'number') throw new RecordError('probs must hold floating-point numbers');
    row.set(values);
    return row;
  }
  for (let column = 0; column < length; column++) {
    const value = values[column];
    // A plain copy would read null as 0 and "0.5" as 0.5.
    row[column] = typeof value === 'number' ? value : Number.NaN;
  }
  return row;
}
