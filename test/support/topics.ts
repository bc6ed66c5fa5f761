import type { KafkaClient } from '../../src/kafka/client/types.js';

/** Every committed message that a topic holds now, partition by partition. */
export async function readTopic(client: KafkaClient, topic: string) {
  const reader = await client.openReader();
  const messages = [];
  for (const { partition, low } of await client.offsetRanges(topic)) {
    for (let offset = low, end = Infinity; offset < end; ) {
      const [fetched] = await reader.fetch([{ topic, partition, offset }], {
        maxWaitMs: 0,
        maxBytesPerPartition: 8 << 20,
      });
      if (!fetched) continue;
      if (fetched.outOfRange) throw new Error(`${topic} was trimmed while it was read`);
      for (const message of fetched.messages) messages.push(Object.assign(message, { partition }));
      offset = fetched.nextOffset;
      end = Math.min(end, fetched.stableOffset);
    }
  }
  await reader.close();
  return messages;
}
