import { expect, test } from 'vitest';
import { newDriver } from '../../support/driver/driver.js';
import { coveredIn, forecasts } from '../../support/forecasts.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';
import { heldBy, meanOf, taggedRows } from '../../tasks/multi-label/support.js';

const modelsWith = (cover) => ({
  models: { search: { task: 'multi-label', cover }, eta: { task: 'regression' } },
});

test('a model of each task shares one deployment, through corrections, a kill and a change of promise', async () => {
  const driver = newDriver();
  let instance = await driver.start(modelsWith('recall'));
  const events = makeEvents(600);
  const searches = taggedRows(600).map(({ id, probs, label }) => ({
    id,
    model: 'search',
    probs: Object.fromEntries(probs.map((p, at) => [`${id}/${at}`, p])),
    label: label.map((at) => `${id}/${at}`),
  }));
  const etas = forecasts(600, (at) => at / 50 + Math.sin(at * at)).map((row, at) => ({
    ...row,
    id: `eta ${at}`,
    model: 'eta',
  }));
  for (let first = 0; first < 600; first += 100) {
    const [classes, tags, numbers] = [events, searches, etas].map((all) => all.slice(first, first + 100));
    driver.sendPredictions([
      ...classes.map(predictionOf),
      ...[...tags, ...numbers].map(({ label, ...rest }) => rest),
    ]);
    driver.sendLabels([
      ...classes.map(labelOf),
      ...numbers.map(({ id, label }, at) => ({ id, label: at % 5 ? label : -label })),
      ...tags.map(({ id }, at) => ({ id, label: at % 2 ? [] : ['x', 'y'] })),
    ]);
    await driver.until(() => instance.summary()?.labelled === 3 * (first + 100));
    driver.sendLabels([...tags, ...numbers].map(({ id, label }) => ({ id, label })));
    await driver.advance(2000);
    if (first !== 200) continue;
    await instance.kill();
    instance = await driver.start(modelsWith('recall'));
  }
  driver.sendLabels([{ id: searches[0].id, label: 'one class' }]);
  await driver.until(() => driver.deadLetters().length === 1);
  expect(String(driver.deadLetters()[0].headers['coverset-reason'])).toContain('--task multi-label');

  const sets = new Map(driver.sets().map(({ id, set }) => [id, set]));
  const tagged = searches.filter(({ label }) => label.length > 0);
  const search = () => instance.summary()?.models.find(({ model }) => model === 'search');
  expect(sets.size).toBe(1800);
  const intervals = new Map(driver.sets().map(({ id, interval }) => [id, interval]));
  const bounds = etas.map(({ id }) => [intervals.get(id)[0] ?? -Infinity, intervals.get(id)[1] ?? Infinity]);
  const eta = instance.summary().models.find(({ model }) => model === 'eta');
  expect(eta.total.coverage).toBeCloseTo(meanOf(coveredIn(etas, bounds)), 9);
  // Its errors are all above 0, and it has not forgotten that in the kill.
  expect(bounds[300][0]).toBeGreaterThan(etas[300].prediction - 1);
  expect(search()).toMatchObject({
    calibrationCount: tagged.length,
    unlistedLabels: 0,
    status: 'calibrated',
  });
  expect(search().total.coverage).toBeCloseTo(
    meanOf(tagged.map(({ id, label }) => heldBy(sets.get(id), label) / label.length)),
    9,
  );

  await instance.stop();
  instance = await driver.start(modelsWith('all'));
  await driver.until(() => search()?.settings.cover === 'all');
  const worst = tagged
    .map(({ probs, label }) => Math.max(...label.map((tag) => 1 - probs[tag])))
    .sort((a, b) => a - b);
  expect(search().plainThreshold).toBe(worst[Math.ceil(0.9 * (worst.length + 1)) - 1]);
});
