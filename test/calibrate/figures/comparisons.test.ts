import { expect, test } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { scratchFolder } from '../../support/folders.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

test('two models are compared on just the labelled ids that both answered, under their final labels', () => {
  const options = { models: { v2: { alpha: 0.3, maxError: 0.45 } } };
  const classifier = new RollingConformalClassifier(options);
  const events = makeEvents(3000);
  const sets = { default: [], v2: [] };
  const answer = (event, model) => sets[model].push(classifier.predict({ ...predictionOf(event), model }));
  for (const [i, event] of events.entries()) {
    // The challenger sees two ids in three, some before their label and some after.
    answer(event, 'default');
    if (i % 3 === 1) answer(event, 'v2');
    classifier.observe(i % 10 ? labelOf(event) : { id: event.id, label: 0 });
    if (i % 3 === 2) answer(event, 'v2');
    if (i % 10 === 0) classifier.observe(i % 20 ? labelOf(event) : { id: event.id, retract: true });
  }
  const path = scratchFolder()('state.bin');
  classifier.save(path);
  const [comparison, ...others] = RollingConformalClassifier.resume(path, options).summary().comparisons;
  const shared = events.filter((_, i) => i % 3 > 0 && i % 20 > 0);
  const ids = new Set(shared.map(({ id }) => id));
  expect([comparison.labelled, others]).toEqual([shared.length, []]);
  expect(comparison.models.map(({ model }) => model)).toEqual(['default', 'v2']);
  for (const { model, coverage, meanSetSize, decidedShare } of comparison.models) {
    const own = sets[model].filter(({ id }) => ids.has(id));
    expect(coverage).toBe(coverageOf(own, shared));
    expect(meanSetSize).toBe(own.reduce((sum, { set }) => sum + set.length, 0) / shared.length);
    expect(decidedShare).toBe(
      own.filter(({ decision, audit }) => decision != null || audit).length / shared.length,
    );
  }
  expect(comparison.models.map(({ decisionError }) => decisionError?.error > 0)).toEqual([false, true]);
});
