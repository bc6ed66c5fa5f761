import {
  defer,
  finalize,
  from,
  map,
  merge,
  mergeAll,
  type ObservableInput,
  type OperatorFunction,
} from 'rxjs';
import { type KeptTicket, keepTicket, type TicketBody } from '../codec/tickets.js';
import { DEFAULT_MEMORY_BYTES } from '../embedded/embedded-pipeline.js';
import { datedMsOf, RecordClock, readDatedLabel } from '../embedded/record-clock.js';
import { Joiner } from '../join/joiner.js';
import { JoinStore } from '../join/store/join-store.js';
import { PagedEntries } from '../join/store/paged-entries.js';
import type { Label, Ticket } from '../records/events.js';
import { checkIsRecord, hasLabel, type UncheckedRecord } from '../records/record-reader.js';
import type { LabelRecord, RetractionRecord } from '../records/records.js';
import { SpillingPageStore } from '../storage/spilling-page-store.js';
import { Refusals, type StepOptions } from './step-options.js';

export type Labels = ObservableInput<LabelRecord | RetractionRecord>;

const RECORDS_PER_SWEEP = 128;

/** What an operator makes of its source and of each pair. Its methods may throw a RecordError. */
export interface JoinStep<Input, Output> {
  /** Gives the join what it should keep of an item of the source. */
  take(item: Input, join: Join<Output>): void;
  /** A first label has no `earlier` one, and a retraction no `label`. The row is valid only during the call. */
  paired: (ticket: KeptTicket, earlier: Label | undefined, label: Label | undefined) => Output;
}

/** The Joiner of one subscription, with its clock and its store. */
export class Join<Output> {
  private readonly pageStore = new SpillingPageStore(DEFAULT_MEMORY_BYTES / 2);
  private readonly store = new JoinStore(new PagedEntries(this.pageStore));
  private readonly clock: RecordClock;
  private readonly joiner: Joiner;
  private outputs: Output[] = [];
  private records = 0;

  constructor(
    horizonMs: number,
    step: Pick<JoinStep<never, Output>, 'paired'>,
    private readonly refusals: Refusals,
  ) {
    const pair = (ticket: KeptTicket, label: Label): void =>
      void this.outputs.push(step.paired(ticket, undefined, label));
    const amend = (ticket: KeptTicket, earlier: Label, label: Label | undefined): boolean => {
      if (label?.truth === earlier.truth && label?.sampleRate === earlier.sampleRate) return false;
      this.outputs.push(step.paired(ticket, earlier, label));
      return true;
    };
    this.clock = new RecordClock(horizonMs);
    this.joiner = new Joiner(horizonMs, this.store, { pair, amend }, (refusal) => refusals.report(refusal));
  }

  addPrediction(record: UncheckedRecord, read: (timeMs: number) => Ticket<TicketBody>): void {
    const wallMs = Date.now();
    this.joiner.addTicket(keepTicket(read(this.advance(datedMsOf(record, wallMs), true, wallMs))));
  }

  /** Ignores a record that has no label. */
  addLabel(record: unknown): void {
    checkIsRecord(record);
    if (!hasLabel(record)) return;
    const wallMs = Date.now();
    const datedMs = datedMsOf(record, wallMs);
    this.joiner.addLabel(readDatedLabel(record, datedMs, this.advance(datedMs, false, wallMs), wallMs));
  }

  /** They are handed over once the Joiner is done with the record, so that a subscriber may send another. */
  outputsOf<Item>(item: Item, add: (item: Item) => void): Output[] {
    this.refusals.attempt(add, item);
    const { outputs } = this;
    this.outputs = [];
    return outputs;
  }

  close(): void {
    void this.pageStore.close();
  }

  private advance(datedMs: number | undefined, isPrediction: boolean, wallMs: number): number {
    const { joiner, clock } = this;
    const timeMs = clock.advance(datedMs, isPrediction, wallMs);
    const { nowMs } = clock.state;
    if (++this.records % RECORDS_PER_SWEEP === 0) {
      joiner.nowMs = nowMs;
      joiner.sweep();
      joiner.takeTally();
    }
    // A record's own time decides for its own id.
    joiner.nowMs = Math.max(nowMs, datedMs ?? nowMs);
    this.store.tidy(DEFAULT_MEMORY_BYTES);
    return timeMs;
  }
}

/** What `joinLabels` and `liveCoverage` share. It subscribes to the labels first, and completes when both have. */
export function joinById<Input, Output>(
  labels: Labels,
  horizonMs: number,
  options: StepOptions,
  newStep: () => JoinStep<Input, Output>,
): OperatorFunction<Input, Output> {
  return (source$) =>
    defer(() => {
      const step = newStep();
      const join = new Join(horizonMs, step, new Refusals(options));
      const addLabel = (record: unknown): void => join.addLabel(record);
      const addItem = (item: Input): void => step.take(item, join);
      return merge(
        from(labels).pipe(map((record) => join.outputsOf(record, addLabel))),
        source$.pipe(map((item) => join.outputsOf(item, addItem))),
      ).pipe(
        mergeAll(),
        finalize(() => join.close()),
      );
    });
}
