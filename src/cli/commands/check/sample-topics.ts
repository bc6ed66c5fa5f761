import { UnavailableError } from '../../../errors.js';
import { createDecoder } from '../../../formats/decoder.js';
import type { FormatOptions } from '../../../formats/options.js';
import { connectKafka } from '../../../kafka/client/connect.js';
import type { ConnectionOptions } from '../../../kafka/client/options.js';
import type { Fetched, KafkaClient, OffsetRange } from '../../../kafka/client/types.js';
import { checkInputTopics, rolesOf } from '../../../kafka/topics/topics.js';
import type { Inspection } from './inspection.js';

interface TopicOptions {
  predictionsTopic: string[];
  labelsTopic: string[];
  sample: number;
}

const FETCH = { maxWaitMs: 200, maxBytesPerPartition: 1024 * 1024 };

/** A partition that gives nothing for this many fetches in a row is left, so that a check always ends. */
const MOST_IDLE_FETCHES = 10;

/** Inspects the newest messages of each input topic. It joins no group, commits nothing and creates nothing. */
export async function sampleTopics(
  inspection: Inspection,
  options: ConnectionOptions & FormatOptions & TopicOptions,
  signal: AbortSignal,
): Promise<void> {
  const decoder = createDecoder(options, {
    keepsRecords: true,
    onRegistryWait(reason): never {
      throw new UnavailableError(reason);
    },
  });
  const client = await connectKafka(options);
  try {
    const inputs = rolesOf(options);
    await checkInputTopics(client, inputs);
    for (const [topic, role] of inputs) {
      const source = inspection.addSource(`topic ${topic}`);
      const whole = await client.offsetRanges(topic);
      const share = Math.ceil(options.sample / whole.filter(({ low, high }) => high > low).length);
      source.isPartial = whole.some(({ low, high }) => high - low > share);
      const newest = whole.map((range) => ({ ...range, low: Math.max(range.low, range.high - share) }));
      for await (const { partition, messages } of readRanges(client, topic, newest, signal)) {
        await decoder.prepare(messages, signal, topic);
        for (const message of messages) {
          const place = `partition ${partition}, offset ${message.offset}`;
          inspection.inspect(source, place, () => decoder.decode(message, role, topic));
        }
      }
    }
  } finally {
    await client.close();
  }
}

async function* readRanges(
  client: KafkaClient,
  topic: string,
  ranges: readonly OffsetRange[],
  signal: AbortSignal,
): AsyncGenerator<Fetched> {
  const reader = await client.openReader();
  for (const { partition, low, high } of ranges) {
    for (let offset = low, end = high, idle = 0; offset < end && idle < MOST_IDLE_FETCHES; ) {
      signal.throwIfAborted();
      const [fetched] = await reader.fetch([{ topic, partition, offset }], FETCH);
      idle = fetched && fetched.nextOffset > offset ? 0 : idle + 1;
      if (!fetched) continue;
      if (fetched.outOfRange) break;
      yield { ...fetched, messages: fetched.messages.filter((message) => message.offset < high) };
      offset = fetched.nextOffset;
      end = Math.min(high, fetched.stableOffset);
    }
  }
  await reader.close();
}
