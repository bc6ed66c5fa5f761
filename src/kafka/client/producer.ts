import { type BrokerConnection, REQUEST_TIMEOUT_MS } from './broker-connection.js';
import type { Cluster } from './cluster.js';
import { type EncodedBatch, encodeBatch, type ProducerIdentity } from './encode-batch.js';
import { explain, explaining, isTransient, retry, TooLargeError } from './failures.js';
import { Encoder } from './kafkajs.js';
import { byTopic, groupBy, partitionKey } from './partitions.js';
import { CODE, errorFromCode, hasCode } from './protocol/error-codes.js';
import type { OutgoingMessage, Position, TopicPartition } from './types.js';

/** Under a topic's default limit. A larger message travels in a batch of its own. */
const BATCH_BYTES = 1_000_000;
/** A request ends with the batch that passes this, well under a broker's default limit of 100 MiB. */
const REQUEST_BYTES = 16 * 1024 * 1024;
const SLOWEST_BYTES_PER_MS = 1000;
const ALL_REPLICAS = -1;
const SEQUENCE_WRAP = 2 ** 31;

/** One partition's share of a send. */
export interface Queue extends Position {
  messages: OutgoingMessage[];
  sentCount: number;
  /** Kept until it is acknowledged: a broker drops a repeat only if it covers the same sequence numbers. */
  batch?: EncodedBatch;
}

interface ProduceResponse {
  topics: { topicName: string; partitions: { partition: number; errorCode: number; baseOffset: string }[] }[];
}

export function toQueues(messages: readonly OutgoingMessage[]): Queue[] {
  return byTopic(messages).flatMap(({ topic, partitions }) =>
    [...groupBy(partitions, (message) => message.partition)].map(([partition, queued]) => ({
      topic,
      partition,
      messages: queued,
      sentCount: 0,
      offset: -1,
    })),
  );
}

export function writeAction(partitions: readonly TopicPartition[]): string {
  return `write to topic "${byTopic(partitions)
    .map(({ topic }) => topic)
    .join('", "')}"`;
}

/** Idempotent sends under one producer id, one at a time. After a failure its sequence numbers are unknown. */
export class Producer {
  readonly #sequences = new Map<string, number>();
  readonly #batchBytes = new Map<string, number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly identity: ProducerIdentity,
  ) {}

  async send(queues: Queue[]): Promise<Position[]> {
    for (let open = queues; open.length > 0; open = open.filter(isUnsent)) {
      const round = (): Promise<unknown> =>
        this.cluster.askLeaders(open.filter(isUnsent), (connection, led) => this.#produce(connection, led));
      await explaining(writeAction(open), retry(round));
    }
    return queues.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
  }

  async #produce(connection: BrokerConnection, queues: Queue[]): Promise<void> {
    const sending = new Map<string, Queue>();
    let bytes = 0;
    for (const queue of queues) {
      const key = partitionKey(queue);
      const maxBytes = this.#batchBytes.get(queue.topic) ?? BATCH_BYTES;
      queue.batch ??= encodeBatch(
        queue.messages,
        queue.sentCount,
        maxBytes,
        this.identity,
        this.#sequences.get(key) ?? 0,
      );
      sending.set(key, queue);
      bytes += queue.batch.byteLength;
      if (bytes >= REQUEST_BYTES) break;
    }

    const { topics } = await connection.request<ProduceResponse>(
      'Produce',
      { acks: ALL_REPLICAS },
      { waitMs: bytes / SLOWEST_BYTES_PER_MS, pieces: this.#bodyOf([...sending.values()]) },
    );
    const failures = topics.flatMap(({ topicName, partitions }) =>
      partitions.flatMap(({ partition, errorCode, baseOffset }) => {
        const queue = sending.get(partitionKey({ topic: topicName, partition })) as Queue;
        return this.#settle(queue, errorCode, Number(baseOffset)) ?? [];
      }),
    );
    if (failures.length > 0) throw failures.find((failure) => !isTransient(failure)) ?? failures[0];
  }

  #settle(queue: Queue, errorCode: number, baseOffset: number): Error | undefined {
    const { byteLength, count } = queue.batch as EncodedBatch;
    if (errorCode === CODE.NONE) {
      const key = partitionKey(queue);
      this.#sequences.set(key, ((this.#sequences.get(key) ?? 0) + count) % SEQUENCE_WRAP);
      queue.sentCount += count;
      queue.offset = baseOffset + count;
      queue.batch = undefined;
      return undefined;
    }
    const error = errorFromCode(errorCode);
    if (!hasCode(error, CODE.MESSAGE_TOO_LARGE, CODE.RECORD_LIST_TOO_LARGE))
      return isTransient(error) ? error : explain(error, writeAction([queue]));
    if (count === 1) return new TooLargeError(queue.topic, byteLength, error);
    this.#batchBytes.set(queue.topic, byteLength / 2);
    queue.batch = undefined;
    return undefined;
  }

  #bodyOf(queues: Queue[]): Buffer[] {
    const topics = byTopic(queues);
    const body: Buffer[] = [];
    let fields = new Encoder()
      .writeString(this.identity.transactionalId)
      .writeInt16(ALL_REPLICAS)
      .writeInt32(REQUEST_TIMEOUT_MS / 2)
      .writeInt32(topics.length);
    for (const { topic, partitions } of topics) {
      fields.writeString(topic).writeInt32(partitions.length);
      for (const { partition, batch } of partitions) {
        const { byteLength, pieces } = batch as EncodedBatch;
        body.push(fields.writeInt32(partition).writeInt32(byteLength).buffer, ...pieces);
        fields = new Encoder();
      }
    }
    return body;
  }
}

function isUnsent(queue: Queue): boolean {
  return queue.sentCount < queue.messages.length;
}
