import { messageOf, RecordError } from '../../errors.js';
import type { Answer } from '../../records/records.js';
import { type Following, follow } from './follow.js';
import { readSet } from './read-set.js';

/** Delivers a topic's committed sets until the signal aborts. A set is delivered once `take` returns or resolves. */
export function followSets(
  options: Omit<Following, 'deliver'>,
  take: (set: Answer, json: string) => unknown,
): Promise<void> {
  return follow({
    ...options,
    deliver({ value, unreadable }, source): unknown {
      const json = value?.toString() ?? '';
      let set: Answer;
      try {
        if (unreadable) throw new RecordError(unreadable);
        set = readSet(json);
      } catch (error) {
        const message = `Offset ${source.offset} of ${source.topic}/${source.partition} is not a prediction set: ${messageOf(error)}.`;
        return options.onProblem({ kind: 'not-a-set', message, ...source, value });
      }
      return take(set, json);
    },
  });
}
