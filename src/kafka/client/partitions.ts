import { ConfigError } from '../../errors.js';
import { quote } from '../../records/read-fields.js';
import type { Position, TopicPartition } from './types.js';

export function partitionKey({ topic, partition }: TopicPartition): string {
  return `${topic}/${partition}`;
}

/** A copy that stays as it is while its reader moves on. */
export function copyPosition({ topic, partition, offset, topicId }: Position): Position {
  return { topic, partition, offset, topicId };
}

/** In the shape that most requests take. */
export function byTopic<Item extends TopicPartition>(
  items: readonly Item[],
): { topic: string; partitions: Item[] }[] {
  return [...groupBy(items, (item) => item.topic)].map(([topic, partitions]) => ({ topic, partitions }));
}

export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** For a name that a user's code has chosen. */
export function checkTopicName(topic: unknown): asserts topic is string {
  if (typeof topic !== 'string' || !/^(?!\.\.?$)[\w.-]{1,249}$/.test(topic))
    throw new ConfigError(
      `A topic's name may hold only letters, digits, ".", "_" and "-", not ${quote(topic)}.`,
    );
}
