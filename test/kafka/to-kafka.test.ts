import {
  bufferCount,
  concatMap,
  connect,
  delay,
  interval,
  map,
  merge,
  mergeAll,
  mergeMap,
  of,
  pipe,
  Subject,
  share,
  switchMap,
  takeUntil,
  timer,
} from 'rxjs';
import { expect, it, vi } from 'vitest';
import { ConfigError } from '../../src/errors.js';
import { fromKafka, toKafka } from '../../src/kafka/index.js';
import { newSubscriberDriver } from '../support/driver/subscriber-driver.js';

vi.mock('../../src/kafka/client/connect.js');
vi.mock('node:timers/promises', () => import('../support/driver/promise-timers.js'));

function run(operator, count = 5) {
  const driver = newSubscriberDriver();
  const send = (length, from = 0) =>
    driver.sendPredictions(Array.from({ length }, (_, i) => ({ id: `e${from + i}`, probs: [0.5, 0.5] })));
  send(count);
  const errors = driver.subscribe(
    fromKafka({ topics: ['predictions'], groupId: 'group', fromBeginning: true }).pipe(operator, toKafka()),
  );
  return { ...driver, send, errors, committed: () => driver.committed('predictions') };
}

const twice = mergeMap((record) => of(record, record));
const againAfter = (ms) => (record) => merge(of(record), of(record).pipe(delay(ms)));
const slowly = (ms) => concatMap((record) => of(record).pipe(delay(ms)));

it.each([
  ['mergeMap', mergeMap(againAfter(5000)), 5],
  // These delay first values too, so the last prediction waits for another.
  ['concatMap', concatMap(againAfter(5000)), 4],
  ['a queue', pipe(twice, slowly(3000)), 4],
])('commits a prediction only once all its values are stored, through %s', async (_, operator, offset) => {
  const { until, sets, committed } = run(operator);
  await until(() => {
    for (let i = 0; i < committed(); i++) expect(sets().filter(({ id }) => id === `e${i}`)).toHaveLength(2);
    return committed() === offset;
  });
});

it('waits for the operators between one sink and the next', async () => {
  const { until, sets, committed } = run(pipe(toKafka({ topic: 'first' }), delay(5000)));
  await until(() => committed() === 5);
  expect(sets()).toHaveLength(5);
});

it('commits no prediction whose later value a shutdown cut off', async () => {
  const stop$ = new Subject<void>();
  const { until, advance, sets, committed } = run(pipe(mergeMap(againAfter(5000)), takeUntil(stop$)));
  await until(() => sets().length === 5);
  stop$.next();
  await advance(10_000);
  expect([sets().length, committed()]).toEqual([5, 0]);
});

it('keeps back the predictions of which a buffer holds a value', async () => {
  const { advance, sets, committed, send, errors } = run(pipe(twice, bufferCount(7), mergeAll()));
  await advance(5000);
  expect([sets().length, committed()]).toEqual([7, 3]);
  send(3, 5);
  await advance(5000);
  expect([sets().length, committed(), errors]).toEqual([14, 6, []]);
});

it('commits as it goes through a backlog of slow work', async () => {
  const { until, sets, committed } = run(slowly(50), 2000);
  await until(() => {
    expect(sets().length - committed()).toBeLessThanOrEqual(400);
    return committed() === 2000;
  }, 200_000);
});

it('takes on more at a time where a long wait is the same for any number', async () => {
  const { advance, committed } = run(delay(30_000), 3000);
  await advance(160_000);
  expect(committed()).toBe(3000);
});

it('fails, and commits nothing, if an operator never stops waiting', async () => {
  const endless = switchMap((record) => merge(timer(0), interval(60_000)).pipe(map(() => record)));
  const { advance, errors, committed } = run(endless, 200);
  await advance(400_000);
  expect(errors).toMatchObject([{ message: expect.stringContaining('still waiting') }]);
  expect(committed()).toBe(0);
});

it('stores the values that a buffer hid behind stored ones, and then fails', async () => {
  const hiding = connect((records$) => merge(records$, records$.pipe(bufferCount(8), mergeAll())));
  const { until, advance, send, sets, errors, committed } = run(hiding);
  await until(() => committed() === 5);
  send(4, 5);
  await advance(5000);
  expect(errors).toMatchObject([{ message: expect.stringContaining('"e4"') }]);
  expect([sets().length, committed()]).toEqual([17, 5]);
});

function runTwoSources(operator) {
  const driver = newSubscriberDriver();
  const sources = ['predictions', 'labels'].map((topic) =>
    fromKafka({ topics: [topic], groupId: topic === 'labels' ? 'other' : 'group', fromBeginning: true }),
  );
  return { ...driver, errors: driver.subscribe(merge(...sources).pipe(operator, toKafka())) };
}

it('takes no value of another source for a late one of the same id', async () => {
  const { until, advance, sendPredictions, sendLabels, sets, committed, errors } = runTwoSources(pipe());
  sendPredictions([{ id: 'a', probs: [0.5, 0.5] }]);
  await until(() => committed('predictions') === 1);
  sendLabels([{ id: 'a', label: 0 }]);
  await advance(5000);
  expect([sets().length, errors]).toEqual([2, []]);
});

it.each([200, 4000])('lets two sources take turns at work of %i ms a record', async (ms) => {
  const { advance, sendPredictions, sendLabels, sets, committed, errors } = runTwoSources(slowly(ms));
  const rows = (prefix) => Array.from({ length: 3000 }, (_, i) => ({ id: prefix + i, probs: [0.5, 0.5] }));
  sendPredictions(rows('a'));
  sendLabels(rows('b'));
  await advance(ms === 200 ? 400_000 : 900_000);
  expect(errors).toEqual([]);
  expect(committed('predictions')).toBeGreaterThanOrEqual(100);
  for (const prefix of 'ab')
    expect(sets().filter(({ id }) => id[0] === prefix).length).toBeGreaterThan(sets().length / 4);
});

it('fails the other branches of a share when a sink fails, where they would stand still', async () => {
  const { log, advance, subscribe, sendPredictions, committed } = newSubscriberDriver();
  const append = log.append.bind(log);
  vi.spyOn(log, 'append').mockImplementation((messages, ...rest) => {
    if (messages[0]?.topic === 'closed') throw new ConfigError('refused');
    return append(messages, ...rest);
  });
  const shared$ = fromKafka({ topics: ['predictions'], groupId: 'group', fromBeginning: true }).pipe(share());
  const errors = ['open', 'closed'].map((topic) => subscribe(shared$.pipe(toKafka({ topic }))));
  sendPredictions([{ id: 'a', probs: [0.5, 0.5] }]);
  await advance(5000);
  expect(errors).toMatchObject([
    [{ message: expect.stringContaining('could not store') }],
    [{ message: 'refused' }],
  ]);
  expect(committed('predictions')).toBe(0);
});
