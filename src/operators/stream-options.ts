import {
  type ClassifierOptions,
  RollingConformalClassifier,
} from '../embedded/rolling-conformal-classifier.js';
import { ConfigError } from '../errors.js';
import type { Alert } from '../records/alert.js';
import type { CalibrationRow, ClassNames, Refusal } from '../records/records.js';

export interface StreamOptions<Classes extends ClassNames = ClassNames> extends ClassifierOptions<Classes> {
  /** Run on this classifier, to read its summary or save it. It brings its own settings, and is not closed. */
  classifier?: RollingConformalClassifier<Classes>;
  /** Held-out rows for a warm start. */
  calibration?: Iterable<CalibrationRow>;
  /** Hears of each record that cannot be read. The stream goes on. */
  onRefused?: (refusal: Refusal) => void;
  onAlert?: (alert: Alert) => void;
}

/** A classifier for the life of one subscription or stream. */
export interface Lease {
  classifier: RollingConformalClassifier;
  /** The input has ended. */
  finish(): void;
  unsubscribe(): void;
}

export function leaseClassifier(options: StreamOptions): Lease {
  const { classifier: lent, calibration, onRefused, onAlert, ...settings } = options;
  const clashing = Object.keys(settings);
  if (lent && clashing.length > 0) {
    throw new ConfigError(`${clashing.join(', ')}: set this on the classifier that you pass, not beside it`);
  }
  const classifier = lent ?? new RollingConformalClassifier(settings);
  if (calibration) classifier.calibrate(calibration);
  const refusals = onRefused && classifier.refusals$.subscribe(onRefused);
  const alerts = onAlert && classifier.alerts$.subscribe(onAlert);
  return {
    classifier,
    finish: () => classifier.pipeline.finish({ goesOn: lent !== undefined }),
    unsubscribe(): void {
      refusals?.unsubscribe();
      alerts?.unsubscribe();
      // It may still be saved. Its temporary file goes when it is closed or collected.
      if (!lent) classifier.pipeline.complete();
    },
  };
}
