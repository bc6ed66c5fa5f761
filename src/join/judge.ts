import type { KeptTicket } from '../codec/tickets.js';
import { Draw } from '../conformal/draw.js';
import { RecordError } from '../errors.js';
import {
  type AnyTruth,
  type Correction,
  type IdHandling,
  isSameTruth,
  type Label,
  type Outcome,
  UNDECIDED_ID,
  withHandling,
} from '../records/events.js';
import { withAlwaysCovered } from '../records/profile.js';
import { quote } from '../records/read-fields.js';
import type { Settings } from '../records/settings.js';
import { Tasks } from '../tasks/index.js';
import type { Pairs } from './pairs.js';

/** Part of the tag by which a correction finds its score, so it must not change with the `seed` option. */
const OUTCOME_DRAW = new Draw('coverset', 'outcome');

export interface JudgeOutputs {
  outcome(outcome: Outcome): void;
  correction(correction: Correction): void;
}

/** Scores each label against its ticket, and judges the answers that were emitted for it. */
export class Judge implements Pairs {
  private readonly tasks: Tasks;

  constructor(
    private readonly settings: Settings,
    private readonly outputs: JudgeOutputs,
  ) {
    this.tasks = new Tasks(settings);
  }

  pair(ticket: KeptTicket, label: Label, id: IdHandling, untallied: number): void {
    const outcome = this.outcomeOf(ticket, label, id, untallied);
    if (outcome) this.outputs.outcome(outcome);
  }

  amend(ticket: KeptTicket, earlier: Label, label: Label | undefined, id: IdHandling): boolean {
    const before = this.outcomeOf(ticket, earlier, id);
    const after = label && this.outcomeOf(ticket, label, id);
    if (before && after && isAlike(before, after)) return false;
    if (before) this.outputs.correction({ before, after });
    else if (after) this.outputs.outcome(after);
    return true;
  }

  /** Scores pairs again. One whose label today's settings cannot read is left out. */
  *outcomesOf(pairs: Iterable<[KeptTicket, Label, IdHandling]>): Generator<Outcome> {
    for (const [ticket, label, id] of pairs) {
      try {
        const outcome = this.outcomeOf(ticket, label, id);
        if (outcome) yield outcome;
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
      }
    }
  }

  /** Undefined if the label means that there is none. Throws a RecordError if it cannot be read against the ticket. */
  outcomeOf(
    ticket: KeptTicket,
    label: Label,
    id = withHandling(UNDECIDED_ID, ticket),
    untallied = 0,
  ): Outcome | undefined {
    const { model, recipe } = ticket;
    const { task, scoreKey } = this.settings.forModel(model);
    if (recipe.task !== task)
      throw new RecordError(
        `its prediction is of --task ${recipe.task}, but model ${quote(model)} is now ${task}`,
      );
    // A label that came early may have been read before a change of task.
    const truth =
      typeof label.truth === 'number' && task !== 'regression' ? String(label.truth) : label.truth;
    const judgement = this.tasks.of(model).judge(ticket, truth as AnyTruth);
    if (!judgement) return undefined;
    return {
      scoreKey,
      model,
      group: ticket.group,
      width: ticket.width,
      scores: judgement.scores,
      truths: judgement.truths,
      alphas: recipe.alphas,
      losses: judgement.losses,
      sizes: judgement.sizes,
      levels: judgement.levels,
      fit: judgement.fit,
      details: judgement.details,
      ranking: judgement.ranking,
      members: judgement.members,
      isGuessRight: judgement.isGuessRight,
      isTiedForBest: judgement.isTiedForBest === true,
      weight: 1 / (label.sampleRate ?? ticket.sampleRate ?? 1),
      untallied,
      draw: OUTCOME_DRAW.forId(ticket.idHash),
      sequence: ticket.sequence,
      effectiveCount: ticket.effectiveCount,
      confidence: ticket.confidence,
      epoch: ticket.epoch,
      profile: withAlwaysCovered(ticket.profile, judgement.isAlwaysCovered),
      warming: ticket.warming,
      handling: ticket.handling,
      auditRate: ticket.auditRate,
      idHandling: id.idHandling,
      idAuditRate: id.idAuditRate,
      timeMs: Math.max(ticket.timeMs, label.timeMs),
      delayMs: Math.max(0, label.timeMs - ticket.timeMs),
      borderline: judgement.borderline,
      nearTie: judgement.nearTie,
      auditWeight: ticket.auditWeight,
    };
  }
}

/** Whether two labels of one ticket mean the same, however they were spelt. */
function isAlike(first: Outcome, second: Outcome): boolean {
  return (
    first.weight === second.weight &&
    isSameTruth(first.truths, second.truths) &&
    first.scores.length === second.scores.length &&
    first.scores.every((score, at) => score === second.scores[at]) &&
    first.details.every((detail, at) => Object.is(detail, second.details[at]))
  );
}
