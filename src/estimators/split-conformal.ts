import type * as z from 'zod';
import { MissRate } from '../conformal/window/threshold.js';
import { ConfigError, RecordError } from '../errors.js';
import type { SetStatus } from '../records/records.js';
import { HeldOutScores } from './held-out-scores.js';
import type { splitShape } from './options.js';
import { pickRows, shuffledRows } from './samples.js';

export interface Trainable<Sample, Target> {
  /** Only `fit` needs it. A model that is already trained goes through `calibrate`. */
  fit?(X: Sample[], y: Target[]): unknown;
}

/** The general algorithm: train on some rows, score the others, and take an order statistic of those scores. */
export abstract class SplitConformal {
  protected readonly missRate: MissRate;
  protected heldOut: HeldOutScores;

  protected constructor(private readonly splitSettings: z.output<z.ZodObject<typeof splitShape>>) {
    this.missRate = new MissRate(splitSettings.alpha);
    this.heldOut = new HeldOutScores(this.missRate);
  }

  get fitted(): boolean {
    return this.heldOut.pooled.window.size > 0;
  }

  /** The score of each calibration row. */
  get scores(): number[] {
    return this.heldOut.pooled.window.save().scores;
  }

  /** The `k`-th smallest of the `n` scores for `k = ceil((n + 1) * (1 - alpha))`. Infinite when `k > n`. */
  get quantile(): number {
    return this.heldOut.thresholdOf();
  }

  /** Why the quantile is infinite, if it is: too few scores, or too many labels that name no class. */
  get status(): SetStatus {
    return this.heldOut.statusOf();
  }

  /** Trains the estimator on a random part of the rows. Returns the numbers of those and of the rest. */
  protected train<Sample, Target>(
    estimator: Trainable<Sample, Target>,
    X: readonly Sample[],
    y: ArrayLike<Target>,
  ): { training: number[]; heldOut: number[] } {
    if (typeof estimator.fit !== 'function') {
      throw new ConfigError(
        'the estimator has no fit(X, y): calibrate(X, y) serves one that is already trained',
      );
    }
    const { calibrationSize, randomState } = this.splitSettings;
    const heldOutCount = Math.round(X.length * calibrationSize);
    if (heldOutCount === 0 || heldOutCount === X.length) {
      const starved = heldOutCount === 0 ? 'calibrate' : 'train';
      throw new RecordError(
        `calibrationSize ${calibrationSize} of ${X.length} rows leaves none to ${starved} on`,
      );
    }
    const heldOut = shuffledRows(X.length, randomState);
    const training = heldOut.splice(heldOutCount);
    // Scores of the earlier model must not outlive it, even if this fit fails.
    this.heldOut = new HeldOutScores(this.missRate);
    if (estimator.fit(pickRows(X, training), pickRows(y, training)) instanceof Promise) {
      throw new ConfigError("the estimator's fit is asynchronous: await it yourself, then call calibrate");
    }
    return { training, heldOut };
  }

  protected checkFitted(): void {
    if (!this.fitted) {
      throw new ConfigError(`this ${this.constructor.name} is not fitted: call fit or calibrate first`);
    }
  }
}

export function checkHasMethod(estimator: unknown, method: string): void {
  if (typeof Object(estimator)[method] !== 'function') {
    throw new ConfigError(`the estimator, which is the first argument, must have a ${method}(X) method`);
  }
}
