import { expect, it } from 'vitest';
import { RollingConformalRegressor } from '../../../src/index.js';
import { scratchFolder } from '../../support/folders.js';
import { coveredIn, forecasts, intervalScore, normal, runRegressor } from '../../support/forecasts.js';
import { randomFor } from '../../support/rows.js';
import { bursts, late, mean } from '../../support/simulate.js';

/** Its bias and its spread both come and go. */
function moving(count, seed = 'moving') {
  const random = randomFor(seed);
  return forecasts(
    count,
    (event) => 4 * Math.sin(event / 150) + Math.exp(Math.sin(event / 90)) * normal(random),
  );
}

it('follows bias and spread, with late labels', () => {
  const rows = moving(4000);
  const [plain, own] = [false, true].map((guard) => runRegressor(rows, late(10), { guard }).bounds);
  expect(mean(coveredIn(rows, own).slice(500))).toBeCloseTo(0.9, 1.4);
  expect(intervalScore(rows, own, 500)).toBeLessThan(0.7 * intervalScore(rows, plain, 500));
});

it('calibrates the sides apart from a warm start', () => {
  const random = randomFor('skew');
  const rows = Array.from({ length: 1000 }, () => ({ prediction: 0, label: -Math.log(random()) }));
  const labels = rows.map(({ label }) => label).sort((a, b) => a - b);
  const { interval } = new RollingConformalRegressor().calibrate(rows).predict({ id: 1, prediction: 0 });
  expect(interval).toEqual([labels[49], labels[950]].map((end) => expect.closeTo(end, 12)));
});

it.each([1e6, 1e-6])('scales its intervals with a unit of %d', (unit) => {
  const rows = moving(1500).map((row, at) => ({
    ...row,
    lower: row.prediction - (at % 3),
    upper: row.prediction + 1,
  }));
  const scaled = rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([key, value]) => [key, value * unit])),
  );
  const [own, other] = [rows, scaled].map((each) => runRegressor(each, late(5)).bounds.slice(20).flat());
  expect(Math.max(...own.map((end, at) => Math.abs(end - other[at] / unit)))).toBeLessThan(1e-9);
});

it.each([3, 1000])('gets over an absurd label at event %i', (event) => {
  const rows = moving(1600);
  const spoilt = rows.with(event, { ...rows[event], label: 1e308 });
  const [own, other] = [rows, spoilt].map((each) =>
    intervalScore(rows, runRegressor(each, late(0)).bounds, event + 100),
  );
  expect(other / own).toBeLessThan(1.05);
});

it.each([
  ['whole numbers', (random) => Math.round(0.7 * normal(random))],
  ['skewed errors', (random) => Math.exp(1.5 * normal(random))],
])('holds still, and raises no alert, on steady %s', (_, errorOf) => {
  const random = randomFor('steady');
  const rows = Array.from({ length: 5000 }, () => ({ prediction: 10, label: 10 + errorOf(random) }));
  const { summary } = runRegressor(rows, late(50));
  expect(summary.alerts).toEqual([]);
  expect(summary.coverage).toBeGreaterThan(0.89);
});

it('gives the same intervals however each burst is sorted', () => {
  const rows = moving(4000);
  const errorOf = (event) => rows[event].label - rows[event].prediction;
  for (const size of [40, 1300]) {
    const [inOrder, sorted] = [bursts(size), bursts(size, errorOf)].map(
      (schedule) => runRegressor(rows, schedule).bounds,
    );
    expect(sorted).toEqual(inOrder);
  }
});

it('calibrates each group as it would alone', () => {
  const series = [moving(800, 'a'), moving(800, 'b').map((row) => ({ ...row, label: 30 * row.label }))];
  const mixed = series[0].flatMap((_, at) =>
    series.map((rows, group) => ({ ...rows[at], group: `${group}` })),
  );
  const together = runRegressor(mixed, late(0), { by: 'group' }).bounds;
  for (const [group, rows] of series.entries())
    expect(together.filter((_, at) => at % 2 === group)).toEqual(
      runRegressor(rows, late(0), { by: 'group' }).bounds,
    );
});

it('leaves no trace of a wrong label that is corrected before the next prediction', () => {
  const rows = moving(1200);
  const regressor = new RollingConformalRegressor();
  const intervals = rows.map(({ prediction, label }, id) => {
    const { interval } = regressor.predict({
      id,
      prediction,
      label: id % 9 === 0 ? 2 * prediction - label : label,
    });
    regressor.observe({ id, label });
    return interval;
  });
  expect(intervals.slice(20)).toEqual(runRegressor(rows, late(0)).bounds.slice(20));
});

it('comes back when a run of wrong labels is corrected or retracted', () => {
  const rows = moving(1000);
  const lastAfter = (mend) => {
    const regressor = new RollingConformalRegressor();
    for (const [id, row] of rows.entries())
      regressor.predict({ id, ...row, label: row.label + (id >= 960 ? 100 : 0) });
    for (let id = 960; id < 1000; id++) mend?.(regressor, id);
    return regressor.predict({ id: 'next', prediction: 0 }).interval[1];
  };
  expect(lastAfter(undefined)).toBeGreaterThan(50);
  expect(lastAfter((regressor, id) => regressor.observe({ id, label: rows[id].label }))).toBeLessThan(15);
  expect(lastAfter((regressor, id) => regressor.observe({ id, retract: true }))).toBeLessThan(15);
});

it.each([{}, { by: 'group', alpha: [0.1, 0.3], window: 150 }])(
  'continues exactly from any save, under %j',
  (options) => {
    const rows = moving(1200).map((row, at) => ({ ...row, group: `${at % 2}` }));
    const path = scratchFolder()('state.bin');
    const schedule = bursts(45);
    let regressor = new RollingConformalRegressor(options);
    const intervals = rows.map(({ prediction, group }, id) => {
      const { interval } = regressor.predict({ id, prediction, group });
      for (const at of schedule(id)) {
        regressor.observe({ id: at, label: rows[at].label });
        if (at % 170 !== 20) continue;
        regressor.save(path);
        regressor = RollingConformalRegressor.resume(path, options);
      }
      return interval;
    });
    expect(intervals.slice(45)).toEqual(runRegressor(rows, schedule, options).bounds.slice(45));
  },
);

it.each([
  [{}, { sides: 'upper' }],
  [{ guard: false }, {}],
  [{}, { by: 'group' }],
  [{}, { alpha: [0.1, 0.05] }],
])('keeps its promise through a change from %j to %j', (before, after) => {
  const rows = moving(2500).map((row, id) => ({ ...row, id, group: id % 2 }));
  const path = scratchFolder()('state.bin');
  const first = new RollingConformalRegressor(before);
  for (const row of rows.slice(0, 1500)) first.predict(row);
  first.save(path);
  const second = RollingConformalRegressor.resume(path, after);
  const answers = rows.slice(1500).map((row) => second.predict(row));
  expect(answers[0].status).toBe('calibrated');
  const bounds = answers.map(({ interval: [low, high] }) => [low ?? -Infinity, high]);
  expect(mean(coveredIn(rows.slice(1500), bounds))).toBeGreaterThan(0.87);
});
