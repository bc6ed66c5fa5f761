/** The floor for a service on stock kafkajs: it parses both topics and answers each prediction, in transactions. */
import kafkajs, { type Batch, type KafkaMessage, type Transaction } from 'kafkajs';
import type { Wiring } from '../kafka/services.js';
import { standInSet } from './stand-in-set.js';

const COMMIT_INTERVAL_MS = 100;
/** The cost of a send grows with the square of its messages for one partition. */
const MESSAGES_PER_SEND = 1000;

const { broker, appId, predictionsTopic, labelsTopic, setsTopic, flags }: Wiring = JSON.parse(
  process.argv[2],
);
const isPacked = flags.includes('--packed');
// By default it sleeps 300 ms when a transaction follows closely on the last.
const retry = { initialRetryTime: 10, retries: 12 };
const kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING, retry });
const consumer = kafka.consumer({
  groupId: appId,
  maxWaitTimeInMs: 100,
  maxBytesPerPartition: 2 * 1024 * 1024,
});
const producer = kafka.producer({ transactionalId: appId, idempotent: true, maxInFlightRequests: 1, retry });

let transaction: Transaction | undefined;
const nextOffsets = new Map<string, { topic: string; partitions: { partition: number; offset: string }[] }>();
/** Batches and commits take turns. */
let lastTurn: Promise<void> = Promise.resolve();

function takeTurn(work: () => Promise<void>): Promise<void> {
  lastTurn = lastTurn.then(work);
  return lastTurn;
}

function answer({ key, value }: KafkaMessage): string {
  const bytes = value as Buffer;
  if (isPacked) return standInSet(String(key), new Float32Array(new Uint8Array(bytes).buffer));
  const { id, probs } = JSON.parse(bytes.toString());
  return standInSet(id, probs);
}

async function handle(batch: Batch): Promise<void> {
  const { topic, partition, messages } = batch;
  if (!transaction) {
    transaction = await producer.transaction();
    setTimeout(() => takeTurn(commit), COMMIT_INTERVAL_MS);
  }
  if (topic === labelsTopic) {
    for (const { value } of messages) JSON.parse(String(value));
  } else {
    const sets = messages.map((message) => ({ partition, key: message.key, value: answer(message) }));
    for (let first = 0; first < sets.length; first += MESSAGES_PER_SEND) {
      await transaction.send({ topic: setsTopic, messages: sets.slice(first, first + MESSAGES_PER_SEND) });
    }
  }
  const offset = String(Number(batch.lastOffset()) + 1);
  nextOffsets.set(`${topic} ${partition}`, { topic, partitions: [{ partition, offset }] });
}

async function commit(): Promise<void> {
  const topics = [predictionsTopic, labelsTopic].map((topic) => ({
    topic,
    partitions: [...nextOffsets.values()].flatMap((each) => (each.topic === topic ? each.partitions : [])),
  }));
  await transaction?.sendOffsets({
    consumerGroupId: appId,
    topics: topics.filter(({ partitions }) => partitions.length),
  });
  await transaction?.commit();
  transaction = undefined;
  nextOffsets.clear();
}

await Promise.all([consumer.connect(), producer.connect()]);
await consumer.subscribe({ topics: [predictionsTopic, labelsTopic], fromBeginning: true });
await consumer.run({ autoCommit: false, eachBatch: ({ batch }) => takeTurn(() => handle(batch)) });
