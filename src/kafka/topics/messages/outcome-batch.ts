import type { WarmStartPart } from '../../../calibrate/calibration-files.js';
import type { Arena } from '../../../codec/arena.js';
import { ByteReader, type ByteWriter } from '../../../codec/bytes.js';
import { isKind, unseal, versionOf } from '../../../codec/envelope.js';
import { readOutcome, writeOutcome } from '../../../codec/events.js';
import { sealData, unsealData } from '../../../codec/plain-data.js';
import { StateError } from '../../../errors.js';
import type { Correction, Outcome } from '../../../records/events.js';
import type { Tally } from '../../../records/tally.js';
import { halveTally } from '../../../records/tally.js';
import type { Beat } from '../../stages/calibrate/roster.js';
import { Packer } from './packer.js';
import { PART_BYTES } from './parts.js';

const OUTCOME = 0;
const CORRECTION = 1;
const RETRACTION = 2;
const RESCORED = 3;

/** Follows the outcomes of each join transaction. */
export interface JoinReport {
  partition: number;
  /** The join topic's partition has been joined up to here. */
  joinOffset: number;
  tally: Tally;
  /** 0 until every predict task has been heard from. */
  watermarkMs: number;
  /** The offset of the new settings for which the partition has now sent all of its labelled rows. */
  rescoredFor?: number;
}

/** What an instance or a command tells all instances. */
export interface Command {
  beat?: Beat;
  /** New settings, as `Settings.text`. With a beat, they count only if the roster has chosen them. */
  options?: string;
  /** The model whose calibration is to be forgotten. */
  reset?: string;
}

export class OutcomeBatch extends Packer {
  constructor(arena?: Arena) {
    super('outcome batch', arena);
  }

  outcome(outcome: Outcome): void {
    writeOutcome(this.tagged(OUTCOME), outcome);
  }

  /** An event that has counted already, scored again for settings that are about to change. */
  rescored(outcome: Outcome): void {
    writeOutcome(this.tagged(RESCORED), outcome);
  }

  correction({ before, after }: Correction): void {
    const writer = this.tagged(after ? CORRECTION : RETRACTION);
    writeOutcome(writer, before);
    if (after) writeOutcome(writer, after);
  }

  private tagged(tag: number): ByteWriter {
    const writer = this.item();
    writer.count(tag);
    return writer;
  }
}

/** A tally grows with the round, so a large one goes as several reports. Only the last moves anything else on. */
export function sealJoinReports(report: JoinReport): Buffer[] {
  const sealed = sealData('join report', report);
  const halves = sealed.length > PART_BYTES && halveTally(report.tally);
  if (!halves) return [sealed];
  return [
    ...sealJoinReports({ ...report, tally: halves[0], watermarkMs: 0, rescoredFor: undefined }),
    ...sealJoinReports({ ...report, tally: halves[1] }),
  ];
}

export const sealWarmStart = (part: WarmStartPart): Buffer => sealData('warm start', part);

export const sealCommand = (command: Command): Buffer => sealData('command', command);

export interface OutcomeItems {
  rescored(outcome: Outcome): void;
  command(command: Command): void;
  outcome(outcome: Outcome): void;
  correction(correction: Correction): void;
  report(report: JoinReport): void;
  warmStart(part: WarmStartPart): void;
}

/** Reads any message of the outcome topic. */
export function readOutcomeMessage(message: Buffer | null, items: OutcomeItems): void {
  if (isKind('join report', message)) {
    items.report(unsealData('join report', message));
  } else if (isKind('warm start', message)) {
    items.warmStart(unsealData('warm start', message));
  } else if (isKind('command', message)) {
    items.command(unsealData('command', message));
  } else {
    const reader = new ByteReader(unseal('outcome batch', message), versionOf(message as Buffer));
    while (!reader.done) {
      const kind = reader.count();
      if (kind > RESCORED) throw new StateError(`an outcome batch holds an item of unknown kind ${kind}`);
      const first = readOutcome(reader);
      if (kind === OUTCOME) items.outcome(first);
      else if (kind === RESCORED) items.rescored(first);
      else items.correction({ before: first, after: kind === CORRECTION ? readOutcome(reader) : undefined });
    }
  }
}
