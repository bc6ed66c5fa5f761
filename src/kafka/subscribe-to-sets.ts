import { Observable } from 'rxjs';
import * as z from 'zod';
import { parseOptions } from '../parse-options.js';
import type { Answer, PredictionSet } from '../records/records.js';
import { type ConnectionOptions, connectionShape } from './client/options.js';
import { EndWatch } from './subscriber/end-watch.js';
import { callback, type SubscriptionProblem, warnOfProblem } from './subscriber/problems.js';
import { followSets } from './subscriber/set-follower.js';

export interface SubscribeOptions<Result extends Answer = PredictionSet> extends ConnectionOptions {
  /** Subscribers of one group share the partitions and resume where the group stopped. Without it, nothing is stored. */
  groupId?: string;
  /** `prediction-sets` by default. */
  topic?: string;
  /** Start at the oldest set, not the next one. A group's stored offsets come first. */
  fromBeginning?: boolean;
  /**
   * Back-pressure for slow work. Each set is emitted, and the next one read, only once this has resolved.
   * A rejection ends the subscription, and the group gets that set again.
   */
  handle?(set: Result): unknown;
  /** By default each problem is a process warning. */
  onProblem?(problem: SubscriptionProblem): void;
}

const subscribeSchema = z.strictObject({
  ...connectionShape,
  groupId: z.string().min(1).optional(),
  topic: z.string().min(1).default('prediction-sets'),
  fromBeginning: z.boolean().default(false),
  handle: callback,
  onProblem: callback,
});

/**
 * The committed sets of a topic, in order within each partition. Each subscription has its own connection,
 * which unsubscribing closes. A group's offsets follow delivery, so a crash repeats sets and never loses one.
 * A set that a synchronous operator throws on is not delivered, so the group gets it again. For intervals,
 * call `subscribeToSets<PredictionInterval>`.
 *
 * @example
 * subscribeToSets({ brokers: ['127.0.0.1:9092'], groupId: 'router' }).subscribe(({ id, set }) => route(id, set));
 */
export function subscribeToSets<Result extends Answer = PredictionSet>(
  options: SubscribeOptions<Result> = {},
): Observable<Result> {
  const { groupId, topic, fromBeginning, ...connection } = parseOptions(subscribeSchema, options);
  const { handle, onProblem = warnOfProblem } = options;

  const ends = new EndWatch();
  const sets$ = new Observable<Result>((subscriber) => {
    const stop = new AbortController();
    const emit = (set: Answer): void => ends.emit(subscriber, set as Result);
    const deliver = handle
      ? async (set: Answer): Promise<void> => {
          await handle(set as Result);
          emit(set);
        }
      : emit;
    const following = { connection, groupId, topics: [topic], fromBeginning, onProblem, signal: stop.signal };
    followSets(following, deliver).catch((error) => subscriber.error(error));
    return () => stop.abort();
  });
  return ends.follow(sets$);
}
