import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { connectKafka } from '../../src/kafka/client/connect.js';
import { startStages } from '../../src/kafka/service.js';
import { brokers as sharedBrokers, uniqueName } from './broker.js';
import { startCli } from './cli.js';
import { readTopic } from './topics.js';

export const PATIENTLY = { timeout: 90_000, interval: 100 };

/** A service's input topics and names, unique to one test, and cleaned up after it. */
export async function newDeployment({
  predictions = 2,
  labels = 2,
  brokers = sharedBrokers,
  name = 'app',
  predictionsConfig = {},
} = {}) {
  const appId = uniqueName(name);
  const stateDir = mkdtempSync(join(tmpdir(), 'coverset-test-'));
  const topics = { predictionsTopic: `${appId}-p`, labelsTopic: `${appId}-l`, setsTopic: `${appId}-sets` };
  const client = await connectKafka({ brokers });
  const stops = [];
  onTestFinished(async () => {
    await Promise.allSettled(stops.map((stop) => stop()));
    await client.close();
    rmSync(stateDir, { recursive: true, force: true });
  });
  await client.createTopics([
    { topic: topics.predictionsTopic, partitions: predictions, config: predictionsConfig },
    { topic: topics.labelsTopic, partitions: labels, config: {} },
  ]);
  const writer = await client.openWriter();
  const sendTo = (topic, partitions) => (records) =>
    writer.send(
      records.map((record, i) => ({
        topic,
        partition: i % partitions,
        value: typeof record === 'string' || Buffer.isBuffer(record) ? record : JSON.stringify(record),
      })),
    );
  const readJson = async (topic) =>
    (await readTopic(client, topic)).map(({ value }) => JSON.parse(String(value)));
  const logs = [];
  const logAt = (level) => (fields, message) => logs.push({ level, ...fields, message });
  const log = { debug: () => {}, info: logAt('info'), warn: logAt('warn'), error: logAt('error') };
  return {
    appId,
    stateDir,
    ...topics,
    client,
    writer,
    logs,
    sendPredictions: sendTo(topics.predictionsTopic, predictions),
    sendLabels: sendTo(topics.labelsTopic, labels),
    readJson,
    readSets: () => readJson(topics.setsTopic),
    readDeadLetters: () => readTopic(client, `${appId}-dead-letters`),

    /** In this process. */
    async start(options = {}, parts = {}) {
      const service = await startStages(
        { brokers, appId, stateDir, ...topics, ...options },
        { log, ...parts },
      );
      service.done.catch(() => {});
      stops.push(service.stop);
      return service;
    },

    /** `coverset run` in a process of its own. */
    spawn(args = [], cliOptions = {}) {
      const given = { brokers: brokers.join(), appId, stateDir, ...topics };
      const flags = Object.entries(given).flatMap(([key, value]) => [
        `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`,
        value,
      ]);
      const cli = startCli(['run', ...flags, '--port', '0', ...args], cliOptions);
      stops.push(() => cli.child.kill('SIGKILL') && cli.done);
      return { ...cli, url: () => /http:\/\/[\d.:]+/.exec(cli.output.stderr)?.[0] };
    },
  };
}
