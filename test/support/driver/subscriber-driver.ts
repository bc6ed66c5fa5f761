import { onTestFinished, vi } from 'vitest';
import { connectKafka } from '../../../src/kafka/client/connect.js';
import { partitionKey } from '../../../src/kafka/client/partitions.js';
import { newDriver } from './driver.js';

/** The driver for the public operators, in a group named `group`. The test file must mock `connect.js`. */
export function newSubscriberDriver() {
  const driver = newDriver({ partitions: 1 });
  vi.mocked(connectKafka).mockImplementation(async () => driver.connect());
  return {
    ...driver,
    committed: (topic) =>
      driver.log.group('group').offsets.get(partitionKey({ topic, partition: 0 }))?.offset ?? 0,
    /** Returns the errors, as they come. */
    subscribe(values$) {
      const errors = [];
      const subscription = values$.subscribe({ error: (error) => errors.push(error) });
      onTestFinished(() => subscription.unsubscribe());
      return errors;
    },
  };
}
