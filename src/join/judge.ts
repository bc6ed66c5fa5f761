import { Draw } from '../conformal/draw.js';
import { RecordError } from '../errors.js';
import type { SideSums } from '../records/comparison.js';
import {
  type Correction,
  isWouldBeDecision,
  type KeptTicket,
  type Label,
  type Outcome,
  valuesOf,
} from '../records/events.js';
import { matchLabel } from '../records/match-label.js';
import { isKeptByRule, withAlwaysCovered } from '../records/profile.js';
import type { Settings } from '../records/settings.js';
import type { Pairs } from './joiner.js';

const NO_SIZES: readonly number[] = [];
/** Part of the tag by which a correction finds its score, so it must not change with the `seed` option. */
const OUTCOME_DRAW = new Draw('coverset', 'outcome');

export interface JudgeOutputs {
  outcome(outcome: Outcome): void;
  correction(correction: Correction): void;
}

/** Scores each label against its ticket, and judges the sets that were emitted for it. */
export class Judge implements Pairs {
  constructor(
    private readonly settings: Settings,
    private readonly outputs: JudgeOutputs,
  ) {}

  pair(ticket: KeptTicket, label: Label, untallied: number): void {
    this.outputs.outcome(this.outcomeOf(ticket, label, untallied));
  }

  amend(ticket: KeptTicket, earlier: Label, label: Label | undefined): boolean {
    const before = this.outcomeOf(ticket, earlier);
    const after = label && this.outcomeOf(ticket, label);
    if (after?.className === before.className && after.weight === before.weight) return false;
    this.outputs.correction({ before, after });
    return true;
  }

  sideOf(ticket: KeptTicket, label: Label): SideSums {
    const { model, misses, setSize, isTopClass } = this.outcomeOf(ticket, label);
    const decided = Number(isWouldBeDecision(ticket));
    return {
      model,
      covered: 1 - (misses & 1),
      setSizeSum: setSize,
      decided,
      wrongDecisions: isTopClass ? 0 : decided,
    };
  }

  /** Scores pairs again. One whose label today's classes cannot read is left out. */
  *outcomesOf(pairs: Iterable<[KeptTicket, Label]>): Generator<Outcome> {
    for (const [ticket, label] of pairs) {
      try {
        yield this.outcomeOf(ticket, label);
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
      }
    }
  }

  /** Throws a RecordError if the label cannot be read against the ticket. */
  outcomeOf(ticket: KeptTicket, label: Label, untallied = 0): Outcome {
    const { sets } = ticket;
    const { classList, scorer, scoreKey, setRule } = this.settings.forModel(ticket.model);
    const { column, className } = matchLabel(label.name as string, ticket, classList);
    const row = valuesOf(ticket.row);
    const isMostLikely = column >= 0 && row[column] === ticket.confidence;
    const place = sets[0].indexOf(column);
    let misses = Number(place < 0);
    for (let i = 1; i < sets.length; i++) if (!sets[i].includes(column)) misses |= 1 << i;
    return {
      model: ticket.model,
      group: ticket.group,
      width: ticket.classes ? undefined : row.length,
      className,
      isTopClass: isMostLikely && !ticket.isTied,
      score: scorer.scoreTicket(ticket, row, column, place),
      scoreKey,
      weight: 1 / (label.sampleRate ?? ticket.sampleRate ?? 1),
      alphas: ticket.recipe.alphas,
      misses,
      setSize: sets[0].length,
      laterSizes: sets.length > 1 ? sets.slice(1).map(({ length }) => length) : NO_SIZES,
      levels: levelsUsed(ticket, column),
      untallied,
      draw: OUTCOME_DRAW.forId(ticket.idHash),
      sequence: ticket.sequence,
      effectiveCount: ticket.effectiveCount,
      doubtRatio: ticket.doubtRatio,
      sizeRatio: ticket.sizeRatio,
      confidence: ticket.confidence,
      epoch: ticket.epoch,
      profile: withAlwaysCovered(ticket.profile, isKeptByRule(setRule, ticket, isMostLikely, place >= 0)),
      warming: ticket.warming,
      handling: ticket.handling,
      auditRate: ticket.auditRate,
      timeMs: Math.max(ticket.timeMs, label.timeMs),
      delayMs: Math.max(0, label.timeMs - ticket.timeMs),
    };
  }
}

function levelsUsed({ levels, recipe, sets }: KeptTicket, column: number): readonly number[] {
  if (!recipe.isPerClass) return levels;
  let end = 0;
  return sets.map((members) => {
    end += members.length;
    const place = members.indexOf(column);
    return place < 0 ? Number.NaN : levels[end - members.length + place];
  });
}
