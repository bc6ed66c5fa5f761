import { defer, EMPTY, lastValueFrom, mergeMap, Observable, takeUntil, tap, throwError, timer } from 'rxjs';
import { messageOf, reasonOf } from '../../errors.js';
import { toMilliseconds } from '../../parse-options.js';
import { withPassed } from '../../records/passed-fields.js';
import { checkIsRecord, hasLabel, hasPrediction, type UncheckedRecord } from '../../records/record-reader.js';
import type { InputRecord } from '../../records/records.js';
import type { Answer } from '../../tasks/task.js';
import { type Arrival, Arrivals } from './arrivals.js';
import type { DeadLetterFunction, Pipeline } from './pipeline.js';

/** Where a round's records come from and go to. Its methods throw a RecordError to refuse one. */
export interface RoundHost<Source, Label> {
  /** Is called again for each further subscription. */
  read(source: Source, isFirst: boolean): InputRecord[];
  predict(record: UncheckedRecord, source: Source | undefined): Answer;
  readLabel(record: UncheckedRecord, source: Source | undefined): Label;
  /** Takes what the pipeline emits. Anything that it throws fails the round. */
  write(emitted: unknown, arrivals: Arrivals<Source>): void;
}

export interface RoundOptions {
  pipeline: Pipeline;
  passFields: readonly string[];
  roundTimeout: string;
  /** Fails a round that is still running. */
  givesUp$?: Observable<unknown>;
}

export interface RoundResult<Source, Label> {
  /** In the order of the input, so that a correction follows its label whatever the operators did. */
  labels: Label[];
  /** One for each message, however many of its rows were refused. */
  refused: { source: Source | undefined; reasons: string[] }[];
}

/** Runs a user's pipeline on one round. It resolves when the pipeline completes, and rejects if it does not. */
export async function runRound<Source, Label>(
  sources: readonly Source[],
  host: RoundHost<Source, Label>,
  { pipeline, passFields, roundTimeout, givesUp$ = EMPTY }: RoundOptions,
): Promise<RoundResult<Source, Label>> {
  const arrivals = new Arrivals(sources);
  const labels: { label: Label; place: number }[] = [];
  const sets = new SetsMade();
  let isOver = false;
  let ownFailure: unknown;

  /** A failure that is not the record's must fail the round, even if the pipeline catches it. */
  function refuse(arrival: Arrival<Source>, error: unknown): void {
    try {
      arrival.refuse(reasonOf(error));
    } catch (failure) {
      ownFailure ??= failure;
      throw failure;
    }
  }

  function read(arrival: Arrival<Source>): InputRecord[] {
    try {
      const records = host.read(arrival.source as Source, !arrival.isRead);
      for (const record of records) arrivals.mark(record, arrival);
      return records;
    } catch (error) {
      refuse(arrival, error);
      return [];
    } finally {
      arrival.isRead = true;
    }
  }

  // Each record is decoded as it is emitted, so that most are garbage before a collection has to move them.
  const records$ = new Observable<InputRecord>((subscriber) => {
    for (let place = 0; place < sources.length && !subscriber.closed; place++)
      for (const record of read(arrivals.all[place])) subscriber.next(record);
    subscriber.complete();
  });

  function answer(record: unknown, arrival: Arrival<Source>): Answer | undefined {
    let set: Answer | undefined;
    try {
      checkIsRecord(record);
      const { id, model, label } = record;
      if (hasPrediction(record)) {
        set = arrival.find(id, model, false)?.set;
        if (!set) {
          set = sets.add(host.predict(withPassed(record, passFields), arrival.source));
          arrival.keep({ id, detail: model, isLabel: false, set });
        }
      }
      if (hasLabel(record) && !arrival.find(id, label, true)) {
        labels.push({ label: host.readLabel(record, arrival.source), place: arrival.place });
        arrival.keep({ id, detail: label, isLabel: true, set: undefined });
      }
    } catch (error) {
      refuse(arrival, error);
    }
    return set;
  }

  function checkIsRunning(): void {
    if (isOver) throw new Error('This round is over. A pipeline must not complete before its work is done.');
  }

  const toSets = (source$: Observable<InputRecord>): Observable<Answer> =>
    new Observable((subscriber) => {
      const turns = new Map<string, number>();
      const answerEach = tap((record: InputRecord) => {
        checkIsRunning();
        const set = answer(record, arrivals.of(record, turns));
        if (set) subscriber.next(set);
      });
      const ends = {
        error: (error: unknown) => subscriber.error(error),
        complete: () => subscriber.complete(),
      };
      return answerEach(source$).subscribe(ends);
    });

  const deadLetter: DeadLetterFunction = (record, reason) => {
    checkIsRunning();
    arrivals.of(record).refuse(messageOf(reason));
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
  return {
    labels: labels.sort((a, b) => a.place - b.place).map(({ label }) => label),
    refused: arrivals.all.flatMap(({ source, reasons }) => (reasons ? [{ source, reasons }] : [])),
  };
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
