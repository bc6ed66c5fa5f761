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

test('it stops waiting when it is told to stop', async () => {
  const driver = newDriver();
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 2000);
  const startMs = Date.now();
  const started = driver.start({}, { client: clientThatFails(driver, 15_000), signal: stop.signal });
  await expect(started).rejects.toMatchObject({ name: 'AbortError' });
  expect(Date.now() - startMs).toBeLessThan(5000);
});
