import type { TestProject } from 'vitest/node';
import { startBroker } from '../../scripts/broker/local-broker.js';
import { messageOf } from '../../src/errors.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** Empty when no broker could be had. */
    brokers: string[];
  }
}

export default async function setup(project: TestProject) {
  if (process.env.KAFKA_BROKERS) {
    project.provide('brokers', process.env.KAFKA_BROKERS.split(','));
    return undefined;
  }
  try {
    const broker = await startBroker();
    project.provide('brokers', [broker.address]);
    return () => broker.remove();
  } catch (error) {
    if (process.env.CI === 'true') throw error;
    const { testFiles } = await project.globTestFiles();
    console.warn(`No Kafka broker: ${messageOf(error)}\nSet KAFKA_BROKERS to use one of your own. Skipping:`);
    for (const file of testFiles) console.warn(`  ${file}`);
    project.provide('brokers', []);
    return undefined;
  }
}
