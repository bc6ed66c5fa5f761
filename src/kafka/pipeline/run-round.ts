import { defer, EMPTY, lastValueFrom, mergeMap, Observable, takeUntil, tap, throwError, timer } from 'rxjs';
import { messageOf, reasonOf } from '../../errors.js';
import { toMilliseconds } from '../../parse-options.js';
import { withPassed } from '../../records/passed-fields.js';
import { checkIsRecord, hasLabel, hasPrediction, type UncheckedRecord } from '../../records/record-reader.js';
import type { AnyRecord } from '../../records/records.js';
import type { Answer } from '../../tasks/task.js';
import { type Arrival, Arrivals } from './arrivals.js';
import type { AnyPipeline, DeadLetterFunction } from './pipeline.js';

/**
 * Where a round's records come from and go to. `message` is a message's place in the round, and is undefined for a record
 * that an operator has made up. The first three methods throw a RecordError to refuse one.
 */
export interface RoundHost<Label> {
  readonly messageCount: number;
  /** Is called again for each further subscription. */
  read(message: number, isFirst: boolean): AnyRecord[];
  predict(record: UncheckedRecord, message: number | undefined): Answer;
  readLabel(record: UncheckedRecord, message: number | undefined): Label;
  /** In the order of the input, so that a correction follows its label whatever the operators did. */
  takeLabel(label: Label): void;
  /** Takes what the pipeline emits. Anything that it throws fails the round. */
  write(emitted: unknown, arrivals: Arrivals): void;
  /** Once for each message, however many of its rows were refused. */
  refuse(message: number | undefined, reasons: string[]): void;
}

export interface RoundOptions {
  pipeline: AnyPipeline;
  passFields: readonly string[];
  roundTimeout: string;
  /** Fails a round that is still running. */
  givesUp$?: Observable<unknown>;
}

/** Runs a user's pipeline on one round. It resolves when the pipeline completes, and rejects if it does not. */
export async function runRound<Label>(
  host: RoundHost<Label>,
  { pipeline, passFields, roundTimeout, givesUp$ = EMPTY }: RoundOptions,
): Promise<void> {
  const arrivals = new Arrivals();
  const sets = new SetsMade();
  const labelsOutOfTurn: { label: Label; index: number }[] = [];
  let nextLabelRank = 0;
  let isOver = false;
  let ownFailure: unknown;

  /** A failure that is not the record's must fail the round, even if the pipeline catches it. */
  function refuse(what: number | Arrival, error: unknown): void {
    try {
      arrivals.refuse(what, reasonOf(error));
    } catch (failure) {
      ownFailure ??= failure;
      throw failure;
    }
  }

  function read(message: number): AnyRecord[] {
    let records: AnyRecord[] = [];
    try {
      records = host.read(message, !arrivals.isRead(message));
    } catch (error) {
      refuse(message, error);
    }
    arrivals.mark(records, message);
    return records;
  }

  // Each record is decoded as it is emitted, so that most are garbage before a collection has to move them.
  const records$ = new Observable<AnyRecord>((subscriber) => {
    for (let message = 0; message < host.messageCount && !subscriber.closed; message++)
      for (const record of read(message)) subscriber.next(record);
    subscriber.complete();
  });

  function takeLabel(label: Label, { labelRank, index }: Arrival): void {
    if (labelRank === nextLabelRank && labelsOutOfTurn.length === 0) {
      nextLabelRank++;
      host.takeLabel(label);
    } else labelsOutOfTurn.push({ label, index });
  }

  function answer(record: unknown, arrival: Arrival): Answer | undefined {
    let set: Answer | undefined;
    try {
      checkIsRecord(record);
      const { id, model, label } = record;
      if (hasPrediction(record)) {
        set = arrival.find(id, model, false) as Answer | undefined;
        if (!set) {
          set = sets.add(host.predict(withPassed(record, passFields), arrival.message));
          arrival.keep(id, model, set);
        }
      }
      if (hasLabel(record) && !arrival.find(id, label, true)) {
        takeLabel(host.readLabel(record, arrival.message), arrival);
        arrival.keep(id, label, true);
      }
    } catch (error) {
      if (sets.has(record as object))
        throw new Error('toSets was given a set. Pipe each record through it once');
      refuse(arrival, error);
    }
    return set;
  }

  function checkIsRunning(): void {
    if (isOver) throw new Error('This round is over. A pipeline must not complete before its work is done.');
  }

  const toSets = (source$: Observable<AnyRecord>): Observable<Answer> =>
    new Observable((subscriber) => {
      const turns = new Map<string, number>();
      return source$.subscribe({
        next(record): void {
          // A synchronous source goes on after `take` has had enough.
          if (subscriber.closed) return;
          try {
            checkIsRunning();
            const set = answer(record, arrivals.of(record, turns));
            if (set) subscriber.next(set);
          } catch (error) {
            subscriber.error(error);
          }
        },
        error: (error) => subscriber.error(error),
        complete: () => subscriber.complete(),
      });
    });

  const deadLetter: DeadLetterFunction = (record, reason) => {
    checkIsRunning();
    arrivals.refuse(arrivals.of(record), messageOf(reason));
    return EMPTY;
  };

  const failAfter = (signal$: Observable<unknown>, message: string): Observable<never> =>
    signal$.pipe(mergeMap(() => throwError(() => new Error(message))));
  const timeout = `it did not complete within ${roundTimeout}. Every Observable in it must complete, or roundTimeout must be longer`;
  const round$ = defer(() => pipeline(records$, toSets, deadLetter)).pipe(
    // A set that comes out as it is has been written already.
    tap((emitted) => sets.has(emitted) || host.write(emitted, arrivals)),
    takeUntil(failAfter(timer(toMilliseconds(roundTimeout)), timeout)),
    takeUntil(failAfter(givesUp$, 'the service stopped first')),
  );
  try {
    await lastValueFrom(round$, { defaultValue: undefined });
  } finally {
    isOver = true;
  }
  if (ownFailure) throw ownFailure;
  for (const { label } of labelsOutOfTurn.sort((a, b) => a.index - b.index)) host.takeLabel(label);
  for (const [what, reasons] of arrivals.refusals)
    host.refuse(typeof what === 'number' ? what : undefined, [...reasons]);
}

/** The sets of a round. A set is usually asked about at once, so the others are indexed only when needed. */
class SetsMade {
  readonly #unindexed: Answer[] = [];
  readonly #indexed = new Set<unknown>();

  add(set: Answer): Answer {
    this.#unindexed.push(set);
    return set;
  }

  has(value: object): boolean {
    if (value === undefined || value === null || 'topic' in Object(value)) return false;
    if (value === this.#unindexed.at(-1)) return true;
    for (const set of this.#unindexed.splice(0)) this.#indexed.add(set);
    return this.#indexed.has(value);
  }
}
