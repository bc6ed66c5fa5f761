import type {
  Answer,
  AnyRecord,
  ClassNames,
  InputRecord,
  NameIn,
  PredictionInterval,
  PredictionSet,
  RegressionRecord,
} from '../records/records.js';
import type { AnyPipeline, Pipeline } from './pipeline/pipeline.js';
import type { RunningService, StartOptions } from './running-service.js';

/** With `task: 'regression'`, records are numbers and their answers are intervals. */
export function startService<Item extends RegressionRecord = RegressionRecord>(
  options: StartOptions & { task: 'regression' },
  pipeline?: Pipeline<PredictionInterval, Item>,
): Promise<RunningService<PredictionInterval>>;
/**
 * Starts the exactly-once service, with your own operators inside its transactions. Without a pipeline it is
 * `coverset run`. It resolves once the brokers have answered. Where models differ in their task, call
 * `startService<ClassNames, AnyRecord, Answer>`.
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
export function startService<
  Classes extends ClassNames = ClassNames,
  Item extends AnyRecord = InputRecord,
  Result extends Answer = PredictionSet<NameIn<Classes>>,
>(
  options?: StartOptions<Classes>,
  pipeline?: Pipeline<NoInfer<Result>, Item>,
): Promise<RunningService<NoInfer<Result>>>;
export async function startService(
  options: StartOptions = {},
  pipeline?: unknown,
): Promise<RunningService<Answer>> {
  // Programs that only read or write a topic should not load the server and the stages.
  const { startInstance } = await import('./instance.js');
  return startInstance(options, pipeline as AnyPipeline | undefined);
}
