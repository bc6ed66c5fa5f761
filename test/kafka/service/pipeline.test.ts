import {
  bufferCount,
  catchError,
  concatMap,
  defer,
  delay,
  filter,
  groupBy,
  map,
  merge,
  mergeAll,
  mergeMap,
  NEVER,
  of,
  partition,
  tap,
  toArray,
} from 'rxjs';
import { expect, it } from 'vitest';
import { TooLargeError } from '../../../src/kafka/client/failures.js';
import { newDriver } from '../../support/driver/driver.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const numberOf = ({ id }) => Number(id.slice(1));
const isEven = (record) => numberOf(record) % 2 === 0;
const route = map((set) => ({ topic: isEven(set) ? 'even' : 'odd', value: set }));
const idsOf = (records) => records.map(numberOf).sort((a, b) => a - b);
const upTo = (count) => Array.from({ length: count }, (_, i) => i);

function setUp(pipeline, { options = {}, ...round } = {}) {
  const driver = newDriver();
  return {
    ...driver,
    start: () =>
      driver.start(options, { round: { pipeline, passFields: [], roundTimeout: '30s', ...round } }),
    send: (count) => driver.sendPredictions(makeEvents(count).map(predictionOf)),
    routed: () => [...driver.readJson('even'), ...driver.readJson('odd')],
  };
}

it.each([
  ['buffering', (records$, toSets) => records$.pipe(bufferCount(7), mergeAll(), toSets, route)],
  [
    'reordering',
    (records$, toSets) =>
      records$.pipe(
        toArray(),
        mergeMap((all) => all.reverse()),
        toSets,
        route,
      ),
  ],
  ['grouping', (records$, toSets) => records$.pipe(groupBy(isEven), mergeMap(toSets), route)],
  [
    'branches without share',
    (records$, toSets) => merge(...partition(records$.pipe(toSets), isEven)).pipe(route),
  ],
  [
    'branches of rebuilt records',
    (records$, toSets) => {
      const sets$ = records$.pipe(
        map((record) => JSON.parse(JSON.stringify(record))),
        toSets,
      );
      return merge(...partition(sets$, isEven)).pipe(route);
    },
  ],
])('writes each set and message once, and joins each label, with %s', async (_, pipeline) => {
  const { start, send, sendLabels, until, sets, routed } = setUp(pipeline);
  send(300);
  sendLabels(makeEvents(300).map(labelOf));
  const instance = await start();
  await until(() => instance.summary()?.labelled === 300);
  expect([idsOf(sets()), idsOf(routed())]).toEqual([upTo(300), upTo(300)]);
  expect(instance.summary().counters).toMatchObject({ repeatedPredictions: 0, repeatedLabels: 0 });
});

it('stays calibrated, and repeats nothing, through a kill with two instances', async () => {
  const enrich = (record) => of({ ...record, tier: 'gold' }).pipe(delay(numberOf(record) % 7));
  const { start, sendPredictions, sendLabels, until, advance, sets, routed } = setUp(
    (records$, toSets) => records$.pipe(mergeMap(enrich, 16), toSets, route),
    { passFields: ['tier'] },
  );
  const events = makeEvents(3000);
  const [first, second] = [await start(), await start()];
  sendPredictions(events.slice(0, 1000).map(predictionOf));
  sendLabels(events.slice(0, 500).map(labelOf));
  await until(() => second.summary()?.labelled === 500);
  sendPredictions(events.slice(1000).map(predictionOf));
  await advance(200);
  await first.kill();
  await start();
  sendLabels(events.slice(500).map(labelOf));
  await until(() => second.summary().labelled === 3000);
  expect(idsOf(routed())).toEqual(upTo(3000));
  const later = sets().filter((set) => numberOf(set) >= 1000);
  expect(later).toMatchObject(Array(2000).fill({ status: 'calibrated', passed: { tier: 'gold' } }));
  expect(coverageOf(later, events)).toBeGreaterThan(0.87);
});

it('lets a backlog calibrate as it goes, under the models that the operators name', async () => {
  const renamed = map((record) => ({ ...record, model: 'renamed' }));
  const { start, send, sendLabels, until, sets } = setUp((records$, toSets) =>
    records$.pipe(renamed, toSets),
  );
  send(4000);
  sendLabels(makeEvents(4000).map(labelOf));
  await start();
  await until(() => sets().length === 4000);
  expect(sets().filter(({ status }) => status === 'warming').length).toBeLessThan(500);
});

it('keeps a correction behind its label, whatever the operators do', async () => {
  const { start, log, sendPredictions, until } = setUp((records$, toSets) =>
    records$.pipe(
      toArray(),
      mergeMap((all) => all.reverse()),
      toSets,
    ),
  );
  sendPredictions([
    { id: 'a', probs: [0.5, 0.5] },
    { id: 'b', probs: [0.5, 0.5] },
  ]);
  const labels = [
    { id: 'a', label: 0 },
    { id: 'a', retract: true },
    { id: 'b', label: 0 },
  ];
  log.append(labels.map((label) => ({ topic: 'labels', partition: 0, value: JSON.stringify(label) })));
  const instance = await start();
  await until(() => instance.summary()?.predictions === 2 && instance.summary().labelled > 0);
  expect(instance.summary().labelled).toBe(1);
});

it.each([
  ['throws', () => JSON.parse('{'), /failed on .*predictions\[\d]@\d+.*JSON/],
  ['never completes', () => NEVER, /did not complete within 30s/],
  ['emits what is no message', (set) => of({ ...set }), /not \{ topic, value }/],
  ['emits a value without JSON', () => of({ topic: 'even', value: () => {} }), /has no JSON/],
  ['writes to the sets topic', (set) => of({ topic: 'prediction-sets', value: set }), /Coverset alone/],
])('tries again, and says so, while a pipeline %s', async (_, fail, message) => {
  let isBroken = true;
  let attempts = 0;
  const work = (set) => (isBroken && set.id === 'e20' && ++attempts ? fail(set) : of(set).pipe(route));
  const { start, send, until, sets, routed, logs } = setUp((records$, toSets) =>
    records$.pipe(toSets, mergeMap(work)),
  );
  send(50);
  const instance = await start();
  const startMs = performance.now();
  await until(() => attempts === 15, 600_000);
  expect(performance.now() - startMs).toBeGreaterThan(15_000);
  expect(instance.service.readiness()).toMatchObject({
    ready: false,
    reason: expect.stringMatching(message),
  });
  expect(logs).toContainEqual(
    expect.objectContaining({ level: 'warn', message: expect.stringMatching(message) }),
  );
  expect(idsOf(sets())).not.toContain(20);
  isBroken = false;
  await until(() => sets().length >= 50 && instance.isReady());
  expect([idsOf(sets()), idsOf(routed())]).toEqual([upTo(50), upTo(50)]);
});

it('tries again while a topic refuses a message for its size, and lets the records before it through', async () => {
  const padded = map((set) => ({ ...set, padding: set.id === 'e20' ? 'x'.repeat(5000) : '' }));
  const { log, start, send, until, routed } = setUp((records$, toSets) =>
    records$.pipe(toSets, padded, route),
  );
  const { endsAfter } = log;
  log.endsAfter = (messages) => {
    const large = messages.find(({ topic, value }) => topic === 'even' && value.length > 5000);
    if (large) throw new TooLargeError('even', large.value.length, undefined);
    return endsAfter.call(log, messages);
  };
  send(50);
  const { service } = await start();
  await until(() => /failed on .*too many for topic "even"/.test(service.readiness().reason));
  expect(routed().length).toBeGreaterThan(0);
  log.endsAfter = endsAfter;
  await until(() => routed().length >= 50);
  expect(idsOf(routed())).toEqual(upTo(50));
});

it('fails a round, and makes no dead letter of it, where sets pass through toSets again', async () => {
  const { start, send, until, logs, deadLetters } = setUp((records$, toSets) =>
    records$.pipe(toSets, toSets),
  );
  send(5);
  await start();
  await until(() => logs.some(({ message }) => message.includes('toSets was given a set')));
  expect(deadLetters()).toEqual([]);
});

it.each([
  ['drops', (record) => 'probs' in record, 1],
  ['passes', () => true, 0],
])('warns once only of a pipeline that lets no label through: this one %s them', async (_, passes, count) => {
  const { start, send, sendLabels, advance, logs } = setUp((records$, toSets) =>
    records$.pipe(filter(passes), toSets),
  );
  send(300);
  sendLabels(makeEvents(300).map(labelOf));
  await start();
  await advance(10_000);
  expect(logs.filter(({ message }) => message.includes('No label has reached'))).toHaveLength(count);
});

it('fits its rounds to slow operators', async () => {
  const slowly = concatMap((record) => of(record).pipe(delay(1000)));
  const { start, send, until, sets } = setUp((records$, toSets) => records$.pipe(slowly, toSets));
  send(200);
  await start();
  await until(() => sets().length === 200, 260_000);
});

it('stops in time, and writes nothing, while a round hangs', async () => {
  let hasBegun = false;
  const { start, send, until, sets } = setUp((records$, toSets) => {
    hasBegun = true;
    return merge(records$.pipe(toSets), NEVER);
  });
  send(5);
  const instance = await start();
  await until(() => hasBegun);
  const startMs = performance.now();
  await instance.stop();
  expect([performance.now() - startMs < 5000, sets()]).toEqual([true, []]);
});

it('sends single records to the dead letters, as they came, and goes on', async () => {
  const enrich = (record) =>
    defer(() => (record.id === 'e1' ? Promise.reject(new Error('no customer')) : of(record)));
  const { start, send, sendPredictions, until, sets, deadLetters } = setUp((records$, toSets, deadLetter) =>
    records$.pipe(
      mergeMap((record) => enrich(record).pipe(catchError((error) => deadLetter(record, error)))),
      map((record) => ({ id: record.id, probs: record.id === 'e2' ? [3, 1] : record.probs })),
      toSets,
    ),
  );
  send(4);
  sendPredictions(['junk']);
  await start();
  await until(() => deadLetters().length === 3);
  expect(idsOf(sets())).toEqual([0, 3]);
  const reasons = Object.fromEntries(
    deadLetters().map(({ value, headers }) => [
      String(value).slice(0, 10),
      String(headers['coverset-reason']),
    ]),
  );
  expect(reasons).toEqual({
    '{"id":"e1"': 'no customer',
    '{"id":"e2"': expect.stringMatching(/3/),
    junk: expect.stringMatching(/JSON/),
  });
});

it("writes keys, bytes and headers, with the prediction's trace, and shows operators every field", async () => {
  const seen = [];
  const { start, log, until, sets } = setUp(
    (records$, toSets) =>
      records$.pipe(
        tap(({ customer }) => seen.push(customer)),
        toSets,
        filter(Boolean),
        mergeMap((set) => [
          { topic: 'out', value: { id: set.id }, headers: { from: 'test' } },
          { topic: 'raw', value: Uint8Array.of(1, 2), key: 'k' },
          { topic: 'gone', value: null, key: 'k' },
        ]),
      ),
    { options: { passFields: ['tier'] }, passFields: ['tier'] },
  );
  const value = '{"id":"a","probs":[0.5,0.5],"tier":"gold","customer":7}';
  log.append([{ topic: 'predictions', partition: 1, value, headers: { traceparent: 't' } }]);
  await start();
  await until(() => sets().length === 1);
  expect([seen, sets()[0].passed]).toEqual([[7], { tier: 'gold' }]);
  const bytes = Buffer.from;
  expect(['out', 'raw', 'gone'].flatMap((topic) => log.messages(topic))).toMatchObject([
    {
      key: bytes('a'),
      value: bytes('{"id":"a"}'),
      headers: { traceparent: bytes('t'), from: bytes('test') },
    },
    { key: bytes('k'), value: bytes([1, 2]) },
    { key: bytes('k'), value: null },
  ]);
});
