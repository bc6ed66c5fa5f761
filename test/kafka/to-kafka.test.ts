import { createRequire } from 'node:module';
import * as ownRxjs from 'rxjs';
import { describe, expect, it, vi } from 'vitest';
import { ConfigError } from '../../src/errors.js';
import { fromKafka, toKafka } from '../../src/kafka/index.js';
import { newSubscriberDriver } from '../support/driver/subscriber-driver.js';

vi.mock('../../src/kafka/client/connect.js');
vi.mock('node:timers/promises', () => import('../support/driver/promise-timers.js'));

// The bundle shares no class with the copy that Coverset imports.
const otherRxjs = createRequire(import.meta.url)('../../node_modules/rxjs/dist/bundles/rxjs.umd.min.js');

const MAX_DELAY_MS = 20_000;
const numberOf = ({ id }) => Number(id.slice(1));
const isEven = (record) => numberOf(record) % 2 === 0;

function setUp(count = 5) {
  const driver = newSubscriberDriver();
  const send = (length, from = 0) =>
    driver.sendPredictions(Array.from({ length }, (_, i) => ({ id: `e${from + i}`, probs: [0.5, 0.5] })));
  send(count);
  const source = (options = {}) =>
    fromKafka({
      topics: ['predictions'],
      groupId: 'group',
      fromBeginning: true,
      maxDelay: '20s',
      ...options,
    });
  return { ...driver, send, source, committed: () => driver.committed('predictions') };
}

function run(operator, count = 5) {
  const driver = setUp(count);
  return { ...driver, errors: driver.subscribe(driver.source().pipe(operator, toKafka())) };
}

it('has a second copy of RxJS to test with', () => {
  expect(otherRxjs.of(1)).not.toBeInstanceOf(ownRxjs.Observable);
});

describe.each([
  ["Coverset's RxJS", ownRxjs],
  ['another copy of RxJS', otherRxjs],
])('with %s', (_, rx: typeof ownRxjs) => {
  const { bufferCount, bufferTime, concatMap, delay, filter, groupBy, map, merge, mergeAll, mergeMap } = rx;
  const { of, partition, pipe, share, take, takeUntil, tap } = rx;
  const delayedBy = (msOf) => (record) => of(record).pipe(delay(msOf(record)));
  const slowly = (ms) => concatMap(delayedBy(() => ms));
  const twice = mergeMap((record) => of(record, record));

  it.each([
    ['map', map((record) => ({ ...record, extra: 1 })), 25, 'at once'],
    ['two values at a time', twice, 50, 'at once'],
    ['concatMap', slowly(100), 25, 'at once'],
    ['mergeMap, in reverse', mergeMap(delayedBy((record) => 3000 - 100 * numberOf(record))), 25, 'at once'],
    ['bufferTime', pipe(bufferTime(700), mergeAll()), 25, 'at once'],
    ['another sink', pipe(toKafka({ topic: 'first' }), delay(5000)), 25, 'at once'],
    ['a filter that drops the last', filter((record) => numberOf(record) < 10), 10, 'later'],
    ['delay and filter', pipe(delay(50), filter(isEven)), 13, 'later'],
    ['a queue longer than maxDelay', pipe(slowly(3000), filter(isEven)), 13, 'later'],
    [
      'a queue that drops the id',
      pipe(
        slowly(3000),
        map(({ probs }) => ({ probs })),
      ),
      25,
      'later',
    ],
    ['a queue of two values each', pipe(twice, slowly(1500)), 50, 'later'],
  ])('commits only what is stored or dropped, through %s', async (_, operator, valueCount, when) => {
    const { until, sets, committed, errors } = run(operator, 25);
    // The first record may be committed by itself.
    await until(() => committed() > 1, when === 'at once' ? MAX_DELAY_MS / 2 : 120_000);
    expect([sets().length, committed(), errors]).toEqual([valueCount, 25, []]);
  });

  it('commits what take has passed', async () => {
    const { advance, sets, committed } = run(take(4));
    await advance(2000);
    expect([sets().length, committed()]).toEqual([4, 4]);
  });

  it('commits nothing that a shutdown cut off', async () => {
    const stop$ = new rx.Subject<void>();
    const slowAt2 = mergeMap(delayedBy((record) => (record.id === 'e2' ? 5000 : 0)));
    const { until, advance, sets, committed } = run(pipe(slowAt2, takeUntil(stop$)));
    await until(() => sets().length === 4);
    stop$.next();
    await advance(2 * MAX_DELAY_MS);
    expect(committed()).toBeLessThanOrEqual(2);
  });

  it.each([
    ['a buffer', pipe(bufferCount(4), mergeAll()), 4],
    [
      'a stalled operator',
      concatMap((record) => (record.id === 'e3' ? rx.NEVER : delayedBy(() => 1)(record))),
      3,
    ],
    ['an operator that never answers', concatMap(() => rx.NEVER), 0],
  ])('never commits what %s still holds', async (_, operator, stored) => {
    const { advance, sets, committed } = run(operator);
    await advance(5 * MAX_DELAY_MS);
    expect(sets()).toHaveLength(stored);
    expect(committed()).toBeLessThanOrEqual(stored);
  });

  it.each([
    ['at once', (shared$) => shared$.pipe(slowly(1000))],
    ['from a timer of its own', (shared$) => shared$.pipe(bufferTime(5000), mergeAll())],
  ])('waits for the slower branch of a share, which works %s', async (_, slowBranch) => {
    const { until, subscribe, source, readJson, committed } = setUp();
    const shared$ = source().pipe(share());
    subscribe(shared$.pipe(toKafka({ topic: 'quick' })));
    subscribe(slowBranch(shared$).pipe(toKafka({ topic: 'slow' })));
    await until(() => {
      expect(committed()).toBeLessThanOrEqual(readJson('slow').length);
      return committed() === 5;
    }, MAX_DELAY_MS);
  });

  it.each([
    ['at once', pipe()],
    ['after a delay', delay(3000)],
  ])('routes with groupBy and a sink for each group, %s', async (_, before) => {
    const { until, subscribe, source, readJson, committed } = setUp(600);
    const sinks = mergeMap((group$) => group$.pipe(toKafka({ topic: `even-${group$.key}` })));
    subscribe(source().pipe(before, groupBy(isEven), sinks));
    const counts = () => ['even-true', 'even-false'].map((topic) => readJson(topic).length);
    await until(() => committed() > 1);
    expect(counts()).toEqual([300, 300]);
    await until(() => committed() === 600);
  });

  it('refuses partition without share, on both branches, and commits nothing', async () => {
    const { advance, subscribe, source, committed } = setUp();
    const errors = partition(source(), isEven).map((half$) => subscribe(half$.pipe(toKafka())));
    await advance(2 * MAX_DELAY_MS);
    expect(errors.flat()).toMatchObject(Array(2).fill({ message: expect.stringContaining('Put share()') }));
    expect(committed()).toBe(0);
  });

  it('fails the other branches of a share when an operator throws in one', async () => {
    const { advance, subscribe, source, committed } = setUp();
    const shared$ = source().pipe(share());
    const failing = tap(() => JSON.parse('{'));
    const errors = [pipe(), failing].map((operator) => subscribe(shared$.pipe(operator, toKafka())));
    await advance(2 * MAX_DELAY_MS);
    expect(errors).toMatchObject([[{ name: 'ConfigError' }], [{ name: 'SyntaxError' }]]);
    expect(committed()).toBe(0);
  });

  it('commits the predictions of two sources', async () => {
    const { until, subscribe, source, sendLabels, sets, committed } = setUp();
    sendLabels([{ id: 'e1', label: 0 }]);
    const labels$ = source({ topics: ['labels'], groupId: 'other' });
    subscribe(merge(source(), labels$).pipe(slowly(1000), toKafka()));
    await until(() => committed() === 5);
    expect(sets()).toHaveLength(6);
  });
});

const { concatMap, delay, filter, merge, mergeMap, NEVER, of, pipe, share, tap } = ownRxjs;

it("commits nothing between a prediction's value and one that follows 8 s later, by default", async () => {
  const { until, subscribe, source, sets, committed } = setUp();
  const again = mergeMap((record) => merge(of(record), of(record).pipe(delay(8000))));
  subscribe(source({ maxDelay: undefined }).pipe(again, toKafka()));
  await until(() => committed() > 0, 320_000);
  expect(sets()).toHaveLength(10);
});

it.each([
  ['its first value', 0, 1500, 20_000],
  ['a later value', 3, 8000, 10_003],
])('pauses for a side branch that is stalled on %s', async (_, stallsAt, timeMs, mostRead) => {
  const { advance, until, subscribe, source, sets } = setUp(25_000);
  const shared$ = source().pipe(share());
  const stalling = concatMap((record) => (numberOf(record) < stallsAt ? of(record).pipe(delay(1)) : NEVER));
  subscribe(shared$.pipe(toKafka()));
  subscribe(shared$.pipe(stalling, toKafka({ topic: 'side' })));
  await until(() => sets().length > 0);
  await advance(timeMs);
  expect(sets().length).toBeGreaterThanOrEqual(10_000);
  expect(sets().length).toBeLessThanOrEqual(mostRead);
});

it('does not pause for a side branch that filters', async () => {
  const { until, subscribe, source, sets } = setUp(25_000);
  const shared$ = source().pipe(share());
  subscribe(shared$.pipe(toKafka()));
  subscribe(filter(({ id }) => id === 'e0')(shared$).pipe(toKafka({ topic: 'side' })));
  await until(() => sets().length === 25_000, 900);
});

it('reads at most 10,000 predictions ahead of slow work', async () => {
  let read = 0;
  const slowly = concatMap((record) => of(record).pipe(delay(read === 1 ? 1 : 500)));
  const { advance, sets } = run(
    pipe(
      tap(() => read++),
      slowly,
    ),
    25_000,
  );
  await advance(20_000);
  expect(sets().length).toBeGreaterThan(30);
  expect(read - sets().length).toBeLessThanOrEqual(10_002);
});

it('reads on through a long run that a filter drops', async () => {
  const { until, sets } = run(
    filter(({ id }) => id === 'e24999'),
    25_000,
  );
  await until(() => sets().length === 1, 5000);
});

it('commits after maxDelay where there is no sink', async () => {
  const { advance, subscribe, source, committed } = setUp();
  subscribe(source());
  await advance(MAX_DELAY_MS - 1000);
  expect(committed()).toBe(0);
  await advance(3000);
  expect(committed()).toBe(5);
});

it('names a topic that cannot be one, and commits nothing', async () => {
  const { advance, subscribe, source, committed } = setUp();
  const errors = subscribe(source().pipe(toKafka({ topic: ({ decision }) => decision })));
  await advance(2000);
  expect([errors, committed()]).toMatchObject([[{ message: expect.stringContaining("A topic's name") }], 0]);
});

it('fails the other branches of a share when a sink fails, where they would stand still', async () => {
  const { log, advance, subscribe, source, committed } = setUp();
  const append = log.append.bind(log);
  vi.spyOn(log, 'append').mockImplementation((messages, ...rest) => {
    if (messages[0]?.topic === 'closed') throw new ConfigError('refused');
    return append(messages, ...rest);
  });
  const shared$ = source().pipe(share());
  const errors = ['open', 'closed'].map((topic) => subscribe(shared$.pipe(toKafka({ topic }))));
  await advance(5000);
  expect(errors).toMatchObject([
    [{ message: expect.stringContaining('could not store') }],
    [{ message: 'refused' }],
  ]);
  expect(committed()).toBe(0);
});
