import { defer, filter, map, type OperatorFunction } from 'rxjs';
import { hashId } from '../conformal/draw.js';
import { readId, readLabelName, readSampleRate } from '../records/read-fields.js';
import { checkIsRecord } from '../records/record-reader.js';
import type { CalibrationRow } from '../records/records.js';
import { EventScorer } from '../tasks/classification/event-scorer.js';
import { matchLabel } from '../tasks/classification/match-label.js';
import { PredictionReader } from '../tasks/classification/prediction-reader.js';
import { Refusals, type StepOptions, settingsOf } from './step-options.js';

/** What a later label does to the one that an event already has. */
export type LabelChange = 'correction' | 'retraction';

export interface ConformityScore {
  /** Absent for a held-out row that has none. */
  id: string | undefined;
  model: string;
  /** Higher for a label that the model found more surprising. Infinite for one that names no listed class. */
  score: number;
  /** One over the event's chance of being labelled. */
  weight: number;
  change?: LabelChange;
}

/**
 * Scores each labelled prediction by how badly its probabilities fit its label.
 *
 * The draw of an event depends only on `seed` and its id, so `applyThreshold` makes the same one when it has the
 * same options. Held-out rows need no id. A record that cannot be read goes to `onRefused`, and the stream goes
 * on. Errors and completion pass through.
 *
 * @example
 * of({ id: 'a', probs: { bug: 0.75, billing: 0.25 }, label: 'billing' })
 *   .pipe(conformityScores({ score: 'lac' }))
 *   .subscribe(({ id, score }) => console.log(id, score));
 * // Logs:
 * // a 0.75
 *
 * @param options `score`, `lambda`, `kReg`, `temperature`, `randomized`, `seed`, `classes` and `onRefused`.
 * @returns A function that returns an Observable with a score for each labelled prediction.
 * @throws A ConfigError, at once, for options that are not valid.
 * @see {@link joinLabels}
 * @see {@link rollingQuantile}
 */
export function conformityScores(
  options: StepOptions = {},
): OperatorFunction<CalibrationRow & { change?: LabelChange }, ConformityScore> {
  const settings = settingsOf(options);
  const { classList } = settings;
  const scorer = new EventScorer(settings);
  return (labelled$) =>
    defer(() => {
      const reader = new PredictionReader(() => classList);
      const refusals = new Refusals(options);
      let rowsRead = 0;

      function toScore(record: CalibrationRow & { change?: LabelChange }): ConformityScore {
        checkIsRecord(record);
        const id = record.id == null ? undefined : readId(record.id);
        const prediction = reader.peek(record);
        const { column } = matchLabel(readLabelName(record.label), prediction, classList);
        const weight = 1 / (readSampleRate(record.sampleRate) ?? 1);
        const u = id === undefined ? scorer.uForCount(rowsRead) : scorer.uForId(hashId(id));
        rowsRead++;
        const scored: ConformityScore = {
          id,
          model: prediction.model,
          score: scorer.score(prediction.row, column, u),
          weight,
        };
        if (record.change) scored.change = record.change;
        return scored;
      }

      return labelled$.pipe(
        map((record) => refusals.attempt(toScore, record)),
        filter((scored) => scored !== undefined),
      );
    });
}
