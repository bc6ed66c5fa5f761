import { partitionKey } from '../client/partitions.js';
import type { KafkaClient, Membership, Position, TopicPartition } from '../client/types.js';

const SESSION_TIMEOUT_MS = 10_000;
const TOPIC_CHECK_MS = 5000;

export interface CursorOptions {
  topics: readonly string[];
  groupId?: string;
  fromBeginning: boolean;
}

/** Which partitions a subscriber reads, and how far it has delivered each. A group shares and stores both. */
export class Cursor {
  isJoining = false;
  readonly #delivered = new Map<string, Position>();
  readonly #committedOffsets = new Map<string, number>();
  #membership?: Membership;
  /** The group's assignment at the last review. */
  #assigned?: readonly number[];
  #held: Position[] = [];
  #reviewAtMs = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly options: CursorOptions,
  ) {}

  /** Where to read next. The reader moves their offsets as it delivers. */
  async positions(): Promise<Position[]> {
    const membership = await this.#join();
    // A group notices new partitions by itself, and rebalances.
    if (membership ? this.isOutdated : performance.now() >= this.#reviewAtMs) await this.#review(membership);
    return this.#held;
  }

  /** True from a rebalance until `positions` has caught up with it. */
  get isOutdated(): boolean {
    return this.#membership?.partitions !== this.#assigned;
  }

  positionOf(where: TopicPartition): Position {
    return this.#delivered.get(partitionKey(where)) as Position;
  }

  /** After a gap, which may lead backwards. */
  restart(position: Position, from: Pick<Position, 'offset' | 'topicId'>): void {
    Object.assign(position, from);
    this.#committedOffsets.delete(partitionKey(position));
  }

  /** A copy of how far each held partition has been delivered. */
  snapshot(): Position[] {
    return this.#held.map((position) => ({ ...position }));
  }

  /** It never rewinds a partition, which other members may have held since this one last did. */
  async commit(positions: readonly Position[]): Promise<void> {
    const membership = this.#membership;
    const moved = positions.filter((position) => {
      const committed = this.#committedOffsets.get(partitionKey(position));
      const isAhead = committed === undefined || position.offset > committed;
      // A position may have been held back since before its topic was made anew.
      const { offset, topicId } = this.positionOf(position);
      const isCurrent = position.topicId === topicId && position.offset <= offset;
      return isAhead && isCurrent && membership?.partitions.includes(position.partition);
    });
    if (moved.length === 0 || !(await membership?.commit(moved))) return;
    for (const position of moved) this.#committedOffsets.set(partitionKey(position), position.offset);
  }

  async #join(): Promise<Membership | undefined> {
    const { groupId, topics } = this.options;
    if (groupId === undefined || this.#membership) return this.#membership;
    this.isJoining = true;
    this.#membership = await this.client.joinGroup({ groupId, topics, sessionTimeoutMs: SESSION_TIMEOUT_MS });
    this.isJoining = false;
    return this.#membership;
  }

  async #review(membership: Membership | undefined): Promise<void> {
    const { groupId, topics, fromBeginning } = this.options;
    const assigned = membership?.partitions;
    const ranges = [];
    for (const topic of topics)
      for (const range of await this.client.offsetRanges(topic)) ranges.push({ topic, ...range });
    const committed = groupId === undefined ? [] : await this.client.committedOffsets(groupId, ranges);

    // Only the very first start may skip: a partition added since then holds records that nobody has read.
    const isFirstStart = committed.length === 0 && this.#delivered.size === 0;
    for (const position of committed) this.#adopt(position);
    const all = ranges.map(({ topic, partition, low, high, topicId }) => {
      const key = partitionKey({ topic, partition });
      const start = { topic, partition, offset: isFirstStart && !fromBeginning ? high : low };
      const position: Position = this.#delivered.get(key) ?? start;
      position.topicId ??= topicId;
      this.#delivered.set(key, position);
      return position;
    });
    // The start is stored for every partition, or a restart before the first record would choose a later one.
    if (isFirstStart) await membership?.commit(all);

    this.#assigned = assigned;
    this.#held = all.filter(({ partition }) => assigned?.includes(partition) ?? true);
    this.#reviewAtMs = performance.now() + TOPIC_CHECK_MS;
  }

  /** Takes up the group's offset, unless this member has itself delivered more of the same topic. */
  #adopt(committed: Position): void {
    const key = partitionKey(committed);
    const own = this.#delivered.get(key);
    const isOwnAhead =
      own && own.offset > committed.offset && own.topicId === (committed.topicId ?? own.topicId);
    if (!isOwnAhead) this.#delivered.set(key, { ...committed });
    this.#committedOffsets.set(key, committed.offset);
  }
}
