import type { TestProject } from 'vitest/node';
import { installKafka } from '../../scripts/broker/install.js';
import { startBroker } from '../../scripts/broker/local-broker.js';
import { messageOf } from '../../src/errors.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** Empty when no broker could be had. */
    brokers: string[];
    canStartBrokers: boolean;
  }
}

export default async function setup(project: TestProject) {
  const named = process.env.KAFKA_BROKERS ? process.env.KAFKA_BROKERS.split(',') : undefined;
  try {
    await installKafka();
    const broker = named ? undefined : await startBroker();
    project.provide('brokers', named ?? [broker.address]);
    project.provide('canStartBrokers', true);
    return () => broker?.remove();
  } catch (error) {
    if (process.env.CI === 'true') throw error;
    const skipped = named
      ? ['the tests that start a broker of their own']
      : (await project.globTestFiles()).testFiles;
    console.warn(`Kafka cannot be started here. ${messageOf(error)}\nSkipping:\n  ${skipped.join('\n  ')}`);
    project.provide('brokers', named ?? []);
    project.provide('canStartBrokers', false);
    return undefined;
  }
}
