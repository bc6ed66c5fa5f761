import * as z from 'zod';
import { FitTest } from '../calibrate/alerts/fit-watch.js';
import { RecordError } from '../errors.js';
import { parseOptions } from '../parse-options.js';
import { warn } from '../platform.js';
import { quote } from '../records/read-fields.js';
import { HeldOutScores } from './held-out-scores.js';
import { type ParameterSchema, splitShape, toParameterSchema } from './options.js';
import { checkList, checkSamples, pickRows, readEach } from './samples.js';
import { checkHasMethod, SplitConformal, type Trainable } from './split-conformal.js';

const regressorSchema = z.strictObject(splitShape);

export type RegressorOptions = z.input<typeof regressorSchema>;

export interface RegressionEstimator<Sample> extends Trainable<Sample, number> {
  predict(X: Sample[]): ArrayLike<number>;
}

/** Intervals of one width around an estimator's predictions. The score is the absolute residual. */
export class SplitConformalRegressor<Sample = number[]> extends SplitConformal {
  constructor(
    readonly estimator: RegressionEstimator<Sample>,
    options?: RegressorOptions,
  ) {
    checkHasMethod(estimator, 'predict');
    super(parseOptions(regressorSchema, options));
  }

  static getParameterSchema(): ParameterSchema {
    return toParameterSchema(regressorSchema);
  }

  /** Trains on some of the rows and calibrates on the rest. */
  fit(X: Sample[], y: ArrayLike<number>): this {
    checkSamples(X);
    const targets = readNumbers(y, 'y', X.length);
    const { heldOut } = this.train(this.estimator, X, targets);
    return this.calibrate(pickRows(X, heldOut), pickRows(targets, heldOut));
  }

  /** For an estimator that is already trained, on other rows than these. */
  calibrate(X: Sample[], y: ArrayLike<number>): this {
    const predictions = this.predict(X);
    const targets = readNumbers(y, 'y', X.length);
    const test = new FitTest();
    for (const [row, target] of targets.entries()) test.add([predictions[row], 0, target, 0]);
    if (test.isUnrelated) warn(test.describe());
    const residuals = targets.map((target, row) => Math.abs(target - predictions[row]));
    this.heldOut = new HeldOutScores(this.missRate, residuals);
    return this;
  }

  /** Each sample's lowest and highest value, both included. */
  predictInterval(X: Sample[]): [low: number, high: number][] {
    this.checkFitted();
    const { quantile } = this;
    return this.predict(X).map((centre) => [centre - quantile, centre + quantile]);
  }

  private predict(X: Sample[]): number[] {
    checkSamples(X);
    return readNumbers(this.estimator.predict(X), 'predict(X)', X.length);
  }
}

function readNumbers(list: unknown, name: string, rowCount: number): number[] {
  checkList(list, name, rowCount);
  return readEach(list, name, (value) => {
    if (Number.isFinite(value)) return value as number;
    throw new RecordError(`${quote(value)} is not a finite number`);
  });
}
