import type { ClassNames, InputRecord, NameIn, PredictionSet } from '../records/records.js';
import type { Pipeline } from './pipeline/pipeline.js';
import type { RunningService, StartOptions } from './running-service.js';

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
