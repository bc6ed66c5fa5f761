import type { Observable } from 'rxjs';
import type * as z from 'zod';
import type { Alert } from '../records/alert.js';
import type { ClassNames, PredictionSet } from '../records/records.js';
import type { BriefSummary } from '../records/summary.js';
import type { startSchema } from './run-options.js';

/** Every option of `coverset run`, under the configuration file's names. Variables and the file are not read. */
export interface StartOptions<Classes extends ClassNames = ClassNames>
  extends Omit<z.input<typeof startSchema>, 'classes'> {
  /** Class names, in the order of the probability columns. With `as const`, they type each set. */
  classes?: Classes;
  /** How long the pipeline may take on one round, before that is tried again. `30s` by default. */
  roundTimeout?: string;
  /** Stops the service, or gives up its start. */
  signal?: AbortSignal;
}

/** One instance of the service. Its Observables give what happens while subscribed, and complete when it stops. */
export interface RunningService<Result extends object = PredictionSet> {
  /** The sets that this instance has committed. */
  sets$: Observable<Result>;
  /** The whole deployment's figures, once a second. */
  summaries$: Observable<BriefSummary>;
  /** Each alert of the deployment as it begins, and again as it ends. */
  alerts$: Observable<Alert>;
  /** Of the dashboard, the metrics and the health checks. */
  url: string;
  /** Settles when the service has stopped. It rejects on a failure that trying again cannot mend. */
  done: Promise<void>;
  /** Commits the work in hand and leaves the groups, so that other instances take over at once. */
  stop(): Promise<void>;
}
