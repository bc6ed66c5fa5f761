import type { Observable } from 'rxjs';
import type * as z from 'zod';
import type { Alert } from '../records/alert.js';
import type { ClassNames, InputRecord, NameIn, PredictionSet } from '../records/records.js';
import type { BriefSummary } from '../records/summary.js';
import type { Answer } from '../tasks/task.js';
import type { Pipeline } from './pipeline/pipeline.js';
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
export interface RunningService<Result extends object = Answer> {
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

/**
 * Starts the exactly-once service, with your own operators inside its transactions. Without a pipeline it is
 * `coverset run`. It resolves once the brokers have answered.
 *
 * @example
 * const service = await startService({ brokers, appId: 'tickets', maxError: 0.05 }, (records$, toSets) =>
 *   records$.pipe(
 *     mergeMap(enrich, 16),
 *     toSets,
 *     map((set) => ({ topic: set.decision === null ? 'review' : 'routed', value: set })),
 *   ),
 * );
 */
export async function startService<
  Classes extends ClassNames = ClassNames,
  Item extends InputRecord = InputRecord,
>(
  options: StartOptions<Classes> = {},
  pipeline?: Pipeline<PredictionSet<NameIn<Classes>>, Item>,
): Promise<RunningService<PredictionSet<NameIn<Classes>>>> {
  // Programs that only read or write a topic should not load the server and the stages.
  const { startInstance } = await import('./instance.js');
  const service = await startInstance(options, pipeline as Pipeline | undefined);
  return service as RunningService<PredictionSet<NameIn<Classes>>>;
}
