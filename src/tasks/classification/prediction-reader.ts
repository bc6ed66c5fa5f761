import { checkProbabilities } from '../../conformal/scores/probabilities.js';
import { RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { ClassList } from '../../records/class-list.js';
import type { Ticket } from '../../records/events.js';
import { checkPassed } from '../../records/nesting.js';
import { quote, readName } from '../../records/read-fields.js';
import { readGroup, readModel, readTicket, type UncheckedRecord } from '../../records/record-reader.js';
import { ScratchRows } from '../../records/scratch-rows.js';
import { ClassPrediction, type ClassRow } from './class-prediction.js';
import { checkAndFingerprint, checkAndFingerprintNamed } from './fingerprint.js';
import { withLeftOut } from './left-out-classes.js';

type Values = unknown[] | Float64Array | Float32Array;

/** V8 keeps an object with this many keys as a hash table, which `Object.values` would sort once more. */
const MANY_KEYS = 128;

/** Checks the probabilities of prediction records. A row is valid until the next record is read. */
export class PredictionReader {
  private readonly rows = new ScratchRows();
  private lastNames: readonly unknown[] = [];
  private lastList = new ClassList([]);

  constructor(private readonly configuredClasses: (model: string) => ClassList | undefined) {}

  readonly readBody = (record: UncheckedRecord, model: string): ClassPrediction => {
    const { row, classes, named } = this.readRow(record, model);
    checkNotEmpty(row);
    const fingerprint =
      named && classes ? checkAndFingerprintNamed(row, classes.names) : checkAndFingerprint(row);
    const whole = named ? withLeftOut({ row, classes, named }, this.configuredClasses(model)) : undefined;
    const body = new ClassPrediction(whole?.row ?? row, whole?.classes ?? classes, named);
    body.fingerprint = fingerprint;
    return body;
  };

  /** Its numbers are not checked. Only names may be none at all, as when a search finds nothing. */
  readRow(record: UncheckedRecord, model: string): ClassRow {
    const { probs } = record;
    if (isNamed(probs)) {
      const names = namesOf(probs);
      const row = rowOf(valuesOf(probs as object, names), this.rows);
      return { row, classes: this.listOf(names, !(probs instanceof Map)), named: true };
    }
    const row = rowOf(probs as Values, this.rows);
    if (record.classes == null) checkNotEmpty(row);
    return { row, classes: this.classesOf(record, model, row.length), named: false };
  }

  /** Returns a ticket that has yet to be answered. */
  read(record: UncheckedRecord, timeMs: number, id?: string): Ticket<ClassPrediction> {
    return readTicket(record, timeMs, this.readBody, id);
  }

  /** For a caller that keeps no ticket. */
  peek(record: UncheckedRecord): ClassRow & Pick<Ticket, 'model' | 'group'> {
    checkPassed(record.passed);
    const model = readModel(record);
    const { row, classes, named } = this.readRow(record, model);
    checkNotEmpty(row);
    checkProbabilities(row, named);
    const whole = withLeftOut({ row, classes, named }, this.configuredClasses(model));
    return { model, group: readGroup(record), ...whole };
  }

  private classesOf(record: UncheckedRecord, model: string, width: number): ClassList | undefined {
    const classes = record.classes == null ? this.configuredClasses(model) : this.listOf(record.classes);
    if (!classes || classes.names.length === width) return classes;
    throw new RecordError(`probs has ${width} values, but there are ${classes.names.length} classes`);
  }

  private listOf(given: unknown, areKeys = false): ClassList {
    if (!Array.isArray(given)) throw new RecordError(`classes must be a list of names, not ${quote(given)}`);
    const { lastNames } = this;
    if (given.length !== lastNames.length || given.some((name, column) => name !== lastNames[column])) {
      const names = given.map((name) => readName(name, 'a class name'));
      if (!areKeys && new Set(names).size < names.length)
        throw new RecordError('the record names one class twice');
      this.lastList = new ClassList(names);
      this.lastNames = [...given];
    }
    return this.lastList;
  }
}

function isNamed(probs: unknown): boolean {
  return !Array.isArray(probs) && !ArrayBuffer.isView(probs);
}

function namesOf(named: unknown): unknown[] {
  if (named instanceof Map) return [...named.keys()];
  if (named == null) throw new RecordError('the record has no "probs"');
  if (typeof named === 'object' && named !== null) return Object.keys(named);
  const hint = typeof named === 'number' ? " (--scale binary reads a binary model's one number)" : '';
  throw new RecordError(`probs must be a list, or class names with numbers, not ${quote(named)}${hint}`);
}

function valuesOf(named: object, names: readonly unknown[]): unknown[] {
  if (named instanceof Map) return [...named.values()];
  if (names.length < MANY_KEYS) return Object.values(named);
  return names.map((name) => (named as Record<string, unknown>)[name as string]);
}

function checkNotEmpty({ length }: Float64Array): void {
  if (length === 0) throw new RecordError('probs is empty');
}

function checkWidth(width: number): void {
  if (width > LIMITS.classes)
    throw new RecordError(`probs has ${width} classes; the limit is ${LIMITS.classes}`);
}

/** Where `probs` is a Float64Array, it is the row. */
function rowOf(values: Values, rows: ScratchRows): Float64Array {
  checkWidth(values.length);
  if (!(values.length > 0)) return new Float64Array(0);
  if (values instanceof Float64Array) return values;
  const row = rows.of(values.length);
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
