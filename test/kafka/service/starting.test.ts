import { expect, test, vi } from 'vitest';
import { UnavailableError } from '../../../src/errors.js';
import { newDriver } from '../../support/driver/driver.js';

vi.mock('node:timers/promises', () => import('../../support/driver/promise-timers.js'));

function clientThatFails(driver, outageMs) {
  const client = driver.connect();
  client.failureRate = 1;
  setTimeout(() => {
    client.failureRate = 0;
  }, outageMs);
  return client;
}

test('an instance that starts just after a broker has died waits for the cluster to replace it', async () => {
  const driver = newDriver();
  await driver.start({}, { client: clientThatFails(driver, 15_000) });
  driver.sendPredictions([{ id: 'a', probs: [0.9, 0.1] }]);
  await driver.until(() => driver.sets().length === 1);
  expect(driver.logs.filter(({ message }) => message.includes('Trying again'))).toHaveLength(1);
});

test('it gives up if the trouble lasts', async () => {
  const driver = newDriver();
  const started = driver.start({}, { client: clientThatFails(driver, 60_000) });
  await expect(started).rejects.toThrow(UnavailableError);
});
