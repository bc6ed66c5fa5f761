import { Observable } from 'rxjs';
import * as z from 'zod';
import { createDecoder } from '../formats/decoder.js';
import { formatShape } from '../formats/options.js';
import { duration, parseOptions, toMilliseconds } from '../parse-options.js';
import { pipelineShape } from '../records/options.js';
import type { InputRecord } from '../records/records.js';
import { connectionShape } from './client/options.js';
import { currentFlow, Flow, liveFlows } from './subscriber/flow.js';
import { type Following, follow } from './subscriber/follow.js';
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
  /** How long operators may hold a record before it is taken as dropped, and committed. `5m` by default. */
  maxDelay?: string;
  /** By default each problem is a process warning. */
  onProblem?: ProblemListener;
}

const fromKafkaSchema = z.strictObject({
  ...decodingShape,
  topics: z.array(z.string().min(1)).min(1),
  groupId: z.string().min(1).optional(),
  fromBeginning: z.boolean().default(false),
  maxDelay: duration.default('5m'),
  onProblem: callback,
});

/** The subscriptions of this process, by their cluster and group. */
const members = new Map<string, RecordEmitter>();

/**
 * The predictions and labels of Kafka topics, in order within each partition. It never completes, and waits out
 * outages. A message that cannot be decoded goes to `onProblem`.
 *
 * A prediction's offset is committed soon after every `toKafka` of the pipe has stored a value with its id, or else
 * after `maxDelay`. For exactly-once delivery and windows that outlive the process, use `startService`.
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

  const group = groupId && `${groupId} ${settings.brokers.toSorted()}`;

  const records$ = new Observable<InputRecord>((subscriber) => {
    const stop = new AbortController();
    const link = { connection: settings, onProblem, signal: stop.signal };
    const decoder = createDecoder(settings, {
      keepsRecords: true,
      onRegistryWait: (message) => onProblem({ kind: 'unavailable', message }),
    });
    const flow = currentFlow.getStore() ?? new Flow();
    const emitter = new RecordEmitter(subscriber, decoder, flow, link, toMilliseconds(settings.maxDelay));
    const rival = group && members.get(group);
    if (rival && !rival.subscriber.closed) {
      // The first fails too, or it would commit the records that the second was meant to see.
      for (const each of [rival, emitter])
        each.fail(
          `Group "${groupId}" has two subscriptions in this process, which would each get only some of the records. Put share() before the pipeline branches, or give each its own groupId.`,
        );
      return;
    }
    if (group) members.set(group, emitter);
    flow.sources.add(emitter);
    liveFlows.add(flow);
    const following: Following = {
      ...link,
      topics,
      groupId,
      fromBeginning,
      prepare: ({ messages, topic }) => decoder.prepare(messages, stop.signal, topic),
      deliver: (message, source) => emitter.deliver(message, source),
      confirm: (delivered) => emitter.confirm(delivered),
    };
    currentFlow.run(flow, () => follow(following).catch((error) => subscriber.error(error)));
    return () => {
      stop.abort();
      if (group && members.get(group) === emitter) members.delete(group);
      flow.sources.delete(emitter);
      if (flow.sources.size === 0) liveFlows.delete(flow);
    };
  });
  return records$ as Observable<Item>;
}
