import { expect, test } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { scratchFolder } from '../../support/folders.js';
import { strongModel } from '../../support/labelling.js';
import { randomFor } from '../../support/rows.js';
import { mean, sum } from '../../support/simulate.js';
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

/** A live model, and a shadow that is less sure of the same events. `isLabelled` sees only the live one's answer. */
function runBoth(options, isLabelled) {
  const classifier = new RollingConformalClassifier(options);
  const random = randomFor('shadow');
  const answers = { live: [], shadow: [] };
  for (const [id, { probs, label }] of strongModel(12_000, random).entries()) {
    const blurred = probs.map((probability) => probability ** 0.7 * Math.exp(2 * random()));
    const rows = { live: probs, shadow: blurred.map((each) => each / sum(blurred)) };
    for (const model of ['live', 'shadow'])
      answers[model].push({ ...classifier.predict({ id, model, probs: rows[model] }), label });
    if (isLabelled(answers.live[id], probs, id)) classifier.observe({ id, label });
  }
  const shareOf = (model, holds) => mean(answers[model].map((answer) => Number(holds(answer))));
  const truth = (model) => ({
    coverage: shareOf(model, ({ set, label }) => set.includes(label)),
    decided: shareOf(model, ({ decision, audit }) => decision != null || audit === true),
  });
  return { summary: classifier.summary(), truth };
}

test("the live model's audits stand for the ids that it decided, for its shadow too", () => {
  const { summary, truth } = runBoth({ maxError: 0.12 }, ({ decision }) => decision === null);
  const [{ models, better }] = summary.comparisons;
  expect(models).toHaveLength(2);
  for (const { model, decidedShare } of models) {
    const { total } = summary.models.find((each) => each.model === model);
    expect(Math.abs(decidedShare - truth(model).decided)).toBeLessThan(0.04);
    expect(Math.abs(total.coverage - truth(model).coverage)).toBeLessThan(0.02);
  }
  expect(better?.model ?? 'live').toBe('live');
});

test("labels that follow the live model's confidence leave its shadow only a range", () => {
  const { summary, truth } = runBoth({}, (_, probs, id) => Math.max(...probs) < 0.6 || id % 20 === 0);
  const { total, verdict } = summary.models.find(({ model }) => model === 'shadow');
  expect(total.low).toBeLessThan(truth('shadow').coverage);
  expect(total.high).toBeGreaterThan(truth('shadow').coverage);
  expect(verdict).not.toBe('on-target');
  expect(summary.comparisons).toMatchObject([{ models: [], withheld: expect.any(String) }]);
});

test('the model that is right more often is named', () => {
  expect(runBoth({}, () => true).summary.comparisons[0].better.model).toBe('live');
});
