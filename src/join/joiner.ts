import type { KeptTicket, TicketBody } from '../codec/tickets.js';
import { RecordError } from '../errors.js';
import {
  type IdHandling,
  isRetraction,
  isSameTruth,
  type Label,
  type Ticket,
  type TicketHead,
  UNDECIDED_ID,
  withHandling,
} from '../records/events.js';
import type { Refusal } from '../records/records.js';
import { addCause } from '../records/refusal-causes.js';
import { countRepeat, countTicket, emptyTally, type Tally, trafficOf } from '../records/tally.js';
import { compareModels } from './compare-models.js';
import type { Pairs } from './pairs.js';
import {
  type Entry,
  hasWaitingLabel,
  isWaitingSlot,
  newSlot,
  type Slot,
  waitingPredictionsIn,
} from './store/entry.js';
import type { JoinStore } from './store/join-store.js';
import { Sweeper } from './store/sweeper.js';

/**
 * Pairs tickets with labels, in whichever order they come. The latest label of an id counts, once for each model that
 * predicted it. Of two labels that were made at the same time, the later to arrive is the latest.
 */
export class Joiner {
  /** Whatever began to wait more than a horizon before this has expired. */
  nowMs = 0;
  private tally = emptyTally();
  private readonly sweeper: Sweeper;

  /** `refuse` hears of a label that came early, and turns out to be unreadable against its prediction. */
  constructor(
    private readonly horizonMs: number,
    private readonly store: JoinStore,
    private readonly pairs: Pairs,
    private readonly refuse: (refusal: Refusal) => void,
  ) {
    this.sweeper = new Sweeper(store, horizonMs, (predictions, labels) =>
      this.countExpired(predictions, labels),
    );
  }

  addTicket(ticket: Ticket<TicketBody>): void {
    this.countTicket(ticket);
    this.addCountedTicket(ticket);
  }

  /** Counts it as traffic, without letting a label meet it yet. */
  countTicket(ticket: TicketHead): void {
    countTicket(this.tally, ticket);
  }

  addCountedTicket(ticket: Ticket<TicketBody>): void {
    const { page, extent } = this.store.append(ticket);
    this.addPagedTicket(ticket.idHash, page, extent, ticket.timeMs);
  }

  /** For a counted ticket that lies in a page, which says that it waits from `sinceMs`. Most are not even read. */
  addPagedTicket(hash: number, page: number, extent: number, sinceMs: number): void {
    const { counters } = this.tally;
    if (sinceMs >= this.nowMs && this.store.listIfNew(hash, page, extent)) {
      counters.waitingPredictions++;
      return;
    }
    const address = { page, extent };
    const ticket = this.store.ticketAt(address);
    const entry = this.entryFor(ticket.id, hash);
    entry.replaces.push(address);
    this.store.changed();
    let slot = entry.slots;
    while (slot && slot.model !== ticket.model) slot = slot.next;
    if (slot) {
      this.addRepeat(ticket, slot);
      return;
    }
    if (hasWaitingLabel(entry)) counters.waitingLabels--;
    entry.slots = newSlot(ticket, address, entry.slots);
    entry.handling = withHandling(entry.handling, ticket);
    entry.sinceMs = Math.max(entry.sinceMs, sinceMs, this.nowMs);
    counters.waitingPredictions++;
    if (entry.label) this.joinEarlierLabel(entry, entry.slots, entry.label);
  }

  /** Takes a label or a retraction. Throws a RecordError if it cannot be read against a prediction of its id. */
  addLabel(label: Label): void {
    const { counters } = this.tally;
    const entry = this.entryFor(label.id, label.idHash);
    const earlier = entry.label;
    const earlierAtMs = earlier?.madeAtMs ?? -Infinity;
    label.madeAtMs ??= Math.max(label.timeMs, earlierAtMs);
    // The chance of being labelled belongs to the event, so a correction need not state it again.
    label.sampleRate ??= earlier?.sampleRate;
    // A sender's clock may run ahead of ours, so only another stated time is held to all of the earlier one.
    const isLatest =
      label.madeAtMs >= Math.min(earlierAtMs, label.isDated ? Infinity : (earlier?.timeMs ?? 0));
    const isNews = isLatest && (entry.slots ? this.join(entry, label) : this.keepEarly(entry, label));
    if (!isRetraction(label)) counters.labels++;
    if (!isNews) counters.repeatedLabels++;
    else if (isRetraction(label)) counters.retractedLabels++;
    else if (earlier && !isRetraction(earlier)) counters.correctedLabels++;
  }

  countRefused(reason: string, count = 1): void {
    addCause(this.tally.refusals, reason, count);
    this.tally.counters.refused += count;
  }

  countDeletions(count: number): void {
    this.tally.counters.skippedDeletions += count;
  }

  /** Counts and frees what has expired. Nothing expired is joined, whether or not this has been called. */
  sweep(): void {
    this.sweeper.sweep(this.nowMs);
  }

  takeTally(): Tally {
    const { tally } = this;
    this.tally = emptyTally();
    return tally;
  }

  /**
   * The pairs that count and have not expired, the last to change first. A ticket is valid until the next pair.
   * Add nothing while it is being read.
   */
  *pairsNewestFirst(): Generator<[KeptTicket, Label, IdHandling]> {
    for (const entry of this.store.newestFirst()) {
      if (this.hasExpired(entry)) continue;
      for (let slot = entry.slots; slot; slot = slot.next) {
        if (slot.address && slot.label) yield [this.store.ticketAt(slot.address), slot.label, slot.handling];
      }
    }
  }

  private addRepeat(ticket: KeptTicket, slot: Slot): void {
    const { counters } = this.tally;
    if (ticket.fingerprint === slot.fingerprint) {
      counters.repeatedPredictions++;
      countRepeat(this.tally, ticket);
      return;
    }
    counters.conflicts++;
    trafficOf(this.tally, ticket.model).conflicts++;
    // Nothing says which of the two events a later label would belong to, so the ticket is given up.
    if (isWaitingSlot(slot)) counters.waitingPredictions--;
    slot.address = slot.ticket = slot.label = undefined;
  }

  /** The label has been waiting, or already counts for another model of this id. */
  private joinEarlierLabel(entry: Entry, slot: Slot, label: Label): void {
    try {
      this.joinSlot(entry, slot, label);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      if (!slot.next) entry.label = undefined;
      this.refuse(refusalOf(label, error));
    }
  }

  /** Keeps a label that has no prediction yet. False if it only repeats the one before. */
  private keepEarly(entry: Entry, label: Label): boolean {
    const { counters } = this.tally;
    const isNews = !entry.label || !isSameTruth(entry.label.truth, label.truth);
    const moreWaiting = Number(!isRetraction(label)) - Number(hasWaitingLabel(entry));
    counters.waitingLabels += moreWaiting;
    if (moreWaiting > 0) counters.earlyLabels++;
    this.keep(entry, label, isNews, label.waitsFromMs ?? label.timeMs);
    return isNews;
  }

  /** False if the label changes nothing. One model that cannot read it does not keep it from the others. */
  private join(entry: Entry, label: Label): boolean {
    let refusal: unknown;
    let isTaken = false;
    let isNews = !entry.label;
    for (let slot = entry.slots; slot; slot = slot.next) {
      try {
        if (this.joinSlot(entry, slot, label)) isNews = true;
        isTaken = true;
      } catch (error) {
        refusal = error;
      }
    }
    if (isTaken) this.keep(entry, label, isNews, label.timeMs);
    if (refusal) throw refusal;
    return isNews;
  }

  /** False if the label changes nothing for this model. */
  private joinSlot(entry: Entry, slot: Slot, latest: Label): boolean {
    const { label: earlier } = slot;
    const label = isRetraction(latest) ? undefined : latest;
    const ticket = (earlier || label) && this.store.ticketOf(slot);
    if (!ticket) return false;
    if (!earlier) slot.handling = entry.handling;
    let isNews = true;
    if (earlier) isNews = this.pairs.amend(ticket, earlier, label, slot.handling);
    else
      this.pairs.pair(ticket, latest, slot.handling, this.tally.models.get(ticket.model)?.predictions ?? 0);
    // A prediction whose label is withdrawn waits again.
    this.tally.counters.waitingPredictions += Number(!label) - Number(!earlier);
    if (isNews && entry.slots?.next)
      compareModels(this.tally.comparisons, this.pairs, this.store, entry, slot, label);
    slot.label = label;
    return isNews;
  }

  /**
   * A new label restarts the horizon, so that it can still be corrected. A repeated one does not, or a daily export of
   * all labels would keep every id for ever.
   */
  private keep(entry: Entry, label: Label, isNews: boolean, sinceMs: number): void {
    entry.label = label;
    if (isNews) entry.sinceMs = Math.max(entry.sinceMs, sinceMs, this.nowMs);
    this.store.changed();
  }

  private entryFor(id: string, idHash: number): Entry {
    const entry = this.store.get(id, idHash);
    if (this.hasExpired(entry)) {
      this.countExpired(waitingPredictionsIn(entry), Number(hasWaitingLabel(entry)));
      entry.slots = entry.label = undefined;
      entry.handling = UNDECIDED_ID;
      this.store.changed();
    }
    return entry;
  }

  private hasExpired({ sinceMs, slots, label }: Entry): boolean {
    const isEmpty = !slots && !label;
    return !isEmpty && sinceMs < this.nowMs - this.horizonMs;
  }

  private countExpired(predictions: number, labels: number): void {
    const { counters } = this.tally;
    counters.expiredPredictions += predictions;
    counters.waitingPredictions -= predictions;
    counters.expiredLabels += labels;
    counters.waitingLabels -= labels;
  }
}

export function refusalOf({ id, truth, origin }: Label, error: RecordError): Refusal {
  return { reason: error.message, origin, record: { id, label: truth } };
}
