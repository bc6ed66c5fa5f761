import type { ObservableInput, OperatorFunction } from 'rxjs';
import {
  RollingConformalRegressor,
  type RollingRegressorOptions,
} from '../embedded/rolling-conformal-regressor.js';
import type {
  NumberLabelRecord,
  PredictionInterval,
  RegressionRecord,
  RegressionRow,
} from '../records/records.js';
import { answering, lease, type StreamHooks } from './stream-options.js';

export interface PredictionIntervalsOptions extends RollingRegressorOptions, StreamHooks<RegressionRow> {
  /** Labels may also travel in the source, alone or on their predictions. */
  labels?: ObservableInput<NumberLabelRecord>;
  /** Run on this regressor, to read its summary or save it. It brings its own settings, and is not closed. */
  regressor?: RollingConformalRegressor;
}

/**
 * Gives each predicted number its interval. Each subscription has its own windows. It completes with the predictions,
 * whether or not the labels have.
 *
 * @example
 * forecasts$.pipe(predictionIntervals({ labels: labels$, floor: 0 })).subscribe(({ id, interval }) => show(id, interval));
 */
export function predictionIntervals(
  options: PredictionIntervalsOptions = {},
): OperatorFunction<RegressionRecord, PredictionInterval> {
  const { labels, regressor, ...rest } = options;
  // A generator can be read only once, and each subscription needs the rows.
  rest.calibration &&= [...rest.calibration];
  return answering(() => lease(rest, RollingConformalRegressor, 'regressor', regressor), labels);
}
