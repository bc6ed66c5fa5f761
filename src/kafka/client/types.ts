/** The whole of what Coverset asks of a Kafka client. Nothing outside this folder knows kafkajs. */

export type Headers = Record<string, Buffer | Buffer[]>;

export interface TopicPartition {
  topic: string;
  partition: number;
}

export interface Position extends TopicPartition {
  offset: number;
  /** Tells a topic from an earlier one of its name, whose offsets mean nothing here. Kafka has had it since 2.8. */
  topicId?: string;
}

export interface IncomingMessage {
  offset: number;
  timeMs: number;
  key: Buffer | null;
  value: Buffer | null;
  headers: Headers;
  /** Set on an empty stand-in for records that are corrupt or past a limit. It says which, and why. */
  unreadable?: string;
}

export interface OutgoingMessage extends TopicPartition {
  key?: Buffer | string | null;
  value: Buffer | string | null;
  headers?: Record<string, Buffer | string | Buffer[]>;
}

export interface Fetched extends TopicPartition {
  /** Committed records from the asked offset on: no aborted ones and no control records. */
  messages: IncomingMessage[];
  /** Where to read next. It moves past aborted, control and compacted records too. */
  nextOffset: number;
  /** The end of the partition, open transactions included. */
  highWatermark: number;
  /** The first offset of the oldest open transaction, or else the high watermark. */
  stableOffset: number;
  /** The asked offset is not in the partition, or the asked topic id is gone. Nothing was read or reset. */
  outOfRange: boolean;
  /** That of the response which the messages lie in, for `recycle`. */
  memory?: ArrayBufferLike;
}

export interface FetchOptions {
  maxWaitMs: number;
  maxBytesPerPartition: number;
}

/** Reads given positions with `read_committed`, outside any group. One fetch at a time. */
export interface Reader {
  /** Resolves when any broker has data, or after `maxWaitMs`. A partition may be absent from the answer. */
  fetch(positions: readonly Position[], options: FetchOptions): Promise<Fetched[]>;
  close(): Promise<void>;
}

/** A member's place in one generation of a group. */
export interface GroupMetadata {
  groupId: string;
  memberId: string;
  generation: number;
}

export interface Transaction {
  /** Keeps each partition's order. Resolves to the offset after the last message, for each partition written. */
  send(messages: readonly OutgoingMessage[]): Promise<Position[]>;
  /** Commits what was sent, together with a group's offsets. If the group has moved on, it is a RebalancedError. */
  commit(offsets?: { groupMetadata: GroupMetadata; offsets: readonly Position[] }): Promise<void>;
}

/** The one holder of a transactional id. After any failure it is useless: close it and open another. */
export interface TransactionalWriter {
  begin(): Promise<Transaction>;
  /** Throws the ConfigError that a write to the topic would, if an ACL is missing, but writes nothing. */
  checkAccess(topic: string): Promise<void>;
  close(): Promise<void>;
}

/** An idempotent writer without transactions. */
export interface Writer {
  send(messages: readonly OutgoingMessage[]): Promise<Position[]>;
  close(): Promise<void>;
}

/**
 * A membership in a consumer group, used only to share out partition numbers: equal numbers of all its topics go to
 * one member, and stay there through a rebalance where balance allows. It heartbeats and rejoins by itself.
 */
export interface Membership {
  /** The partition numbers held in the latest generation. Empty while this member is out of the group. */
  readonly partitions: readonly number[];
  /** A new object for each generation that this member has been in. */
  readonly groupMetadata: GroupMetadata;
  /** How long this member has been out of the group, or 0. A rebalance does not put it out. */
  readonly outForMs: number;
  /** Asks the coordinator now. True only if this member is in the current generation and holds the number. */
  confirm(partition: number): Promise<boolean>;
  /** Commits offsets outside any transaction. False if the group has moved on, and nothing was committed. */
  commit(offsets: readonly Position[]): Promise<boolean>;
  /** Leaves the group, so that the others take over at once. */
  leave(): Promise<void>;
}

export interface MembershipOptions {
  groupId: string;
  /** A topic that gains partitions starts a rebalance within about ten seconds. */
  topics: readonly string[];
  /** Ends the ConfigError for a newcomer whose topics are not those of the group's members. */
  otherTopicsAdvice?: string;
  sessionTimeoutMs: number;
}

export interface TopicSpec {
  topic: string;
  partitions: number;
  config: Record<string, string>;
  /** Tried in turn, if the cluster's policy refuses `config`. */
  fallbackConfigs?: readonly Record<string, string>[];
}

export interface OffsetRange {
  partition: number;
  low: number;
  /** The high watermark, open transactions included. */
  high: number;
  topicId?: string;
}

export interface KafkaClient {
  /** Fresh from the cluster. Undefined if the topic does not exist; asking never creates it. */
  partitionCount(topic: string): Promise<number | undefined>;
  /** Creates those that are missing, at the cluster's default replication, and waits for their leaders. */
  createTopics(specs: readonly TopicSpec[]): Promise<void>;
  offsetRanges(topic: string): Promise<OffsetRange[]>;
  /** For each partition, the offset of the first message from that time on, or else the partition's end. */
  offsetsAtTime(topic: string, timeMs: number): Promise<number[]>;
  /** Those of `partitions` for which the group has an offset. It waits for offsets that a transaction holds. */
  committedOffsets(groupId: string, partitions: readonly TopicPartition[]): Promise<Position[]>;
  deleteRecordsBefore(position: Position): Promise<void>;
  openReader(): Promise<Reader>;
  openWriter(): Promise<Writer>;
  /** Resolves once every earlier holder of the id is fenced and its last transaction is settled. */
  openTransactionalWriter(
    transactionalId: string,
    transactionTimeoutMs: number,
  ): Promise<TransactionalWriter>;
  /** Throws the ConfigError that joining would, but starts no rebalance. */
  checkGroup(options: MembershipOptions): Promise<void>;
  joinGroup(options: MembershipOptions): Promise<Membership>;
  /** Closes everything that was opened through this client. */
  close(): Promise<void>;
}

/** Shaped like pino's logger. */
export type Log = Record<'debug' | 'info' | 'warn' | 'error', (fields: object, message: string) => void>;
