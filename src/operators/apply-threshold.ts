import { filter, from, map, Observable, type ObservableInput, type OperatorFunction } from 'rxjs';
import { hashId } from '../conformal/draw.js';
import { SetSelector } from '../conformal/sets/sets.js';
import { RecordError } from '../errors.js';
import { readPassFields, withPassed } from '../records/passed-fields.js';
import { quote, readId, readSampleRate } from '../records/read-fields.js';
import { checkIsRecord } from '../records/record-reader.js';
import type { ClassName, ClassNames, InputRecord, NameIn, PredictionSet } from '../records/records.js';
import { EventScorer } from '../tasks/classification/event-scorer.js';
import { PredictionReader } from '../tasks/classification/prediction-reader.js';
import { finiteOrNull, nameAll } from '../tasks/classification/set-maker.js';
import { UsableThresholds } from './own-labels.js';
import { Refusals, type StepOptions, settingsOf } from './step-options.js';

/** The fields of a `PredictionSet` that a prediction and a threshold decide, and the rate that `liveCoverage` weights by. */
export type ThresholdSet<Name extends ClassName = ClassName> = Pick<
  PredictionSet<Name>,
  'id' | 'model' | 'group' | 'set' | 'threshold' | 'passed'
> & { sampleRate?: number };

/**
 * Gives each prediction its set under the latest threshold. Until the first one, a set holds every class.
 *
 * If `rollingQuantile` has already seen an event's own label, that event gets the threshold from just before
 * the label. So it does not matter which of the two sees a prediction first.
 *
 * It subscribes to the thresholds, and then to the predictions. It completes with the predictions, and keeps
 * the last threshold if the thresholds complete first. An error of either ends it. A record that cannot be read
 * goes to `onRefused`, and the stream goes on.
 *
 * @example
 * of({ id: 'a', probs: { bug: 0.6, billing: 0.3, other: 0.1 } })
 *   .pipe(applyThreshold(of(0.75), { score: 'lac' }))
 *   .subscribe(({ id, set }) => console.log(id, set));
 * // Logs:
 * // a [ 'bug', 'billing' ]
 *
 * @param thresholds Thresholds for scores that were made under the same options.
 * @param options Those of `conformityScores`, with `setRule` and `passFields`.
 * @returns A function that returns an Observable with a set for each prediction.
 * @throws A ConfigError, at once, for options that are not valid.
 * @see {@link rollingQuantile}
 * @see {@link liveCoverage}
 */
export function applyThreshold<Classes extends ClassNames = ClassNames>(
  thresholds: ObservableInput<number>,
  options: StepOptions<Classes> = {},
): OperatorFunction<InputRecord, ThresholdSet<NameIn<Classes>>> {
  const settings = settingsOf(options);
  const passFields = readPassFields(options.passFields);
  const { classList } = settings;
  const scorer = new EventScorer(settings);
  return (predictions$) =>
    new Observable((subscriber) => {
      const reader = new PredictionReader(() => classList);
      const selector = new SetSelector(settings);
      const usable = new UsableThresholds();
      const refusals = new Refusals(options);

      function toSet(record: InputRecord): ThresholdSet | undefined {
        checkIsRecord(record);
        if (!('probs' in record) || record.probs == null) return undefined;
        const id = readId(record.id);
        const { model, group, row, classes } = reader.peek(record);
        const sampleRate = readSampleRate(record.sampleRate);
        const threshold = usable.takeFor(id);
        selector.start(scorer.tempered(row));
        const columns = selector.leadingColumns(selector.sizeAt(threshold, scorer.uForId(hashId(id))));
        const set: ThresholdSet = {
          id,
          model,
          set: classes ? nameAll(columns, classes) : columns,
          threshold: finiteOrNull(threshold),
        };
        if (group !== undefined) set.group = group;
        if (sampleRate !== undefined) set.sampleRate = sampleRate;
        const { passed } = withPassed(record, passFields);
        if (passed != null) set.passed = passed;
        return set;
      }

      subscriber.add(
        from(thresholds)
          .pipe(map(checked))
          .subscribe({
            next: (threshold) => usable.update(threshold),
            error: (error) => subscriber.error(error),
          }),
      );
      if (subscriber.closed) return;
      predictions$
        .pipe(
          map((record) => refusals.attempt(toSet, record) as ThresholdSet<NameIn<Classes>> | undefined),
          filter((set) => set !== undefined),
        )
        .subscribe(subscriber);
    });
}

function checked(threshold: unknown): number {
  if (typeof threshold === 'number' && !Number.isNaN(threshold)) return threshold;
  throw new RecordError(`a threshold must be a number, not ${quote(threshold)}`);
}
