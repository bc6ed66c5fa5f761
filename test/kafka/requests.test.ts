import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { RecordError, UnavailableError } from '../../src/errors.js';
import { RETRY_WINDOW } from '../../src/kafka/requests/first-attempts.js';
import { newDriver } from '../support/driver/driver.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../support/traffic.js';

async function startApi(driver, options = {}) {
  const instance = await driver.start(options, { takesRequests: true });
  await driver.until(instance.isReady);
  return instance;
}

async function send({ service }, role, body, { key = null, headers = {} } = {}) {
  const value = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body));
  const { sets, ...receipt } = await service.accept({ key, value, headers }, role);
  return { ...receipt, sets: sets.map((json) => JSON.parse(json)) };
}

const byId = (sets) => sets.toSorted((a, b) => a.id.localeCompare(b.id));

test.each([1, 2, 3, 4])(
  'under kills and lost replies, the returned sets are those published and judged (seed %i)',
  async (seed) => {
    const driver = newDriver({ seed });
    const pick = () => [...driver.running][Math.floor(driver.random() * driver.running.size)];
    await startApi(driver);
    await startApi(driver);
    let retries = 0;
    async function sendUntilTaken(role, records) {
      for (; ; retries++) {
        try {
          return await send(pick(), role, records);
        } catch (error) {
          if (!(error instanceof UnavailableError)) throw error;
          await new Promise((resolve) => setTimeout(resolve, 300));
        }
      }
    }
    const events = makeEvents(600);
    const clients = [];
    for (let start = 0; start < events.length; start += 10) {
      const batch = events.slice(start, start + 10);
      const client = async () => {
        // Two attempts race, as when a client gives up on a slow instance.
        const attempts = [0, 1].map(() => sendUntilTaken('predictions', batch.map(predictionOf)));
        const [{ sets }, again] = await Promise.all(attempts);
        await sendUntilTaken('labels', batch.map(labelOf));
        return { sets, again: again.sets };
      };
      for (const instance of driver.running) instance.client.failureRate = 0.02;
      clients.push(client());
      await driver.advance(Math.ceil(driver.random() * 15));
      if (start % 150 === 100) {
        await pick().kill();
        await driver.start({}, { takesRequests: true });
      }
      await driver.advance(1000);
    }
    for (const instance of driver.running) instance.client.failureRate = 0;
    const replies = await driver.finish(Promise.all(clients));
    const returned = replies.flatMap(({ sets }) => sets);
    await driver.until(() => pick().summary()?.labelled >= events.length);
    await driver.advance(15_000);

    expect(retries).toBeGreaterThan(0);
    expect(replies.flatMap(({ again }) => again)).toEqual(returned);
    expect(byId(driver.sets())).toEqual(byId(returned));
    expect(pick().summary()).toMatchObject({ predictions: events.length, labelled: events.length });
    expect(pick().summary().coverage).toBeCloseTo(coverageOf(returned, events), 9);
  },
);

test('of two attempts that race on instances with different thresholds, the first in the log counts', async () => {
  const driver = newDriver();
  const instances = [await startApi(driver, { seed: 1 }), await startApi(driver, { seed: 1 })];
  const [event] = makeEvents(1, { prefix: 'raced' });
  const { log } = driver;
  // The first attempt is made before any label, and is held up on its way to the broker.
  const append = log.append.bind(log);
  let delayed: unknown[];
  log.append = (messages) => {
    log.append = append;
    delayed = messages;
    throw new UnavailableError('The connection was lost.');
  };
  await expect(driver.finish(send(instances[0], 'predictions', predictionOf(event)))).rejects.toThrow(
    UnavailableError,
  );
  expect(delayed).toMatchObject([{ topic: 'coverset-requests' }]);
  driver.sendPredictions(makeEvents(300));
  await driver.until(() => instances[1].summary().labelled === 300);

  const retry = send(instances[1], 'predictions', predictionOf(event));
  append(delayed);
  const { sets } = await driver.finish(retry);
  await driver.advance(2000);
  expect(log.messages('coverset-requests')).toHaveLength(2);
  expect(sets).toMatchObject([{ status: 'warming' }]);
  expect(driver.sets().filter(({ id }) => id === event.id)).toEqual(sets);
});

test('a retry gets the first set from a newcomer too, and a new set once the window has passed', async () => {
  const driver = newDriver();
  const first = await startApi(driver);
  const prediction = { id: 'a', probs: [0.6, 0.1, 0.1, 0.1, 0.1] };
  const ask = async (instance, record = prediction) =>
    (await driver.finish(send(instance, 'predictions', record))).sets[0];
  const original = await ask(first);
  driver.sendPredictions(makeEvents(300));
  await driver.until(() => first.summary().labelled === 300);
  await first.stop();
  const newcomer = await startApi(driver);
  expect(await ask(newcomer)).toEqual(original);
  expect(await ask(newcomer, { ...prediction, model: 'other' })).toMatchObject({ model: 'other' });
  await driver.advance(RETRY_WINDOW.ms);
  expect([original.status, (await ask(newcomer)).status]).toEqual(['warming', 'calibrated']);
  await driver.advance(2.5 * RETRY_WINDOW.ms);
  expect(driver.log.messages('coverset-requests')).toEqual([]);
});

test.each([
  ['neither attempt was', false],
  ['only the first attempt was', true],
])(
  'a set is published once after a long downtime, before which %s forwarded',
  async (_, isFirstForwarded) => {
    const driver = newDriver();
    const first = await startApi(driver);
    const { sets } = await driver.finish(send(first, 'predictions', makeEvents(1)));
    if (isFirstForwarded) await driver.until(() => driver.sets().length === 1);
    await first.kill();
    // Another instance's attempt, which raced with the first.
    const [{ key, value }] = driver.log.messages('coverset-requests');
    driver.log.append([{ topic: 'coverset-requests', partition: 0, key, value }]);
    await driver.advance(3 * RETRY_WINDOW.ms);
    // One message to a fetch, as in a long backlog.
    const read = driver.log.read.bind(driver.log);
    driver.log.read = (position, maxBytes) =>
      read(position, position.topic === 'coverset-requests' ? 1 : maxBytes);
    await startApi(driver);
    await driver.advance(30_000);
    expect(driver.sets()).toEqual(sets);
  },
);

test('an instance without a token forwards what a later one answers', async () => {
  const driver = newDriver({ partitions: 1 });
  const plain = await driver.start();
  await driver.until(plain.isReady);
  expect(driver.log.topics.has('coverset-requests')).toBe(false);
  const api = await startApi(driver);
  const { sets } = await driver.finish(send(api, 'predictions', makeEvents(3)));
  await api.kill();
  await driver.until(() => plain.summary().labelled === 3);
  expect(driver.sets()).toEqual(sets);
});

test('one bad record refuses its whole list, and is named', async () => {
  const driver = newDriver();
  const instance = await startApi(driver);
  const good = { id: 'a', probs: [0.5, 0.5] };
  const refusal = (role, body) =>
    send(instance, role, body).catch((error) => error instanceof RecordError && error.message);
  expect(await refusal('predictions', [good, { id: 'b', probs: [0.9, 0.9] }])).toMatch(/^record 2: .*sum/);
  expect(await refusal('predictions', { id: 'a', label: 1 })).toMatch(/\/api\/labels/);
  expect(await refusal('labels', good)).toMatch(/label/);
  expect(await refusal('predictions', Buffer.from('[{"id":'))).toMatch(/not valid JSON/);
  expect(await refusal('predictions', Buffer.alloc(0))).toBeTruthy();
  expect(await refusal('predictions', Buffer.from('['.repeat(1e5) + ']'.repeat(1e5)))).toBeTruthy();
  for (const [role, record] of [
    ['predictions', good],
    ['labels', { id: 'a', label: 1 }],
  ]) {
    expect(await refusal(role, [record, null, record])).toMatch(/^record 2: it is null/);
    expect(await refusal(role, { ...record, time: 'junk' })).toMatch(/^time must be .*"junk"/);
  }
  expect(await refusal('predictions', gzipSync(JSON.stringify(good)))).toMatch(/Content-Encoding: gzip/);
  expect(await refusal('predictions', makeEvents(1001))).toMatch(/at most 1000 records/);
  await driver.advance(1000);
  expect(driver.log.messages('coverset-requests')).toEqual([]);
  expect((await driver.finish(send(instance, 'predictions', makeEvents(1000)))).sets).toHaveLength(1000);
});

test('reads the configured format, where a list may be one record', async () => {
  const driver = newDriver();
  const instance = await startApi(driver, {
    idFrom: 'key || value[0].ref',
    probsFrom: 'value[].score',
    classesFrom: 'value[].label',
  });
  const row = (ref) => [
    { ref, label: 'cat', score: 0.75 },
    { label: 'dog', score: 0.25 },
  ];
  const headers = { traceparent: Buffer.from('trace') };
  const one = await driver.finish(
    send(instance, 'predictions', row('a'), { key: Buffer.from('keyed'), headers }),
  );
  expect(one).toMatchObject({ isList: false, sets: [{ id: 'keyed', set: ['cat', 'dog'] }] });
  await driver.until(() => driver.sets().length === 1);
  expect(driver.log.messages('prediction-sets')[0].headers).toEqual(headers);
});

test('refuses within its time limit during an outage, and answers again after it', async () => {
  const driver = newDriver();
  const instance = await startApi(driver);
  const [event] = makeEvents(1);
  instance.client.failureRate = 1;
  await expect(driver.finish(send(instance, 'predictions', event))).rejects.toThrow(UnavailableError);
  instance.client.failureRate = 0;
  await driver.advance(1000);
  expect((await driver.finish(send(instance, 'predictions', event))).sets).toHaveLength(1);
});

test.each([
  [
    'a late retry leaves it',
    (timeMs) => [
      { label: 0, time: timeMs },
      { label: 1, time: timeMs + 200 },
      { label: 0, time: timeMs },
    ],
  ],
  ['it needs no time', (timeMs) => [{ label: 0, time: timeMs }, { label: 1 }]],
])('a correction counts though the clock of its client is 30 s ahead: %s', async (_, labelsFrom) => {
  const driver = newDriver();
  const instance = await startApi(driver);
  await driver.finish(send(instance, 'predictions', { id: 'a', probs: [0.5, 0.5] }));
  for (const label of labelsFrom(Date.now() + 30_000)) {
    await driver.finish(send(instance, 'labels', { id: 'a', ...label }));
    await driver.advance(3000);
  }
  await driver.advance(3000);
  expect(instance.summary().counters.correctedLabels).toBe(1);
  expect(instance.summary().models[0].byClass.map(({ name }) => name)).toEqual(['1']);
});

test('a record that the format leaves out keeps its place in the reply', async () => {
  const driver = newDriver();
  const instance = await startApi(driver, { predictionsWhere: 'value.isLive' });
  const list = [...'abcde'].map((id) => ({ id, probs: [0.5, 0.5], isLive: 'bd'.includes(id) }));
  const { sets } = await driver.finish(send(instance, 'predictions', list));
  expect(sets.map((set) => set?.id ?? set)).toEqual([null, 'b', null, 'd', null]);
});

test('an id that comes over both HTTP and Kafka gets two sets, of which one is judged', async () => {
  const driver = newDriver();
  const instance = await startApi(driver);
  const events = makeEvents(1);
  await driver.finish(send(instance, 'predictions', events));
  driver.sendPredictions(events);
  await driver.advance(5000);
  expect(driver.sets()).toHaveLength(2);
  expect(instance.summary()).toMatchObject({ labelled: 1, counters: { repeatedPredictions: 1 } });
});
