import { Observable, Subscription } from 'rxjs';
import * as z from 'zod';
import { createDecoder } from '../formats/decoder.js';
import { formatShape } from '../formats/options.js';
import { parseOptions } from '../parse-options.js';
import { pipelineShape } from '../records/options.js';
import type { InputRecord } from '../records/records.js';
import { connectionShape } from './client/options.js';
import { FailureWatch } from './subscriber/downstream.js';
import { currentFlow, Flow } from './subscriber/flow.js';
import { follow } from './subscriber/follow.js';
import { callback, type ProblemListener, warnOfProblem } from './subscriber/problems.js';
import { RecordEmitter } from './subscriber/record-emitter.js';

const decodingShape = { ...connectionShape, ...formatShape, classes: pipelineShape.classes };

export interface FromKafkaOptions extends z.input<z.ZodObject<typeof decodingShape>> {
  /** Each may hold predictions, labels or both. */
  topics: readonly string[];
  /** Subscribers of one group share the partitions and resume where the group stopped. Without it, nothing is stored. */
  groupId?: string;
  /** Start at the oldest record, not the next one. A group's stored offsets come first. */
  fromBeginning?: boolean;
  /** By default each problem is a process warning. */
  onProblem?: ProblemListener;
}

const fromKafkaSchema = z.strictObject({
  ...decodingShape,
  topics: z.array(z.string().min(1)).min(1),
  groupId: z.string().min(1).optional(),
  fromBeginning: z.boolean().default(false),
  onProblem: callback,
});

/**
 * The predictions and labels of Kafka topics, in order within each partition. It never completes, and waits out
 * outages. A message that cannot be decoded goes to `onProblem`.
 *
 * With `toKafka` further down the pipe, reading waits for the sink and for asynchronous operators, and a
 * prediction's offset is committed only once all that was made of it is stored. Without it, a record counts as handled once emitted.
 *
 * @example
 * fromKafka({ brokers, groupId, topics: ['predictions', 'labels'], fromBeginning: true })
 *   .pipe(predictionSets({ alpha: 0.1 }), toKafka({ brokers, topic: 'prediction-sets' }))
 *   .subscribe();
 */
export function fromKafka<Item extends InputRecord = InputRecord>(
  options: FromKafkaOptions,
): Observable<Item> {
  const settings = parseOptions(fromKafkaSchema, options);
  const { groupId, fromBeginning } = settings;
  const topics = [...new Set(settings.topics)];
  const { onProblem = warnOfProblem } = options;

  const failures = new FailureWatch();
  const records$ = new Observable<InputRecord>((subscriber) => {
    const stop = new AbortController();
    const following = {
      connection: settings,
      topics,
      groupId,
      fromBeginning,
      onProblem,
      signal: stop.signal,
    };
    const decoder = createDecoder(settings, {
      onRegistryWait: (message) => onProblem({ kind: 'unavailable', message }),
    });
    const flow = currentFlow.getStore() ?? new Flow();
    const emitter = new RecordEmitter(subscriber, failures, decoder, flow, following);
    flow.sources.add(emitter);
    currentFlow
      .run(flow, () => follow(following, emitter))
      .catch((error) => currentFlow.run(flow, () => subscriber.error(error)))
      .finally(() => flow.sources.delete(emitter));
    return new Subscription(() => stop.abort());
  });
  return failures.follow(records$) as Observable<Item>;
}
