import type { KafkaClient, Membership, Position } from '../client/types.js';

const SESSION_TIMEOUT_MS = 10_000;
const TOPIC_CHECK_MS = 5000;

export interface ProgressOptions {
  topic: string;
  groupId?: string;
  fromBeginning: boolean;
}

/** Which partitions a subscriber reads, and how far it has delivered each. A group shares and stores both. */
export class Progress {
  isJoining = false;
  readonly #offsets = new Map<number, number>();
  readonly #uncommitted = new Set<number>();
  #membership?: Membership;
  #held: readonly number[] = [];
  #reviewAtMs = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly options: ProgressOptions,
  ) {}

  async positions(): Promise<Position[]> {
    const membership = await this.#join();
    const isStale = membership ? membership.partitions !== this.#held : performance.now() >= this.#reviewAtMs;
    if (isStale) await this.#review(membership);
    return this.#toPositions(this.#held);
  }

  /** False from a rebalance until `positions` has caught up with it. */
  holds(partition: number): boolean {
    return (
      !this.#membership || (this.#membership.partitions === this.#held && this.#held.includes(partition))
    );
  }

  moveTo(partition: number, offset: number): void {
    if (this.#offsets.get(partition) !== offset) this.#uncommitted.add(partition);
    this.#offsets.set(partition, offset);
  }

  async commit(): Promise<void> {
    const membership = this.#membership;
    const partitions = membership?.partitions.filter((partition) => this.#uncommitted.has(partition)) ?? [];
    if (partitions.length === 0 || !(await membership?.commit(this.#toPositions(partitions)))) return;
    for (const partition of partitions) this.#uncommitted.delete(partition);
  }

  async #join(): Promise<Membership | undefined> {
    const { groupId, topic } = this.options;
    if (groupId === undefined || this.#membership) return this.#membership;
    this.isJoining = true;
    this.#membership = await this.client.joinGroup({
      groupId,
      topics: [topic],
      sessionTimeoutMs: SESSION_TIMEOUT_MS,
    });
    this.isJoining = false;
    return this.#membership;
  }

  async #review(membership: Membership | undefined): Promise<void> {
    const { groupId, topic, fromBeginning } = this.options;
    const assigned = membership?.partitions;
    const ranges = await this.client.offsetRanges(topic);
    const all = ranges.map(({ partition }) => partition);
    const committed =
      groupId === undefined
        ? []
        : await this.client.committedOffsets(
            groupId,
            all.map((partition) => ({ topic, partition })),
          );

    // Only the very first start may skip: a partition added since then holds sets that nobody has read.
    const isFirstStart = committed.length === 0 && this.#offsets.size === 0;
    // What is left over from an earlier turn at a partition must never rewind the members who held it since.
    this.#uncommitted.clear();
    for (const { partition, offset } of committed) {
      if ((this.#offsets.get(partition) ?? 0) > offset && assigned?.includes(partition))
        this.#uncommitted.add(partition);
      this.#offsets.set(partition, Math.max(offset, this.#offsets.get(partition) ?? 0));
    }
    for (const { partition, low, high } of ranges) {
      if (!this.#offsets.has(partition))
        this.#offsets.set(partition, isFirstStart && !fromBeginning ? high : low);
    }
    // The start is stored for every partition, or a restart before the first set would choose a later one.
    if (membership && committed.length === 0) await membership.commit(this.#toPositions(all));

    this.#held = assigned ?? all;
    this.#reviewAtMs = performance.now() + TOPIC_CHECK_MS;
  }

  #toPositions(partitions: readonly number[]): Position[] {
    const { topic } = this.options;
    return partitions.map((partition) => ({ topic, partition, offset: this.#offsets.get(partition) ?? 0 }));
  }
}
