import { from, lastValueFrom, map, toArray } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { predictionSets, RollingConformalClassifier } from '../../src/index.js';
import { labelOf, makeEvents, predictionOf } from '../support/traffic.js';

const events = makeEvents(500);
const [a, b, c] = events.map(predictionOf);
const [x, y] = events.map(labelOf);
const marbles = (run) => new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(run);
const counts = (options) => (records$) =>
  records$.pipe(
    predictionSets(options),
    map(({ calibrationCount }) => String(calibrationCount)),
  );

test('labels take effect as they come, and the end of the predictions ends both', () => {
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const labels = cold('--x---y-------', { x, y });
    expectObservable(cold('a---b---c|', { a, b, c }).pipe(counts({ labels }))).toBe('0---1---2|');
    expectSubscriptions(labels.subscriptions).toBe('^--------!');
  });
});

test('goes on after the labels have ended', () => {
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('a---b|', { a, b }).pipe(counts({ labels: cold('-x|', { x }) }))).toBe('0---1|');
  });
});

test('passes on an error from either side', () => {
  marbles(({ cold, expectObservable }) => {
    expectObservable(cold('a-#', { a }).pipe(counts({ labels: cold('-') }))).toBe('0-#');
    expectObservable(cold('a---b', { a, b }).pipe(counts({ labels: cold('--#') }))).toBe('0-#');
  });
});

test('unsubscribes from both sides', () => {
  marbles(({ cold, expectObservable, expectSubscriptions }) => {
    const [predictions, labels] = [cold('a---b', { a, b }), cold('-x', { x })];
    expectObservable(predictions.pipe(counts({ labels })), '^-!').toBe('0-');
    for (const side of [predictions, labels]) expectSubscriptions(side.subscriptions).toBe('^-!');
  });
});

test('each subscription has its own window, and gets the sets that the class gives', async () => {
  const model = new RollingConformalClassifier({ alpha: 0.2 });
  const expected = events.map((event) => model.predict(event));
  const sets$ = from(events).pipe(predictionSets({ alpha: 0.2 }), toArray());
  expect([await lastValueFrom(sets$), await lastValueFrom(sets$)]).toEqual([expected, expected]);
});

test('a bad record stops nothing, and goes to onRefused or else to a warning', async () => {
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warning.mockRestore());
  const onRefused = vi.fn();
  const bad = { id: 'bad', probs: [2, 3] };
  for (const options of [{ onRefused }, {}]) {
    expect(await lastValueFrom(from([a, bad, b]).pipe(predictionSets(options), toArray()))).toHaveLength(2);
  }
  expect(onRefused.mock.calls).toMatchObject([[{ record: bad, reason: expect.stringContaining('logits') }]]);
  expect(warning).toHaveBeenCalledOnce();
});

test('runs on a classifier that the caller keeps', async () => {
  const classifier = new RollingConformalClassifier();
  await lastValueFrom(from(events).pipe(predictionSets({ classifier })));
  expect(classifier.summary().labelled).toBe(500);
  await expect(lastValueFrom(from(events).pipe(predictionSets({ classifier, alpha: 0.2 })))).rejects.toThrow(
    'alpha',
  );
});

test('a generator of calibration rows serves every subscription', async () => {
  const counts$ = from([a]).pipe(counts({ calibration: events.values() }));
  expect([await lastValueFrom(counts$), await lastValueFrom(counts$)]).toEqual(['500', '500']);
});
