import type { ObservableInput, OperatorFunction } from 'rxjs';
import type { ClassNames, InputRecord, LabelRecord, NameIn, PredictionSet } from '../records/records.js';
import { answering, leaseClassifier, type StreamOptions } from './stream-options.js';

export interface PredictionSetsOptions<Classes extends ClassNames = ClassNames>
  extends StreamOptions<Classes> {
  /** Labels may also travel in the source, alone or on their predictions. */
  labels?: ObservableInput<LabelRecord>;
}

/**
 * Gives each prediction its set. Each subscription has its own windows. It completes with the predictions,
 * whether or not the labels have.
 *
 * @example
 * predictions$.pipe(predictionSets({ labels: labels$, alpha: 0.1 })).subscribe(({ id, set }) => route(id, set));
 */
export function predictionSets<Classes extends ClassNames = ClassNames>(
  options: PredictionSetsOptions<Classes> = {},
): OperatorFunction<InputRecord, PredictionSet<NameIn<Classes>>> {
  const { labels, ...streamOptions } = options;
  // A generator can be read only once, and each subscription needs the rows.
  streamOptions.calibration &&= [...streamOptions.calibration];
  return answering(() => leaseClassifier(streamOptions), labels);
}
