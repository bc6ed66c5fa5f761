import {
  filter,
  firstValueFrom,
  from,
  map,
  merge,
  NEVER,
  publish,
  refCount,
  share,
  shareReplay,
  take,
} from 'rxjs';
import { expect, it, vi } from 'vitest';
import { subscribeToSets } from '../../src/kafka/index.js';
import { newSubscriberDriver } from '../support/driver/subscriber-driver.js';

vi.mock('../../src/kafka/client/connect.js');
vi.mock('../../src/kafka/subscriber/read-set.js', () => ({ readSet: JSON.parse }));
vi.mock('node:timers/promises', () => import('../support/driver/promise-timers.js'));

const route = map(({ id }) => {
  if (id === 2) throw new Error('no route');
});

async function run(branchesOf) {
  const { log, advance, subscribe, committed } = newSubscriberDriver();
  const topic = 'prediction-sets';
  log.createTopic(topic, 1);
  log.append([0, 1, 2, 3, 4].map((id) => ({ topic, partition: 0, value: JSON.stringify({ id }) })));
  const errors = branchesOf(subscribeToSets({ groupId: 'group', fromBeginning: true })).map(subscribe);
  await advance(5000);
  return { offset: committed(topic), errors: errors.flat() };
}

it.each([
  ['share', (sets$) => sets$.pipe(share(), route)],
  ['publish and refCount', (sets$) => sets$.pipe(publish(), refCount(), route)],
  ['shareReplay, which stays subscribed', (sets$) => sets$.pipe(shareReplay(1), route)],
  [
    'two shares and a merge',
    (sets$) =>
      merge(
        sets$.pipe(
          share(),
          map((set) => set),
          share(),
        ),
        NEVER,
      ).pipe(route),
  ],
])('does not commit a set that an operator threw on after %s', async (_, pipeline) => {
  expect(await run((sets$) => [pipeline(sets$)])).toMatchObject({
    offset: 2,
    errors: [{ message: 'no route' }],
  });
});

it('fails the other branches of a share, which would commit the set', async () => {
  const result = await run((sets$) => {
    const shared$ = sets$.pipe(share());
    return [shared$.pipe(route), shared$];
  });
  expect(result).toMatchObject({
    offset: 2,
    errors: [{ message: 'no route' }, { cause: { message: 'no route' } }],
  });
});

it('commits the last set that take wanted of a share', async () => {
  expect(await run((sets$) => [sets$.pipe(share(), take(3))])).toEqual({ offset: 3, errors: [] });
});

it.each([
  ['itself', (sets$) => sets$, 1],
  ['a pipe', (sets$) => sets$.pipe(filter(({ id }) => id === 2)), 3],
  ['a share', (sets$) => sets$.pipe(share()), 1],
])('commits the set that firstValueFrom took of %s', async (_, pipeline, offset) => {
  expect(await run((sets$) => [from(firstValueFrom(pipeline(sets$)))])).toEqual({ offset, errors: [] });
});

it('does not take an operator that throws behind a merge for an observer that has had enough', async () => {
  const result = await run((sets$) => [merge(sets$.pipe(share()), NEVER).pipe(route)]);
  expect(result).toMatchObject({ offset: 2, errors: [{ message: 'no route' }] });
});
