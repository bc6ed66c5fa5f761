import type { KafkaClient, Log, OutgoingMessage } from '../../../kafka/client/types.js';
import { Health } from '../../../kafka/stages/health.js';
import type { Step } from './traffic.js';

const PARTITIONS = 3;

export interface InputTopics {
  predictionsTopic: string[];
  labelsTopic: string[];
}

export type Send = (steps: Step[]) => Promise<unknown>;

/** Creates the input topics that are missing. What it returns writes to the first of each kind, riding out outages. */
export async function openTraffic(
  client: KafkaClient,
  { predictionsTopic, labelsTopic }: InputTopics,
  context: { log: Log; signal: AbortSignal },
): Promise<Send> {
  const topics = [...new Set([...predictionsTopic, ...labelsTopic])];
  await client.createTopics(topics.map((topic) => ({ topic, partitions: PARTITIONS, config: {} })));
  const [toPrediction, toLabel] = await Promise.all(
    [predictionsTopic[0], labelsTopic[0]].map(async (topic) => {
      const partitions = (await client.partitionCount(topic)) ?? PARTITIONS;
      return (number: number, record: { id: string }): OutgoingMessage => ({
        topic,
        partition: number % partitions,
        key: record.id,
        value: JSON.stringify(record),
      });
    }),
  );

  const health = new Health("The demo's traffic", context);
  const writer = await client.openWriter();
  return (steps) => {
    const messages = steps.flatMap(({ scan, labelled }) => [
      ...(scan ? [toPrediction(scan.number, scan.prediction)] : []),
      ...(labelled ? [toLabel(labelled.number, labelled.truth)] : []),
    ]);
    return health.persist(() => writer.send(messages));
  };
}
