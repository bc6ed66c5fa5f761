import { defer, finalize, from, merge, mergeMap, type ObservableInput, type OperatorFunction } from 'rxjs';
import type { KeptTicket } from '../codec/tickets.js';
import { LocalJoin } from '../embedded/local-join.js';
import type { Pairs } from '../join/pairs.js';
import type { Label } from '../records/events.js';
import { checkIsRecord, hasLabel } from '../records/record-reader.js';
import type { LabelRecord, RetractionRecord } from '../records/records.js';
import { Refusals, type StepOptions } from './step-options.js';

export type Labels = ObservableInput<LabelRecord | RetractionRecord>;

/** What an operator makes of its source and of each pair. Its methods may throw a RecordError. */
export interface JoinStep<Input, Output> {
  /** Gives the join what it should keep of an item of the source. */
  take(item: Input, join: LocalJoin): void;
  /** A first label has no `earlier` one, and a retraction no `label`. The row is valid only during the call. */
  paired(ticket: KeptTicket, earlier: Label | undefined, label: Label | undefined): Output;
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
      const refusals = new Refusals(options);
      const outputs: Output[] = [];
      const pairs: Pairs = {
        pair: (ticket, label) => void outputs.push(step.paired(ticket, undefined, label)),
        amend(ticket, earlier, label): boolean {
          if (label?.truth === earlier.truth && label?.sampleRate === earlier.sampleRate) return false;
          outputs.push(step.paired(ticket, earlier, label));
          return true;
        },
      };
      const join = new LocalJoin(horizonMs, { pairs, refuse: (refusal) => refusals.report(refusal) });

      /** Outputs are handed over once the join is done with the item, so that a subscriber may send another. */
      const joining = <Item>(add: (item: Item) => void): OperatorFunction<Item, Output> =>
        mergeMap((item) => {
          refusals.attempt(add, item);
          return outputs.splice(0);
        });

      function addLabel(record: unknown): void {
        checkIsRecord(record);
        if (hasLabel(record)) join.addLabel(record, Date.now());
      }

      return merge(
        from(labels).pipe(joining(addLabel)),
        source$.pipe(joining((item: Input) => step.take(item, join))),
      ).pipe(finalize(() => void join.close()));
    });
}
