import { isDeepStrictEqual } from 'node:util';
import { partitionKey } from '../client/partitions.js';
import type { KafkaClient, Membership, Position, TopicPartition } from '../client/types.js';

const TOPIC_CHECK_MS = 5000;

/** Which partitions a subscriber reads, and how far it has delivered each. A group shares and stores both. */
export class Cursor {
  /** The reader moves their offsets as it delivers. */
  held: Position[] = [];
  readonly #delivered = new Map<string, Position>();
  #committed: readonly Position[] = [];
  /** The group's assignment at the last review. */
  #assigned?: readonly number[];
  #reviewAtMs = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly membership: Membership | undefined,
    private readonly options: { topics: readonly string[]; fromBeginning: boolean },
  ) {}

  /** True from a rebalance until the next review. */
  get isOutdated(): boolean {
    return this.membership?.partitions !== this.#assigned;
  }

  positionOf(where: TopicPartition): Position {
    return this.#delivered.get(partitionKey(where)) as Position;
  }

  async commit(positions: readonly Position[]): Promise<void> {
    const own = positions.filter(({ partition }) => this.membership?.partitions.includes(partition));
    if (own.length === 0 || isDeepStrictEqual(own, this.#committed)) return;
    if (await this.membership?.commit(own)) this.#committed = own;
  }

  async reviewIfDue(): Promise<void> {
    const { client, membership } = this;
    // A group notices new partitions by itself, and rebalances.
    if (membership ? !this.isOutdated : performance.now() < this.#reviewAtMs) return;
    const assigned = membership?.partitions;
    const ranges = [];
    for (const topic of this.options.topics)
      for (const range of await client.offsetRanges(topic)) ranges.push({ topic, ...range });
    const stored = membership ? await client.committedOffsets(membership.groupMetadata.groupId, ranges) : [];
    // Only the very first start may skip: a partition added since then holds records that nobody has read.
    const isFirstStart = stored.length === 0 && this.#delivered.size === 0;
    for (const position of stored)
      if (position.offset > (this.positionOf(position)?.offset ?? -1))
        this.#delivered.set(partitionKey(position), { ...position });
    const all = ranges.map(({ topic, partition, low, high, topicId }) => {
      const offset = isFirstStart && !this.options.fromBeginning ? high : low;
      const position = this.positionOf({ topic, partition }) ?? { topic, partition, offset };
      position.topicId ??= topicId;
      this.#delivered.set(partitionKey(position), position);
      return position;
    });
    // The start is stored for every partition, or a restart before the first record would choose a later one.
    if (isFirstStart) await membership?.commit(all);
    this.#assigned = assigned;
    this.held = all.filter(({ partition }) => assigned?.includes(partition) ?? true);
    this.#reviewAtMs = performance.now() + TOPIC_CHECK_MS;
  }
}
