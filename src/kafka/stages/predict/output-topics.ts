import { hashId } from '../../../conformal/draw.js';
import { ConfigError } from '../../../errors.js';
import type { OutgoingMessage } from '../../client/types.js';
import { ownTopics } from '../../topics/topics.js';
import type { Context } from '../context.js';

/** A topic may gain partitions, or be deleted. */
const MEMORY_MS = 10_000;

/** The topics that a user's pipeline writes to. */
export class OutputTopics {
  private readonly partitionCounts = new Map<string, number>();
  private forgetAtMs = 0;
  private rounds = 0;

  constructor(private readonly context: Context) {}

  /** Gives each message its partition: by its key, or else the next in turn for each round. */
  async place(messages: OutgoingMessage[]): Promise<void> {
    const counts = this.partitionCounts;
    if (performance.now() >= this.forgetAtMs) {
      counts.clear();
      this.forgetAtMs = performance.now() + MEMORY_MS;
    }
    this.rounds++;
    for (const message of messages) {
      const { topic, key } = message;
      const count = counts.get(topic) ?? (await this.prepare(topic));
      const text = typeof key === 'string' ? key : key?.toString();
      message.partition = (text === undefined ? this.rounds : hashId(text) >>> 0) % count;
    }
  }

  /** Throws for a topic whose readers count on Coverset being its only writer. */
  checkIsFree(topic: string): void {
    const { appId, topics } = this.context;
    if (this.partitionCounts.has(topic)) return;
    if (topic === topics.sets || (topic.startsWith(appId) && Object.values(ownTopics(appId)).includes(topic)))
      throw new ConfigError(`topic "${topic}" is written by Coverset alone. Emit to another`);
  }

  private async prepare(topic: string): Promise<number> {
    const { client, topics } = this.context;
    await client.createTopics([{ topic, partitions: topics.setsPartitions, config: {} }]);
    const count = (await client.offsetRanges(topic)).length;
    this.partitionCounts.set(topic, count);
    return count;
  }
}
