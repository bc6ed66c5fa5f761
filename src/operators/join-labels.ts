import type { OperatorFunction } from 'rxjs';
import type { KeptTicket } from '../codec/tickets.js';
import type { Label } from '../records/events.js';
import { checkIsRecord, hasLabel } from '../records/record-reader.js';
import type { ClassName, InputRecord } from '../records/records.js';
import { ClassPrediction } from '../tasks/classification/class-prediction.js';
import { PredictionReader } from '../tasks/classification/prediction-reader.js';
import { byClassName } from '../tasks/classification/set-maker.js';
import type { LabelChange } from './conformity-scores.js';
import { joinById, type Labels } from './join-by-id.js';
import { type StepOptions, settingsOf } from './step-options.js';

/** A prediction as the join kept it, with its label. It does not keep `passed`. */
export interface LabelledPrediction {
  id: string;
  model: string;
  group?: string;
  /** A list if it came as one, or else an object. */
  probs: number[] | Record<string, number>;
  classes?: readonly string[];
  /** Text, unless it is the number of a column that has no name. In a retraction, the label that is withdrawn. */
  label: ClassName;
  sampleRate?: number;
  /** Absent for an event's first label. */
  change?: LabelChange;
}

/**
 * Pairs each prediction with the label of its id, whichever of them comes first.
 *
 * It emits when the second of the two arrives, once for each model that predicted the id. A repeat emits
 * nothing. A correction or a retraction emits the prediction again, with a `change`. Labels may also travel in the
 * source, alone or on their predictions. What waits longer than `labelHorizon` is dropped.
 *
 * It subscribes to the labels, and then to the predictions. It completes when both have, since labels come late.
 * An error of either ends it. A record that cannot be read goes to `onRefused`, and the stream goes on.
 *
 * @example
 * of({ id: 'a', probs: [0.8, 0.2] }, { id: 'b', probs: [0.4, 0.6] })
 *   .pipe(joinLabels(of({ id: 'b', label: 1 })))
 *   .subscribe(console.log);
 * // Logs:
 * // { id: 'b', model: 'default', probs: [ 0.4, 0.6 ], label: 1 }
 *
 * @param labels Labels, corrections and retractions.
 * @param options `labelHorizon`, `classes` and `onRefused`.
 * @returns A function that returns an Observable of labelled predictions.
 * @throws A ConfigError, at once, for options that are not valid.
 * @see {@link conformityScores}
 */
export function joinLabels(
  labels: Labels,
  options: StepOptions = {},
): OperatorFunction<InputRecord, LabelledPrediction> {
  const { horizonMs, classList } = settingsOf(options);
  return joinById(labels, horizonMs, options, () => {
    const reader = new PredictionReader(() => classList);
    return {
      take(record: unknown, join): void {
        checkIsRecord(record);
        const wallMs = Date.now();
        if (record.probs != null) join.addTicket(reader.read(record, join.timeOf(record, wallMs)));
        if (hasLabel(record)) join.addLabel(record, wallMs);
      },
      paired: toLabelled,
    };
  });
}

function toLabelled(
  ticket: KeptTicket,
  earlier: Label | undefined,
  label: Label | undefined,
): LabelledPrediction {
  const { id, model, group } = ticket;
  const { row, classes, named } = ClassPrediction.from(ticket.body);
  const { truth: name, sampleRate = ticket.sampleRate } = (label ?? earlier) as Label & { truth: string };
  const values = new Array<number>(row.length);
  for (let column = 0; column < row.length; column++) values[column] = row[column];
  const labelled: LabelledPrediction = {
    id,
    model,
    probs: named ? byClassName(values.keys(), classes, (column) => values[column]) : values,
    label: !classes && /^(0|[1-9]\d{0,8})$/.test(name) ? Number(name) : name,
  };
  if (classes && !named) labelled.classes = classes.names;
  if (group !== undefined) labelled.group = group;
  if (sampleRate !== undefined) labelled.sampleRate = sampleRate;
  if (earlier) labelled.change = label ? 'correction' : 'retraction';
  return labelled;
}
