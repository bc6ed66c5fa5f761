import kafkajs, { type Admin } from 'kafkajs';
import { startBroker } from '../../../scripts/broker/local-broker.js';
import type { KafkaClient } from '../../../src/kafka/client/types.js';
import { importBuilt } from '../harness/built.js';

/** A broker of the benchmark's own, and the clients that load and inspect it. */
export interface Cluster {
  address: string;
  client: KafkaClient;
  admin: Admin;
}

export async function withCluster(use: (cluster: Cluster) => Promise<void>): Promise<void> {
  const { connectKafka } = await importBuilt('kafka/client/connect');
  const broker = await startBroker({ settings: { 'log.segment.delete.delay.ms': 0 } });
  const { address } = broker;
  const admin = new kafkajs.Kafka({ brokers: [address], logLevel: kafkajs.logLevel.NOTHING }).admin();
  let client: KafkaClient | undefined;
  try {
    client = await connectKafka({ brokers: [address] });
    await use({ address, client, admin });
  } finally {
    await client?.close();
    await broker.remove();
  }
}

/** Connects only for the moment, since an idle kafkajs client takes some CPU. */
export async function deleteTopics({ admin }: Cluster, prefix: string): Promise<void> {
  await admin.connect();
  const topics = (await admin.listTopics()).filter((topic) => topic.includes(prefix));
  await admin.deleteTopics({ topics, timeout: 30_000 }).finally(() => admin.disconnect());
}
