import { hashId } from '../conformal/draw.js';
import { checkProbabilities } from '../conformal/scores/probabilities.js';
import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { ClassList } from './class-list.js';
import type { Label, Prediction, Ticket } from './events.js';
import { checkAndFingerprint, checkAndFingerprintNamed } from './fingerprint.js';
import { checkPassed } from './nesting.js';
import { NO_PROFILE } from './profile.js';
import { quote, readId, readLabelName, readName, readSampleRate, timeMsIn } from './read-fields.js';
import type { LabelRecord, Origin, PredictionRecord, RetractionRecord } from './records.js';
import { releaseRow, takeRow } from './row-pool.js';
import { UNKNOWN_RECIPE } from './set-recipe.js';

export const DEFAULT_MODEL = 'default';

/** A record as it arrives, before any of it is trusted. */
export type UncheckedRecord = {
  [Field in keyof (PredictionRecord & LabelRecord & RetractionRecord)]?: unknown;
};

export function checkIsRecord(value: unknown): asserts value is UncheckedRecord {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new RecordError(`a record must be an object with "probs" or "label", not ${quote(value)}`);
  }
  const record = value as UncheckedRecord;
  if (record.retract != null && typeof record.retract !== 'boolean')
    throw new RecordError(`retract must be true or false, not ${quote(record.retract)}`);
  if (record.probs == null && !hasLabel(record))
    throw new RecordError('the record has neither "probs" nor "label"');
}

/** Whether it gives a label, or withdraws one. */
export function hasLabel({ label, retract }: UncheckedRecord): boolean {
  return label != null || retract === true;
}

export function readLabel(record: UncheckedRecord, timeMs: number, origin: Origin | undefined): Label {
  const id = readId(record.id);
  return {
    id,
    idHash: hashId(id),
    name: record.retract === true ? undefined : readLabelName(record.label),
    sampleRate: readSampleRate(record.sampleRate),
    timeMs,
    madeAtMs: timeMs,
    isDated: false,
    origin,
    waitsFromMs: undefined,
  };
}

/** A wrong clock or time zone explains this much. A time further ahead would shut out corrections for good. */
const MOST_AHEAD_MS = 24 * 3600_000;

/** Has the label put in order by the time that its record states, if that can be believed. */
export function dateLabel(label: Label, { time }: UncheckedRecord, wallMs: number): Label {
  const statedMs = timeMsIn(time);
  if (statedMs === undefined || statedMs > wallMs + MOST_AHEAD_MS) return label;
  label.madeAtMs = statedMs;
  label.isDated = true;
  return label;
}

const NONE: readonly never[] = [];
const NO_SET: readonly number[][] = [[]];

/** Checks prediction records and copies them, so that the caller may reuse its arrays. */
export class PredictionReader {
  private lastNames: readonly unknown[] = [];
  private lastList = new ClassList([]);

  constructor(private readonly configuredClasses: (model: string) => ClassList | undefined) {}

  /** Returns a ticket that has yet to be answered. */
  read(record: UncheckedRecord, timeMs: number, id: string = readId(record.id)): Ticket {
    const { probs } = record;
    const named = isNamed(probs);
    checkPassed(record.passed);
    const row = copyRow(probs);
    const model = readModel(record);
    const classes = this.classesOf(record, model, row.length);
    return {
      id,
      idHash: hashId(id),
      fingerprint: named && classes ? checkAndFingerprintNamed(row, classes.names) : checkAndFingerprint(row),
      model,
      group: readGroup(record),
      row,
      classes,
      named,
      sampleRate: readSampleRate(record.sampleRate),
      timeMs,
      sets: NO_SET,
      levels: NONE,
      recipe: UNKNOWN_RECIPE,
      sequence: 0,
      effectiveCount: 0,
      doubtRatio: 1,
      sizeRatio: 1,
      warming: false,
      confidence: 0,
      epoch: 0,
      handling: 'undecided',
      auditRate: 0,
      isTied: false,
      profile: NO_PROFILE,
    };
  }

  /** For a caller that keeps no row, and so needs no copy. The row is valid until the next record is read. */
  peek(record: UncheckedRecord): Pick<Prediction, 'model' | 'group' | 'row' | 'classes' | 'named'> {
    const { probs } = record;
    const named = isNamed(probs);
    checkPassed(record.passed);
    const row = probs instanceof Float64Array ? probs : copyRow(probs);
    if (row === probs) checkWidth(row.length);
    else releaseRow(row);
    const model = readModel(record);
    const classes = this.classesOf(record, model, row.length);
    checkProbabilities(row, named);
    return { model, group: readGroup(record), row, classes, named };
  }

  private classesOf(record: UncheckedRecord, model: string, width: number): ClassList | undefined {
    if (isNamed(record.probs)) return this.listOf(namesOf(record.probs as object));
    const classes = record.classes == null ? this.configuredClasses(model) : this.listOf(record.classes);
    if (!classes || classes.names.length === width) return classes;
    throw new RecordError(`probs has ${width} values, but there are ${classes.names.length} classes`);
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

function readModel({ model }: UncheckedRecord): string {
  return model == null ? DEFAULT_MODEL : readName(model, 'model');
}

function readGroup({ group }: UncheckedRecord): string | undefined {
  return group == null || group === '' ? undefined : readName(group, 'group');
}

function isNamed(probs: unknown): boolean {
  return !Array.isArray(probs) && !ArrayBuffer.isView(probs);
}

function valuesOf(named: unknown): unknown[] {
  if (named instanceof Map) return [...named.values()];
  if (typeof named === 'object' && named !== null) return Object.values(named);
  const hint = typeof named === 'number' ? " (--scale binary reads a binary model's one number)" : '';
  throw new RecordError(`probs must be a list, or class names with numbers, not ${quote(named)}${hint}`);
}

function namesOf(named: object): unknown[] {
  return named instanceof Map ? [...named.keys()] : Object.keys(named);
}

function checkWidth(width: number): void {
  if (!(width > 0)) throw new RecordError('probs is empty');
  if (width > LIMITS.classes)
    throw new RecordError(`probs has ${width} classes; the limit is ${LIMITS.classes}`);
}

function copyRow(probs: unknown): Float64Array {
  const values = isNamed(probs) ? valuesOf(probs) : (probs as unknown[] | Float64Array);
  checkWidth(values.length);
  const row = takeRow(values.length);
  if (Array.isArray(values)) row.set(onlyNumbers(values));
  else if (typeof values[0] === 'number') row.set(values);
  else throw new RecordError('probs must hold floating-point numbers');
  return row;
}

/** A plain copy would read null as 0 and "0.5" as 0.5. */
function onlyNumbers(values: unknown[]): number[] {
  for (let column = 0; column < values.length; column++) {
    if (typeof values[column] !== 'number')
      return Array.from(values, (value) => (typeof value === 'number' ? value : Number.NaN));
  }
  return values as number[];
}
