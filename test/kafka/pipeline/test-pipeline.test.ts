import { createRequire } from 'node:module';
import { delay, EMPTY, map, mergeMap, NEVER, of } from 'rxjs';
import { expect, it } from 'vitest';
import { testPipeline } from '../../../src/kafka/index.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const otherRxjs = createRequire(import.meta.url)('../../../node_modules/rxjs/dist/bundles/rxjs.umd.min.js');
const records = makeEvents(100).flatMap((event) => [predictionOf(event), labelOf(event)]);

it('runs in rounds, whose labels calibrate the next, on any copy of RxJS', async () => {
  const rx = otherRxjs;
  const { sets, messages, deadLetters } = await testPipeline(
    (records$, toSets) =>
      rx.from(records$).pipe(
        rx.mergeMap(async (record) => ({ ...record, tier: 'gold' }), 16),
        toSets,
        rx.map((set) => ({ topic: set.status, value: set })),
      ),
    records,
    { passFields: ['tier'] },
  );
  expect(messages.map(({ topic }) => topic)).toEqual([
    ...Array(50).fill('warming'),
    ...Array(50).fill('calibrated'),
  ]);
  expect(messages[0]).toEqual({ topic: 'warming', key: 'e0', value: sets[0] });
  expect([sets[0].passed, deadLetters]).toEqual([{ tier: 'gold' }, []]);
});

it('gives the dead letters with their input records', async () => {
  const input = [{ id: 'a', probs: [2, 2] }, { id: 'b', probs: [0.5, 0.5] }, { id: 'c' }];
  const { deadLetters } = await testPipeline(
    (records$, toSets, deadLetter) =>
      records$.pipe(
        toSets,
        mergeMap((set) => deadLetter(set, 'no route')),
      ),
    input,
  );
  expect(deadLetters.map(({ record }) => record)).toEqual(input);
  expect(deadLetters[1].reason).toBe('no route');
});

it('answers each record that an operator makes of one', async () => {
  const twoModels = mergeMap((record) => ['a', 'b'].map((model) => ({ ...record, model })));
  const { sets } = await testPipeline((records$, toSets) => records$.pipe(twoModels, toSets), [records[0]]);
  expect(sets.map(({ model }) => model)).toEqual(['a', 'b']);
});

it.each([
  [() => NEVER, 'did not complete within 20ms'],
  [() => of({ topic: 'no good', value: 1 }), "A topic's name"],
  [() => of({ topic: 'out', value: 1, key: 7 }), 'key must be text or bytes'],
  [() => of({ topic: 'out', value: 1, headers: { tries: 2 } }), 'headers must be text or bytes'],
  [
    (records$) => records$.pipe(map((record) => ({ topic: 'out', value: Promise.resolve(record) }))),
    'promise',
  ],
])('rejects where the service would try again: %#', async (pipeline, message) => {
  await expect(testPipeline(pipeline, records, { roundTimeout: '20ms' })).rejects.toThrow(message);
});

it('fails work that outlives its round, whose sets could not be written', async () => {
  const failure = new Promise((resolve) => {
    void testPipeline((records$, toSets) => {
      records$.pipe(delay(5), toSets).subscribe({ error: resolve });
      return EMPTY;
    }, records);
  });
  expect(await failure).toMatchObject({ message: expect.stringContaining('round is over') });
});
