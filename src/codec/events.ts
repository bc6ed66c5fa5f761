import { hashId } from '../conformal/draw.js';
import { HANDLINGS, type Label, type Outcome } from '../records/events.js';
import type { Origin } from '../records/records.js';
import type { ByteReader, ByteWriter } from './bytes.js';
import { FORMAT_VERSION } from './envelope.js';
import { readOldOutcome } from './migrations/old-outcomes.js';

// The flags of a label.
const DATED = 1;
const LIST = 2;
const SAMPLED = 4;
const FROM_LINE = 8;
const FROM_MESSAGE = 16;
const MADE_AT = 32;
const FROM_LABELS_LINE = 64;
const NUMBER = 128;

// Those of an outcome. The two lowest bits are its handling.
const HANDLING = 3;
const WARMING = 4;
const GUESS_RIGHT = 8;
const ID_HANDLING_SHIFT = 4;
const RANKED = 64;
const BORDERLINE = 128;
const NEAR_TIE = 256;
const AUDITABLE = 512;
const MEMBERS = 1024;
const TIED_FOR_BEST = 2048;

const readText = (reader: ByteReader): string => reader.recurringText();

function writeTexts(writer: ByteWriter, texts: readonly string[]): void {
  writer.count(texts.length);
  for (const text of texts) writer.text(text);
}

/** All but the id. */
export function writeLabel(writer: ByteWriter, label: Label, keepsOrigin = true): void {
  const { truth, sampleRate, timeMs, madeAtMs = timeMs } = label;
  const origin = keepsOrigin ? label.origin : undefined;

  const timeFlags = (label.isDated ? DATED : 0) | (madeAtMs === timeMs ? 0 : MADE_AT);
  const kindFlag = typeof truth === 'object' ? LIST : typeof truth === 'number' ? NUMBER : 0;
  writer.count((sampleRate ? SAMPLED : 0) | timeFlags | flagOf(origin) | kindFlag);
  if (typeof truth === 'object') writeTexts(writer, truth);
  else if (typeof truth === 'number') writer.float(truth);
  else writer.sharedText(truth);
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
  const truth = flags & LIST ? reader.list(readText) : flags & NUMBER ? reader.float() : reader.sharedText();
  const sampleRate = flags & SAMPLED ? reader.float() : undefined;
  const timeMs = reader.float();
  const madeAtMs = flags & MADE_AT ? reader.float() : timeMs;
  const origin = readOrigin(reader, flags);
  const isDated = (flags & DATED) !== 0;
  return { id, idHash, truth, sampleRate, timeMs, madeAtMs, isDated, origin, waitsFromMs: undefined };
}

export function writeOutcome(writer: ByteWriter, outcome: Outcome): void {
  const { handling, idHandling, warming, isGuessRight, ranking, borderline, nearTie, auditWeight, members } =
    outcome;
  writer.count(
    HANDLINGS.indexOf(handling) |
      (HANDLINGS.indexOf(idHandling) << ID_HANDLING_SHIFT) |
      (warming ? WARMING : 0) |
      (isGuessRight ? GUESS_RIGHT : 0) |
      (outcome.isTiedForBest ? TIED_FOR_BEST : 0) |
      (ranking ? RANKED : 0) |
      (borderline ? BORDERLINE : 0) |
      (nearTie ? NEAR_TIE : 0) |
      (members ? MEMBERS : 0) |
      (auditWeight === undefined ? 0 : AUDITABLE),
  );
  writer.sharedText(outcome.scoreKey);
  writer.sharedText(outcome.model);
  writer.sharedText(outcome.group);
  writer.count(outcome.width ?? 0);
  writer.floatList(outcome.scores);
  writeTexts(writer, outcome.truths);
  writer.floatList(outcome.alphas);
  writer.floatList(outcome.losses);
  writer.floatList(outcome.sizes);
  writer.floatList(outcome.levels);
  writer.floatList(outcome.fit);
  writer.floatList(outcome.details);
  if (ranking) {
    writeTexts(writer, ranking.names);
    writer.floatList(ranking.places);
  }
  writer.float(outcome.weight);
  writer.count(outcome.untallied);
  writer.float(outcome.draw);
  writer.float(outcome.sequence);
  writer.count(outcome.effectiveCount);
  writer.float(outcome.confidence);
  writer.count(outcome.epoch);
  writer.count(outcome.profile);
  if (handling !== 'undecided') writer.float(outcome.auditRate);
  if (idHandling !== 'undecided') writer.float(outcome.idAuditRate);
  writer.float(outcome.timeMs);
  writer.float(outcome.delayMs);
  if (borderline) writer.float(borderline);
  if (nearTie) writer.float(nearTie);
  if (auditWeight !== undefined) writer.float(auditWeight);
  if (members) writeTexts(writer, members);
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
  if (reader.version < FORMAT_VERSION) return readOldOutcome(reader);
  const flags = reader.count();
  const idHandling = (flags >> ID_HANDLING_SHIFT) & HANDLING;
  return {
    scoreKey: reader.sharedText() as string,
    model: reader.sharedText() as string,
    group: reader.sharedText(),
    width: reader.count() || undefined,
    scores: reader.floatList(),
    truths: reader.list(readText),
    alphas: readAlphas(reader),
    losses: reader.floatList(),
    sizes: reader.floatList(),
    levels: reader.floatList(),
    fit: reader.floatList(),
    details: reader.floatList(),
    ranking: flags & RANKED ? { names: reader.list(readText), places: reader.floatList() } : undefined,
    isGuessRight: (flags & GUESS_RIGHT) !== 0,
    isTiedForBest: (flags & TIED_FOR_BEST) !== 0,
    weight: reader.float(),
    untallied: reader.count(),
    draw: reader.float(),
    sequence: reader.float(),
    effectiveCount: reader.count(),
    confidence: reader.float(),
    epoch: reader.count(),
    profile: reader.count(),
    warming: (flags & WARMING) !== 0,
    handling: HANDLINGS[flags & HANDLING],
    auditRate: flags & HANDLING ? reader.float() : 0,
    idHandling: HANDLINGS[idHandling] as Outcome['idHandling'],
    idAuditRate: idHandling ? reader.float() : 0,
    timeMs: reader.float(),
    delayMs: reader.float(),
    borderline: flags & BORDERLINE ? reader.float() : undefined,
    nearTie: flags & NEAR_TIE ? reader.float() : undefined,
    auditWeight: flags & AUDITABLE ? reader.float() : undefined,
    members: flags & MEMBERS ? reader.list(readText) : undefined,
  };
}
