import { hashId } from '../conformal/draw.js';
import { RecordError } from '../errors.js';
import type { AnyTruth, Label, Ticket } from './events.js';
import { checkPassed } from './nesting.js';
import { NO_PROFILE } from './profile.js';
import { quote, readId, readLabelName, readName, readSampleRate, timeMsIn } from './read-fields.js';
import { NO_RECIPE } from './recipe.js';
import type { ForecastRecord, LabelRecord, Origin, PredictionRecord, RetractionRecord } from './records.js';

export const DEFAULT_MODEL = 'default';

/** A record as it arrives, before any of it is trusted. */
export type UncheckedRecord = {
  [Field in keyof (PredictionRecord & ForecastRecord & LabelRecord & RetractionRecord)]?: unknown;
};

export function checkIsRecord(value: unknown): asserts value is UncheckedRecord {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw new RecordError(`a record must be an object with "probs" or "label", not ${quote(value)}`);
  }
  const record = value as UncheckedRecord;
  if (record.retract != null && typeof record.retract !== 'boolean')
    throw new RecordError(`retract must be true or false, not ${quote(record.retract)}`);
  if (!hasPrediction(record) && !hasLabel(record))
    throw new RecordError('the record has neither "probs" nor "label", nor a "prediction"');
}

export function hasPrediction(record: UncheckedRecord): boolean {
  if (record.probs != null) return true;
  const number = record.prediction ?? record.lower ?? record.upper;
  // Beside a label that is a name, a review tool may echo the model's guess at that name.
  return number != null && (typeof record.label !== 'string' || !Number.isNaN(Number(number)));
}

/** Whether it gives a label, or withdraws one. */
export function hasLabel({ label, retract }: UncheckedRecord): boolean {
  return label != null || retract === true;
}

export function readLabel(
  record: UncheckedRecord,
  timeMs: number,
  origin: Origin | undefined,
  readTruth: (label: unknown) => AnyTruth = readLabelName,
): Label {
  const id = readId(record.id);
  return {
    id,
    idHash: hashId(id),
    truth: record.retract === true ? undefined : readTruth(record.label),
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

/** Returns a ticket that has yet to be answered. Its task reads the body. */
export function readTicket<Body extends Pick<Ticket, 'fingerprint' | 'width'>>(
  record: UncheckedRecord,
  timeMs: number,
  readBody: (record: UncheckedRecord, model: string) => Body,
  id: string = readId(record.id),
): Ticket<Body> {
  checkPassed(record.passed);
  const model = readModel(record);
  const body = readBody(record, model);
  return {
    id,
    idHash: hashId(id),
    model,
    group: readGroup(record),
    fingerprint: body.fingerprint,
    width: body.width,
    sampleRate: readSampleRate(record.sampleRate),
    timeMs,
    recipe: NO_RECIPE,
    size: 0,
    sequence: 0,
    effectiveCount: 0,
    warming: false,
    confidence: 0,
    epoch: 0,
    profile: NO_PROFILE,
    handling: 'undecided',
    auditRate: 0,
    auditWeight: undefined,
    body,
  };
}

export function readModel({ model }: UncheckedRecord): string {
  return model == null ? DEFAULT_MODEL : readName(model, 'model');
}

export function readGroup({ group }: UncheckedRecord): string | undefined {
  return group == null || group === '' ? undefined : readName(group, 'group');
}
