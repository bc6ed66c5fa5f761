import { Draw } from '../conformal/draw.js';
import { RecordError } from '../errors.js';
import { EventScorer } from './event-scorer.js';
import type { Label, Outcome, Ticket } from './events.js';
import { fingerprintOf } from './fingerprint.js';
import { type LabelMatch, matchLabel } from './match-label.js';
import type { Refusal } from './records.js';
import { releaseRow } from './row-pool.js';
import type { Settings } from './settings.js';
import type { Entry, Slot } from './store/entry.js';
import type { JoinStore } from './store/join-store.js';
import { countTicket, emptyTally, type Tally } from './tally.js';

export interface JoinerOutputs {
  outcome(outcome: Outcome): void;
  /** For a label that came early, and turns out to be unreadable against its prediction. */
  refusal(refusal: Refusal): void;
}

/** Pairs tickets with labels, in whichever order they come. The first label of an id counts, once per model. */
export class Joiner {
  /** Whatever began to wait more than a horizon before this has expired. */
  nowMs = 0;
  private tally = emptyTally();
  private readonly events: EventScorer;
  private readonly draw: Draw;

  constructor(
    private readonly settings: Settings,
    private readonly store: JoinStore,
    private readonly outputs: JoinerOutputs,
  ) {
    this.events = new EventScorer(settings);
    this.draw = new Draw(settings.seed, 'outcome');
  }

  /** Takes over the ticket's row. */
  addTicket(ticket: Ticket): void {
    const { counters } = this.tally;
    const traffic = countTicket(this.tally, ticket);
    const entry = this.entryFor(ticket.id);
    let slot = entry.slots;
    while (slot && slot.model !== ticket.model) slot = slot.next;
    if (slot) {
      if (fingerprintOf(ticket) === (slot.ticket ? fingerprintOf(slot.ticket) : slot.fingerprint)) {
        counters.repeatedPredictions++;
      } else {
        counters.conflicts++;
        traffic.conflicts++;
        // Nothing says which of the two events a label would belong to.
        if (slot.ticket) this.settle(entry, slot);
      }
      releaseRow(ticket.row);
      return;
    }

    const label = entry.waitingLabel ?? countedLabel(entry, ticket.timeMs);
    slot = { model: ticket.model, ticket, fingerprint: 0, next: entry.slots };
    entry.slots = slot;
    counters.waitingPredictions++;
    this.store.hold(entry, Math.max(ticket.timeMs, this.nowMs), ticket);
    if (!label) return;
    if (entry.waitingLabel) {
      counters.waitingLabels--;
      entry.waitingLabel = undefined;
      this.store.release(entry, label);
    }
    try {
      this.join(entry, label);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.outputs.refusal(refusalOf(label, error));
    }
  }

  /** Throws a RecordError, and keeps nothing, if the label cannot be read against its prediction. */
  addLabel(label: Label): void {
    const { counters } = this.tally;
    const entry = this.entryFor(label.id);
    if (entry.waitingLabel || entry.labelName !== undefined) {
      counters.repeatedLabels++;
    } else if (entry.slots) {
      this.join(entry, label);
    } else {
      counters.earlyLabels++;
      counters.waitingLabels++;
      entry.waitingLabel = label;
      this.store.hold(entry, Math.max(label.waitsFromMs ?? label.timeMs, this.nowMs), label);
    }
    counters.labels++;
  }

  countRefused(count: number): void {
    this.tally.counters.refused += count;
  }

  /** Counts and frees what has expired. Nothing expired is joined, whether or not this has been called. */
  sweep(): void {
    this.store.expire(this.nowMs - this.settings.horizonMs, (entry) => this.countExpired(entry));
  }

  takeTally(): Tally {
    const { tally } = this;
    this.tally = emptyTally();
    return tally;
  }

  private entryFor(id: string): Entry {
    const entry = this.store.get(id);
    if (entry.sinceMs > -Infinity && entry.sinceMs < this.nowMs - this.settings.horizonMs) {
      this.countExpired(entry);
      this.store.clear(entry);
    }
    return entry;
  }

  private countExpired(entry: Entry): void {
    const { counters } = this.tally;
    if (entry.waitingLabel) {
      counters.expiredLabels++;
      counters.waitingLabels--;
    }
    for (let slot = entry.slots; slot; slot = slot.next) {
      if (!slot.ticket) continue;
      counters.expiredPredictions++;
      counters.waitingPredictions--;
    }
  }

  /** One model that cannot read the label does not keep it from the others. */
  private join(entry: Entry, label: Label): void {
    let refusal: unknown;
    for (let slot = entry.slots; slot; slot = slot.next) {
      const { ticket } = slot;
      if (ticket) {
        let match: LabelMatch;
        try {
          match = matchLabel(label.name, ticket, this.settings.classList);
        } catch (error) {
          refusal = error;
          continue;
        }
        this.outputs.outcome(this.judge(ticket, label, match));
        this.settle(entry, slot);
      } else {
        this.store.changed(entry);
      }
      entry.labelName = label.name;
      entry.sampleRate = label.sampleRate;
    }
    if (refusal) throw refusal;
  }

  private settle(entry: Entry, slot: Slot): void {
    const ticket = slot.ticket as Ticket;
    slot.fingerprint = fingerprintOf(ticket);
    slot.ticket = undefined;
    this.tally.counters.waitingPredictions--;
    this.store.release(entry, ticket);
  }

  private judge(ticket: Ticket, label: Label, { column, className }: LabelMatch): Outcome {
    const { id, sets } = ticket;
    let misses = 0;
    for (let i = 0; i < sets.length; i++) if (!sets[i].includes(column)) misses |= 1 << i;
    return {
      model: ticket.model,
      group: ticket.group,
      className,
      score: this.events.score(id, ticket.row, column),
      weight: 1 / (label.sampleRate ?? ticket.sampleRate ?? 1),
      misses,
      setSize: sets[0].length,
      levels: this.levelsUsed(ticket, column),
      untallied: this.tally.models.get(ticket.model)?.predictions ?? 0,
      draw: this.draw.forId(id),
      sequence: ticket.sequence,
      effectiveCount: ticket.effectiveCount,
      doubtRatio: ticket.doubtRatio,
      sizeRatio: ticket.sizeRatio,
      warming: ticket.warming,
      timeMs: Math.max(ticket.timeMs, label.timeMs),
      delayMs: Math.max(0, label.timeMs - ticket.timeMs),
    };
  }

  private levelsUsed({ levels, levelsKey, sets }: Ticket, column: number): readonly number[] {
    if (levelsKey !== this.settings.levelsKey) return [];
    if (this.settings.by !== 'class') return levels;
    let end = 0;
    return sets.map((members) => {
      end += members.length;
      const place = members.indexOf(column);
      return place < 0 ? Number.NaN : levels[end - members.length + place];
    });
  }
}

/** The label that has already counted for another model of this id, if any. */
function countedLabel({ id, labelName, sampleRate }: Entry, timeMs: number): Label | undefined {
  return labelName === undefined ? undefined : { id, name: labelName, sampleRate, timeMs, origin: undefined };
}

export function refusalOf({ id, name, origin }: Label, error: RecordError): Refusal {
  return { reason: error.message, origin, record: { id, label: name } };
}
