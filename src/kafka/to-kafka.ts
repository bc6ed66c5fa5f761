import { type MonoTypeOperatorFunction, Observable, tap } from 'rxjs';
import * as z from 'zod';
import { parseOptions } from '../parse-options.js';
import type { PredictionSet } from '../records/records.js';
import { type ConnectionOptions, connectionShape } from './client/options.js';
import { currentFlow, Flow, liveFlows, unplacedSinks } from './subscriber/flow.js';
import { callback, type ProblemListener, warnOfProblem } from './subscriber/problems.js';
import { SetSink } from './subscriber/set-sink.js';

export interface ToKafkaOptions<Value = PredictionSet> extends ConnectionOptions {
  /** `prediction-sets` by default, or a function of the value. A missing topic is created with one partition. */
  topic?: string | ((value: Value) => string);
  /** Hears of each outage. By default that is a process warning. */
  onProblem?: ProblemListener;
}

const toKafkaSchema = z.strictObject({
  ...connectionShape,
  topic: z.union([z.string().min(1), callback], 'must be a name, or a function of the value').optional(),
  onProblem: callback,
});

/**
 * Writes each set to a topic as JSON, keyed by its id, and emits it once Kafka has it. It waits out outages. It
 * passes on the source's completion or error once the sets before it are stored. Only `fromKafka` can be held
 * back by it: the sets of any other source queue in memory.
 *
 * @example
 * records$.pipe(predictionSets({ alpha: 0.1 }), toKafka({ brokers, topic: 'prediction-sets' })).subscribe();
 */
export function toKafka<Value extends object = PredictionSet>(
  options: ToKafkaOptions<Value> = {},
): MonoTypeOperatorFunction<Value> {
  const connection = parseOptions(toKafkaSchema, options);
  const { topic = 'prediction-sets', onProblem = warnOfProblem } = options;

  return (sets$) =>
    new Observable((subscriber) => {
      const stop = new AbortController();
      const flow = currentFlow.getStore() ?? new Flow();
      const sink = new SetSink(subscriber, flow, topic, { connection, onProblem, signal: stop.signal });
      unplacedSinks.add(sink);
      const upstream = currentFlow.run(flow, () =>
        sets$.pipe(tap((set) => sink.take(set))).subscribe({
          error: (error) => sink.fail(error),
          complete: () => sink.complete(),
        }),
      );
      if (liveFlows.has(flow)) unplacedSinks.delete(sink);
      return () => {
        upstream.unsubscribe();
        stop.abort();
        void sink.close();
      };
    });
}
