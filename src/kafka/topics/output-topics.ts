import { hashId } from '../../conformal/draw.js';
import { checkTopicName } from '../client/partitions.js';
import type { KafkaClient, OutgoingMessage } from '../client/types.js';

const MEMORY_MS = 10_000;

/** The topics that users' operators write to. Those that are missing are created. */
export class OutputTopics {
  private readonly partitionCounts = new Map<string, number>();
  private batches = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly newPartitions: number,
  ) {}

  /** Gives each message its partition: by its key, or else the next in turn for each batch. */
  async place(messages: readonly OutgoingMessage[]): Promise<void> {
    this.batches++;
    for (const message of messages) {
      const { topic, key } = message;
      const count = this.partitionCounts.get(topic) ?? (await this.prepare(topic));
      message.partition = (key == null ? this.batches : hashId(key.toString()) >>> 0) % count;
    }
  }

  /** Resolves to its number of partitions. */
  async prepare(topic: string): Promise<number> {
    checkTopicName(topic);
    await this.client.createTopics([{ topic, partitions: this.newPartitions, config: {} }]);
    const count = (await this.client.offsetRanges(topic)).length;
    this.partitionCounts.set(topic, count);
    // A topic may gain partitions, or be deleted.
    setTimeout(() => this.partitionCounts.delete(topic), MEMORY_MS).unref();
    return count;
  }
}
