import { expect, test } from 'vitest';
import { runFaults } from '../../long/faults/run.js';
import { FROM_SOURCE } from '../../long/support/instance.js';
import { describeWithOwnBroker } from '../../support/broker.js';

describeWithOwnBroker('the service under faults', () => {
  test('loses and repeats nothing through one fault of each kind', { timeout: 300_000 }, async () => {
    const checks = await runFaults({
      seed: 'short',
      count: 50_000,
      rounds: 1,
      instances: 3,
      brokerCount: 1,
      brokerRestarts: 2,
      longestCalmMs: 5000,
      entry: FROM_SOURCE,
      say() {},
    });
    expect(checks.filter(({ holds }) => !holds)).toEqual([]);
  });
});
