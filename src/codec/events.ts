import { guessOf } from '../conformal/decisions/guess.js';
import { hashId } from '../conformal/draw.js';
import { ClassList } from '../records/class-list.js';
import { HANDLINGS, type KeptTicket, type Label, type Outcome, valuesOf } from '../records/events.js';
import { NO_PROFILE } from '../records/profile.js';
import type { Origin } from '../records/records.js';
import { parseSetRecipe, type SetRecipe, setRecipe, UNKNOWN_RECIPE } from '../records/set-recipe.js';
import type { ByteReader, ByteWriter } from './bytes.js';

const NAMED = 1;
const WARMING = 2;
/** Of a label, which has none of the flags of a ticket above. */
const DATED = 1;
const SAMPLED = 4;
const FROM_LINE = 8;
const FROM_MESSAGE = 16;
const MADE_AT = 32;
const FROM_LABELS_LINE = 64;

const readCount = (reader: ByteReader): number => reader.count();
const readCounts = (reader: ByteReader): number[] => reader.list(readCount);

function writeCounts(writer: ByteWriter, values: readonly number[]): void {
  writer.count(values.length);
  for (const value of values) writer.count(value);
}

function writeFloats(writer: ByteWriter, values: readonly number[]): void {
  writer.count(values.length);
  for (const value of values) writer.float(value);
}

function writeNotes(writer: ByteWriter, notes: KeptTicket | Outcome): void {
  writer.float(notes.sequence);
  writer.count(notes.effectiveCount);
  writer.float(notes.doubtRatio);
  writer.float(notes.sizeRatio);
  writer.float(notes.confidence);
  writer.count(notes.epoch);
  writer.count(notes.profile);
}

/** Ends a ticket or an outcome of format 3. It has room for one flag of theirs. */
function writeHandling(
  writer: ByteWriter,
  { handling, auditRate }: KeptTicket | Outcome,
  flag: boolean,
): void {
  writer.count(2 * HANDLINGS.indexOf(handling) + Number(flag));
  if (handling !== 'undecided') writer.float(auditRate);
}

/** Returns the flag. */
function readHandling(reader: ByteReader, into: KeptTicket | Outcome): boolean {
  const code = reader.count();
  into.handling = HANDLINGS[code >> 1];
  if (into.handling !== 'undecided') into.auditRate = reader.float();
  return (code & 1) === 1;
}

/** All but the id, which an entry stores once. */
export function writeTicket(writer: ByteWriter, ticket: KeptTicket): void {
  const { sampleRate } = ticket;
  writer.count((ticket.named ? NAMED : 0) | (ticket.warming ? WARMING : 0) | (sampleRate ? SAMPLED : 0));
  writer.float(ticket.fingerprint);
  writer.sharedText(ticket.model);
  writer.sharedText(ticket.group);
  writer.row(ticket.row);
  writer.sharedText(ticket.classes?.json);
  if (sampleRate) writer.float(sampleRate);
  writer.float(ticket.timeMs);
  writer.count(ticket.sets.length);
  for (const columns of ticket.sets) writeCounts(writer, columns);
  writeFloats(writer, ticket.levels);
  writer.sharedText(ticket.recipe.text);
  writeNotes(writer, ticket);
  writeHandling(writer, ticket, ticket.isTied);
}

export function readTicket(reader: ByteReader, id: string, idHash: number = hashId(id)): KeptTicket {
  const flags = reader.count();
  const isFormat2 = reader.version === 2;
  const ticket: KeptTicket = {
    id,
    idHash,
    fingerprint: reader.float(),
    model: reader.sharedText() as string,
    group: reader.sharedText(),
    row: reader.row(),
    classes: classListOf(reader),
    named: (flags & NAMED) !== 0,
    sampleRate: flags & SAMPLED ? reader.float() : undefined,
    timeMs: reader.float(),
    sets: reader.list(readCounts),
    levels: reader.floatList(),
    recipe: isFormat2 ? skipLevelsKey(reader) : recipeOf(reader.sharedText() as string),
    sequence: reader.float(),
    effectiveCount: reader.count(),
    doubtRatio: reader.float(),
    sizeRatio: reader.float(),
    confidence: isFormat2 ? 0 : reader.float(),
    epoch: isFormat2 ? 0 : reader.count(),
    profile: isFormat2 ? NO_PROFILE : reader.count(),
    warming: (flags & WARMING) !== 0,
    handling: 'undecided',
    auditRate: 0,
    isTied: false,
  };
  if (isFormat2) return completeFormat2(ticket);
  ticket.isTied = readHandling(reader, ticket);
  return ticket;
}

/** Format 2 has a hash of the settings here, from which they cannot be read back. */
function skipLevelsKey(reader: ByteReader): SetRecipe {
  reader.count();
  return UNKNOWN_RECIPE;
}

function completeFormat2(ticket: KeptTicket): KeptTicket {
  const { confidence, column } = guessOf(valuesOf(ticket.row));
  ticket.confidence = confidence;
  ticket.isTied = column === undefined;
  if (ticket.levels.length !== ticket.sets.length) ticket.recipe = setRecipe([], true, null);
  return ticket;
}

/** Keeps the last few results, because many events share one text. */
function remembering<Value>(parse: (text: string) => Value): (text: string) => Value {
  const recent = new Map<string, Value>();
  return (text) => {
    let value = recent.get(text);
    if (value === undefined) {
      if (recent.size >= 64) recent.clear();
      value = parse(text);
      recent.set(text, value);
    }
    return value;
  };
}

const recipeOf = remembering(parseSetRecipe);
const parseClassList = remembering((json) => new ClassList(JSON.parse(json)));

function classListOf(reader: ByteReader): ClassList | undefined {
  const json = reader.sharedText();
  return json === undefined ? undefined : parseClassList(json);
}

/** All but the id. */
export function writeLabel(writer: ByteWriter, label: Label, keepsOrigin = true): void {
  const { name, sampleRate, timeMs, madeAtMs = timeMs } = label;
  const origin = keepsOrigin ? label.origin : undefined;

  const timeFlags = (label.isDated ? DATED : 0) | (madeAtMs === timeMs ? 0 : MADE_AT);
  writer.count((sampleRate ? SAMPLED : 0) | timeFlags | flagOf(origin));
  writer.sharedText(name);
  if (sampleRate) writer.float(sampleRate);
  writer.float(timeMs);
  if (madeAtMs !== timeMs) writer.float(madeAtMs);
  if (typeof origin === 'number') {
    writer.float(origin);
  } else if (origin && 'labelsLine' in origin) {
    writer.float(origin.labelsLine);
  } else if (origin) {
    writer.sharedText(origin.topic);
    writer.count(origin.partition);
    writer.float(origin.offset);
  }
}

function flagOf(origin: Origin | undefined): number {
  if (origin === undefined) return 0;
  if (typeof origin === 'number') return FROM_LINE;
  return 'labelsLine' in origin ? FROM_LABELS_LINE : FROM_MESSAGE;
}

function readOrigin(reader: ByteReader, flags: number): Origin | undefined {
  if (flags & FROM_LABELS_LINE) return { labelsLine: reader.float() };
  if (flags & FROM_LINE) {
    const line = reader.float();
    // Format 2 numbered the lines of a labels file below zero.
    return line < 0 ? { labelsLine: -line } : line;
  }
  if (!(flags & FROM_MESSAGE)) return undefined;
  return { topic: reader.sharedText() as string, partition: reader.count(), offset: reader.float() };
}

export function readStoredLabel(reader: ByteReader, id: string, idHash: number = hashId(id)): Label {
  const flags = reader.count();
  const name = reader.sharedText();
  const sampleRate = flags & SAMPLED ? reader.float() : undefined;
  const timeMs = reader.float();
  const madeAtMs = flags & MADE_AT ? reader.float() : timeMs;
  const origin = readOrigin(reader, flags);
  const isDated = (flags & DATED) !== 0;
  return { id, idHash, name, sampleRate, timeMs, madeAtMs, isDated, origin, waitsFromMs: undefined };
}

export function writeOutcome(writer: ByteWriter, outcome: Outcome): void {
  writer.sharedText(outcome.scoreKey);
  writer.sharedText(outcome.model);
  writer.sharedText(outcome.group);
  writer.sharedText(outcome.className);
  writer.float(outcome.score);
  writer.float(outcome.weight);
  writer.count(outcome.misses);
  writer.count(outcome.setSize);
  writeFloats(writer, outcome.levels);
  writer.count(outcome.untallied);
  writer.float(outcome.draw);
  writeNotes(writer, outcome);
  writer.count(outcome.warming ? WARMING : 0);
  writer.float(outcome.timeMs);
  writer.float(outcome.delayMs);
  writeFloats(writer, outcome.alphas);
  writer.count(outcome.width ?? 0);
  writeCounts(writer, outcome.laterSizes);
  writeHandling(writer, outcome, outcome.isTopClass);
}

let lastAlphas: readonly number[] = [];

/** Outcomes are held until their burst ends, so those with the same alphas share one list. */
function readAlphas(reader: ByteReader): readonly number[] {
  const alphas = reader.floatList();
  let isSame = alphas.length === lastAlphas.length;
  for (let i = 0; isSame && i < alphas.length; i++) isSame = alphas[i] === lastAlphas[i];
  if (!isSame) lastAlphas = alphas;
  return lastAlphas;
}

export function readOutcome(reader: ByteReader): Outcome {
  const isFormat2 = reader.version === 2;
  const outcome: Outcome = {
    scoreKey: reader.sharedText() as string,
    model: reader.sharedText() as string,
    group: reader.sharedText(),
    className: reader.sharedText() as string,
    score: reader.float(),
    weight: reader.float(),
    misses: reader.count(),
    setSize: reader.count(),
    levels: reader.floatList(),
    untallied: reader.count(),
    draw: reader.float(),
    sequence: reader.float(),
    effectiveCount: reader.count(),
    doubtRatio: reader.float(),
    sizeRatio: reader.float(),
    confidence: isFormat2 ? Number.NaN : reader.float(),
    epoch: isFormat2 ? 0 : reader.count(),
    profile: isFormat2 ? NO_PROFILE : reader.count(),
    warming: reader.count() === WARMING,
    timeMs: reader.float(),
    delayMs: reader.float(),
    alphas: isFormat2 ? [] : readAlphas(reader),
    width: isFormat2 ? undefined : reader.count() || undefined,
    laterSizes: isFormat2 ? [] : readCounts(reader),
    handling: 'undecided',
    auditRate: 0,
    isTopClass: false,
  };
  if (!isFormat2) outcome.isTopClass = readHandling(reader, outcome);
  return outcome;
}
