import type { TicketBody } from '../codec/tickets.js';
import { JoinDelay } from '../join/join-delay.js';
import { Joiner } from '../join/joiner.js';
import type { Pairs } from '../join/pairs.js';
import { JoinStore, type StorePosition } from '../join/store/join-store.js';
import type { Page } from '../join/store/page.js';
import { PAGE_BYTES } from '../join/store/page-log.js';
import type { AnyTruth, Ticket } from '../records/events.js';
import { readTimeMs } from '../records/read-fields.js';
import { dateLabel, readLabel, type UncheckedRecord } from '../records/record-reader.js';
import type { Origin, Refusal } from '../records/records.js';
import type { Tally } from '../records/tally.js';
import { SpillingPageStore } from '../storage/spilling-page-store.js';
import { RecordClock } from './record-clock.js';

/** Ticks go by count, so that the same records always give the same alerts. */
const RECORDS_PER_TICK = 128;
/** A slow stream ticks by the clock as well. */
const LONGEST_TICK_MS = 60_000;
const DEFAULT_MEMORY_BYTES = 64 * 1024 * 1024;

export interface Tuning {
  /** Pages past half of this go to temporary files. */
  memoryBytes?: number;
  /** Makes every label take effect this many predictions later. */
  labelDelay?: number;
}

export interface JoinOwner {
  pairs: Pairs;
  /** Hears of a label that turns out to be unreadable after it was taken. */
  refuse(refusal: Refusal): void;
  /** Takes the counts since the last tick, and the time that has been reached. */
  tick?(tally: Tally, nowMs: number): void;
}

/** The join within one process: a Joiner with its store and its clock. */
export class LocalJoin {
  readonly joiner: Joiner;
  readonly store: JoinStore;
  readonly clock: RecordClock;
  recordsSinceTick = 0;
  tickedAtMs = 0;
  private readonly pageStore: SpillingPageStore;
  private readonly delay: JoinDelay | undefined;

  constructor(
    horizonMs: number,
    private readonly owner: JoinOwner,
    { memoryBytes = DEFAULT_MEMORY_BYTES, labelDelay = 0 }: Tuning = {},
  ) {
    this.clock = new RecordClock(horizonMs);
    this.pageStore = new SpillingPageStore(memoryBytes / 2);
    this.store = new JoinStore(this.pageStore, Math.min(PAGE_BYTES, memoryBytes / 4));
    this.joiner = new Joiner(horizonMs, this.store, owner.pairs, owner.refuse);
    if (labelDelay > 0) this.delay = new JoinDelay(labelDelay, this.joiner, owner.refuse);
  }

  /** Moves time to a prediction, and returns the time for its ticket. Throws a RecordError. */
  timeOf(record: UncheckedRecord, wallMs: number): number {
    return this.advance(datedMsOf(record, wallMs), true, wallMs);
  }

  /** `onCounted` is called before the labels that a delay lets through, as those follow the prediction in a stream. */
  addTicket(ticket: Ticket<TicketBody>, onCounted?: () => void): void {
    this.joiner.countTicket(ticket);
    if (!this.delay) this.joiner.addCountedTicket(ticket);
    onCounted?.();
    this.delay?.addCountedTicket(ticket);
  }

  /** Takes the record's label or retraction. Throws a RecordError. */
  addLabel(
    record: UncheckedRecord,
    wallMs: number,
    origin?: Origin,
    readTruth?: (label: unknown) => AnyTruth,
  ): void {
    const datedMs = datedMsOf(record, wallMs);
    const label = readLabel(record, this.advance(datedMs, false, wallMs), origin, readTruth);
    label.madeAtMs = undefined;
    // Nothing says where in an old stream an undated label belongs.
    if (datedMs === undefined) label.waitsFromMs = wallMs;
    (this.delay ?? this.joiner).addLabel(dateLabel(label, record, wallMs));
  }

  /** A stream of nothing but refusals must tick too. */
  skipRecord(): void {
    if (++this.recordsSinceTick >= RECORDS_PER_TICK) this.tick();
  }

  /** The counts since they were last taken, with all that has expired by now. */
  takeTally(): Tally {
    this.joiner.nowMs = this.clock.state.nowMs;
    this.joiner.sweep();
    return this.joiner.takeTally();
  }

  /** At the end of the input. */
  flush(): void {
    this.delay?.flush();
    this.tick();
  }

  /** On a new one. */
  restore(position: StorePosition, pages: Iterable<Page>): void {
    this.store.restore(position);
    for (const page of pages) {
      this.pageStore.write([page], position.firstPage);
      this.store.recover(page);
    }
  }

  close(): Promise<void> {
    return this.pageStore.close();
  }

  private tick(): void {
    const { nowMs } = this.clock.state;
    this.recordsSinceTick = 0;
    this.tickedAtMs = Math.max(this.tickedAtMs, nowMs);
    const tally = this.takeTally();
    this.owner.tick?.(tally, nowMs);
  }

  /** Moves time to the record, and does the chores that are due. Returns the record's time. */
  private advance(datedMs: number | undefined, isPrediction: boolean, wallMs: number): number {
    const timeMs = this.clock.advance(datedMs, isPrediction, wallMs);
    const { nowMs } = this.clock.state;
    const isDue = ++this.recordsSinceTick >= RECORDS_PER_TICK || nowMs - this.tickedAtMs > LONGEST_TICK_MS;
    if (isDue && !this.clock.isPaused) this.tick();
    // A record's own time decides for its own id. Under a delay, the Joiner is busy with other ids.
    this.joiner.nowMs = this.delay ? nowMs : Math.max(nowMs, datedMs ?? nowMs);
    if (this.store.log.unwritten.length > 0) this.store.log.persist();
    return timeMs;
  }
}

/** The time that a record states. One from the future is not believed. */
function datedMsOf({ time }: UncheckedRecord, wallMs: number): number | undefined {
  const timeMs = readTimeMs(time);
  return timeMs !== undefined && timeMs <= wallMs ? timeMs : undefined;
}
