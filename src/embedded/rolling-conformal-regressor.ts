import type { PipelineOptions } from '../records/options.js';
import type { PassFieldsOption } from '../records/passed-fields.js';
import type {
  ForecastRecord,
  NumberLabelRecord,
  PredictionInterval,
  RegressionRow,
} from '../records/records.js';
import { RollingConformal } from './rolling-conformal.js';

type OwnOption = 'alpha' | 'window' | 'guard' | 'sides' | 'floor' | 'ceiling' | 'auditRate';
type SharedOption = 'seed' | 'labelsPerFalseAlert' | 'labelHorizon' | 'forgetModelsAfter';
type ModelOptions = Pick<PipelineOptions, OwnOption> & { by?: 'group' };

export interface RollingRegressorOptions
  extends ModelOptions,
    Pick<PipelineOptions, SharedOption>,
    PassFieldsOption {
  /** Options by model name, which override the shared ones. */
  models?: Record<string, ModelOptions>;
}

/**
 * Conformal prediction intervals for a stream, calibrated on late labels.
 *
 * @example
 * const model = new RollingConformalRegressor({ alpha: 0.1, floor: 0 });
 * const { interval } = model.predict({ id: 'f-1', prediction: 12.5 });
 * model.observe({ id: 'f-1', label: 31 });
 */
export class RollingConformalRegressor extends RollingConformal<NumberLabelRecord, RegressionRow> {
  constructor(options: RollingRegressorOptions = {}) {
    super({ ...options, task: 'regression' });
  }

  /** Continues from `save`. */
  static resume(path: string, options?: RollingRegressorOptions): RollingConformalRegressor {
    const regressor = new RollingConformalRegressor(options);
    regressor.pipeline.resume(path);
    return regressor;
  }

  /** A record that also has a label gets its interval first, then calibrates. Throws a RecordError. */
  predict(record: ForecastRecord & Partial<NumberLabelRecord>): PredictionInterval {
    return this.answer(record) as PredictionInterval;
  }
}
