import {
  endWith,
  filter,
  map,
  merge,
  type Observable,
  type ObservableInput,
  type OperatorFunction,
  takeWhile,
  tap,
  using,
} from 'rxjs';
import type { RollingConformal } from '../embedded/rolling-conformal.js';
import {
  type ClassifierOptions,
  RollingConformalClassifier,
} from '../embedded/rolling-conformal-classifier.js';
import { ConfigError } from '../errors.js';
import type { Alert } from '../records/alert.js';
import type { CalibrationRow, ClassNames, Refusal } from '../records/records.js';

/** What every stream takes beside its settings. `Row` is a held-out row. */
export interface StreamHooks<Row> {
  /** Held-out rows for a warm start. */
  calibration?: Iterable<Row>;
  /** Hears of each record that cannot be read. The stream goes on. */
  onRefused?: (refusal: Refusal) => void;
  onAlert?: (alert: Alert) => void;
}

export interface StreamOptions<Classes extends ClassNames = ClassNames>
  extends ClassifierOptions<Classes>,
    StreamHooks<CalibrationRow> {
  /** Run on this classifier, to read its summary or save it. It brings its own settings, and is not closed. */
  classifier?: RollingConformalClassifier<Classes>;
}

type Model = RollingConformal<never, never>;

/** A classifier or a regressor, for the life of one subscription or stream. */
export interface Lease {
  model: Model;
  /** The input has ended. */
  finish(): void;
  unsubscribe(): void;
}

export function leaseClassifier({ classifier, ...options }: StreamOptions): Lease {
  return lease(options, RollingConformalClassifier, 'classifier', classifier);
}

/** Makes one from the options, unless one is `lent` under the option of this `name`. */
export function lease<Settings extends object>(
  { calibration, onRefused, onAlert, ...settings }: Settings & StreamHooks<unknown>,
  Own: new (settings: Settings) => Model,
  name: string,
  lent: Model | undefined,
): Lease {
  const clashing = Object.keys(settings);
  if (lent && clashing.length > 0) {
    throw new ConfigError(`${clashing.join(', ')}: set this on the ${name} that you pass, not beside it`);
  }
  const model = lent ?? new Own(settings as Settings);
  const { pipeline } = model;
  if (calibration) pipeline.calibrate(calibration);
  const refusals = onRefused && pipeline.refusals$.subscribe(onRefused);
  const alerts = onAlert && pipeline.alerts$.subscribe(onAlert);
  return {
    model,
    finish: () => pipeline.finish({ goesOn: lent !== undefined }),
    unsubscribe(): void {
      refusals?.unsubscribe();
      alerts?.unsubscribe();
      // It may still be saved. Its temporary file goes when it is closed or collected.
      if (!lent) pipeline.complete();
    },
  };
}

const END = Symbol('end of the predictions');

/** Answers the source's predictions under a lease for each subscription, and completes with them. */
export function answering<Input, Result>(
  open: () => Lease,
  labels: ObservableInput<unknown> | undefined,
): OperatorFunction<Input, Result> {
  return (source$) => {
    const records$: Observable<unknown> = labels
      ? merge(labels, source$.pipe(endWith(END))).pipe(takeWhile((record) => record !== END))
      : source$;
    return using(open, (leased) => {
      const { model, finish } = leased as Lease;
      return records$.pipe(
        map((record) => model.pipeline.process(record) as Result | undefined),
        filter((answer) => answer !== undefined),
        tap({ complete: finish }),
      );
    });
  };
}
