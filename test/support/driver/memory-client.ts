import { ConfigError, UnavailableError } from '../../../src/errors.js';
import { ClosedError, FencedError, RebalancedError } from '../../../src/kafka/client/failures.js';
import { partitionKey } from '../../../src/kafka/client/partitions.js';
import type { KafkaClient } from '../../../src/kafka/client/types.js';
import type { MemoryLog } from './memory-log.js';

const LONGEST_TRIP_MS = 10;

/** One process's view of a MemoryLog. Each request and each reply takes a seeded time, so a fault can fall between them. */
export class MemoryClient implements KafkaClient {
  /** The chance that a request, or else its reply, is lost. */
  failureRate = 0;
  private isClosed = false;
  private readonly members = new Set();

  constructor(
    private readonly log: MemoryLog,
    private readonly random: () => number,
  ) {}

  /** As after SIGKILL: nothing more is sent, and its groups notice only when its sessions time out. */
  kill() {
    this.isClosed = true;
    for (const member of this.members) setTimeout(member.expel, member.sessionTimeoutMs);
    this.members.clear();
  }

  async close() {
    await Promise.all([...this.members].map((member) => member.leave()));
    this.isClosed = true;
  }

  partitionCount(topic) {
    return this.ask(() => this.log.topics.get(topic)?.length);
  }

  createTopics(specs) {
    return this.ask(() => {
      for (const { topic, partitions } of specs) this.log.createTopic(topic, partitions);
    });
  }

  offsetRanges(topic) {
    return this.ask(() =>
      this.log.topics.get(topic).map(({ low, high }, partition) => ({ partition, low, high })),
    );
  }

  offsetsAtTime(topic, timeMs) {
    return this.ask(() =>
      this.log.topics
        .get(topic)
        .map(({ messages, high }) => messages.find((each) => each.timeMs >= timeMs)?.offset ?? high),
    );
  }

  committedOffsets(groupId, partitions) {
    return this.ask(() =>
      partitions.flatMap((each) => this.log.group(groupId).offsets.get(partitionKey(each)) ?? []),
    );
  }

  deleteRecordsBefore(position) {
    return this.ask(() => this.log.deleteBefore(position));
  }

  async openReader() {
    const { log } = this;
    let isClosed = false;
    let wake = () => {};
    const fetch = async (asked, { maxWaitMs, maxBytesPerPartition }) => {
      const positions = asked.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
      const hasNews = () => positions.some((each) => each.offset !== log.partition(each).high);
      const deadlineMs = performance.now() + maxWaitMs;
      while (!isClosed && !hasNews() && performance.now() < deadlineMs) {
        await new Promise<void>((resolve) => {
          const timer = setTimeout(() => wake(), deadlineMs - performance.now());
          wake = () => {
            clearTimeout(timer);
            log.waiters.delete(wake);
            resolve();
          };
          log.waiters.add(wake);
        });
      }
      if (isClosed) throw new ClosedError();
      return this.ask(() => positions.map((each) => log.read(each, maxBytesPerPartition)));
    };
    const close = async () => {
      isClosed = true;
      wake();
    };
    return { fetch, close };
  }

  async openWriter() {
    return { send: (messages) => this.ask(() => this.log.append(messages)), close: async () => {} };
  }

  async openTransactionalWriter(id) {
    const { log } = this;
    const epoch = await this.ask(() => log.epochs.set(id, (log.epochs.get(id) ?? 0) + 1).get(id));
    const asHolder = (work) =>
      this.ask(() => {
        if (log.epochs.get(id) !== epoch) throw new FencedError(`Another writer took over "${id}".`);
        return work();
      });
    const begin = async () => {
      const sent = [];
      return {
        // The ends are exact for a partition that has one writer.
        send: (messages) => asHolder(() => sent.push(...messages) && log.endsAfter(sent)),
        commit: (consumed) =>
          asHolder(() => {
            const group = consumed && log.group(consumed.groupMetadata.groupId);
            if (group && group.generation !== consumed.groupMetadata.generation)
              throw new RebalancedError('The group has rebalanced.');
            group?.commit(consumed.offsets);
            log.append(sent, { isTransaction: true });
          }),
      };
    };
    return { begin, checkAccess: () => this.ask(() => {}), close: async () => {} };
  }

  async checkGroup({ groupId, topics }) {
    await this.travel();
    const [member] = this.log.group(groupId).members;
    if (member && String(member.topics.toSorted()) !== String(topics.toSorted()))
      throw new ConfigError(`Group "${groupId}" has live members that read other topics.`);
  }

  async joinGroup({ groupId, topics, sessionTimeoutMs }) {
    await this.checkGroup({ groupId, topics });
    const group = this.log.group(groupId);
    const member = {
      memberId: `member-${++this.log.membersSoFar}`,
      topics,
      sessionTimeoutMs,
      partitions: [],
      groupMetadata: undefined,
      outForMs: 0,
      confirm: (partition) => this.ask(() => member.partitions.includes(partition)).catch(() => false),
      commit: (offsets) => this.ask(() => group.commit(offsets) ?? true),
      expel: () => {
        member.partitions = [];
        if (group.members.delete(member)) group.rebalance();
      },
      leave: async () => {
        if (this.members.delete(member)) member.expel();
      },
    };
    this.members.add(member);
    group.members.add(member);
    group.rebalance();
    return member;
  }

  private async ask(work) {
    await this.travel();
    const result = work();
    await this.travel();
    return result;
  }

  private async travel() {
    await new Promise((resolve) => setTimeout(resolve, Math.ceil(this.random() * LONGEST_TRIP_MS)));
    if (this.isClosed) throw new ClosedError();
    if (this.random() < this.failureRate) throw new UnavailableError('The connection was lost.');
  }
}
