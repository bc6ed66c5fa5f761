import { expect, test } from 'vitest';
import { newDriver } from '../../support/driver/driver.js';
import { generate, randomFor } from '../../support/rows.js';
import { mean } from '../../support/simulate.js';

const ROUND = 200;

test('labels picked from the set are noticed and held against on two instances, through a kill, until audits come', async () => {
  const rows = generate(16_000, 4, randomFor('reviewers on Kafka'), () => 0.3);
  const driver = newDriver();
  const instances = [await driver.start(), await driver.start()];
  const sets = new Map();
  const models = () => instances.map((instance) => instance.summary().models[0]);
  const coverageOf = (from, end) =>
    mean(rows.slice(from, end).map(({ label }, at) => Number(sets.get(from + at).set.includes(label))));

  async function review(from, end, labelOf) {
    for (let first = from; first < end; first += ROUND) {
      const ids = Array.from({ length: ROUND }, (_, at) => first + at);
      driver.sendPredictions(ids.map((id) => ({ id, probs: rows[id].probs })));
      await driver.until(() => driver.log.messages('prediction-sets').length === first + ROUND);
      for (const set of driver.sets()) sets.set(Number(set.id), set);
      driver.sendLabels(ids.map((id) => ({ id, label: labelOf(sets.get(id), rows[id].label) })));
      await driver.until(() => instances.every((each) => each.summary()?.labelled === first + ROUND));
    }
  }
  const picked = ({ set }, truth) => (set.includes(truth) ? truth : set[0]);

  await review(0, 3000, (_, truth) => truth);
  expect(models()[0].verdict).toBe('on-target');
  await review(3000, 5000, picked);
  await instances[0].kill();
  instances[0] = await driver.start();
  await review(5000, 8000, picked);
  expect(coverageOf(3000, 8000)).toBeGreaterThan(0.885);
  expect(driver.alerts().filter(({ kind }) => kind === 'labels-follow-sets')).toHaveLength(1);
  expect(models()).toMatchObject([
    { verdict: 'watch', withheld: expect.any(String) },
    { threshold: models()[0].threshold },
  ]);

  await review(8000, rows.length, (set, truth) => (set.audit ? truth : picked(set, truth)));
  const [{ total, verdict, threshold }, other] = models();
  expect([verdict, other.threshold]).toEqual(['on-target', threshold]);
  const truth = coverageOf(rows.length - total.predictions, rows.length);
  expect(total.low < truth && truth < total.high).toBe(true);
});
