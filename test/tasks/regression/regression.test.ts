import { readFileSync } from 'node:fs';
import { from, lastValueFrom, toArray } from 'rxjs';
import { describe, expect, it } from 'vitest';
import { setToJson } from '../../../src/formats/write-sets.js';
import {
  predictionIntervals,
  RollingConformalClassifier,
  RollingConformalRegressor,
} from '../../../src/index.js';
import { readSet } from '../../../src/kafka/subscriber/read-set.js';
import { checker } from '../../reference/checker.js';
import { coveredIn, forecasts, normal, runRegressor } from '../../support/forecasts.js';
import { randomFor } from '../../support/rows.js';
import { late, mean } from '../../support/simulate.js';

const mapie = JSON.parse(readFileSync(new URL('fixtures/mapie.json', import.meta.url), 'utf8'));

/** Quantiles of uneven width, of which a few cross. */
function quantileRows(count, random) {
  return forecasts(count, () => 0).map(({ prediction }) => {
    const half = 4 * random() - 0.3;
    const label = prediction + (1 + half) * normal(random);
    return {
      prediction,
      lower: prediction - half,
      upper: prediction + half,
      label,
      group: random() < 0.3 ? 'a' : 'b',
    };
  });
}

describe('without the guard', () => {
  it.each([
    { hasQuantiles: false },
    { hasQuantiles: true },
    { hasQuantiles: true, by: 'group', floor: 35, ceiling: 60 },
    { hasQuantiles: false, sides: 'upper' },
    { hasQuantiles: true, sides: 'lower' },
  ])('equals a slow reference under %j', ({ hasQuantiles, ...options }) => {
    const { by, sides, floor = -Infinity, ceiling = Infinity } = options;
    const rows = quantileRows(500, randomFor('reference')).map((row) =>
      hasQuantiles ? row : { ...row, lower: undefined, upper: undefined },
    );
    const endsOf = ({ prediction, lower = prediction, upper = prediction }) =>
      [lower, upper].sort((a, b) => a - b);
    const { bounds } = runRegressor(rows, late(7), { ...options, guard: false, window: 120 });
    for (const [event, row] of rows.entries()) {
      const scores = rows
        .slice(0, Math.max(0, event - 7))
        .filter(({ group }) => !by || group === row.group)
        .slice(-120)
        .map((each) => {
          const [below, above] = [endsOf(each)[0] - each.label, each.label - endsOf(each)[1]];
          return { lower: below, upper: above }[sides] ?? Math.max(below, above);
        })
        .sort((a, b) => a - b);
      const margin = scores[Math.ceil((9 * (scores.length + 1)) / 10) - 1] ?? Infinity;
      const [low, high] = endsOf(row);
      const expected = [
        sides === 'upper' ? -Infinity : low - margin,
        sides === 'lower' ? Infinity : high + margin,
      ];
      expect(bounds[event]).toEqual(
        expected.map((end) => expect.closeTo(Math.min(ceiling, Math.max(floor, end)), 10)),
      );
    }
  });

  it.each(mapie.cases)(
    "equals MAPIE's intervals on $rows rows at alpha $alpha",
    ({ rows, alpha, ...expected }) => {
      for (const method of ['split', 'quantile']) {
        const recordOf = ([prediction, lower, upper]) =>
          method === 'split' ? { prediction } : { prediction, lower, upper };
        const regressor = new RollingConformalRegressor({ alpha, guard: false }).calibrate(
          mapie.calibration.slice(0, rows).map((row) => ({ ...recordOf(row), label: row[3] })),
        );
        expect(mapie.tests.map((row, id) => regressor.predict({ id, ...recordOf(row) }).interval)).toEqual(
          expected[method].map((ends) => ends.map((end) => expect.closeTo(end, 10))),
        );
      }
    },
  );
});

it.each([true, false])('never crosses, and nests its alphas, with guard %s', (guard) => {
  const random = randomFor('crossed');
  const regressor = new RollingConformalRegressor({ guard, alpha: [0.3, 0.02, 0.1] });
  const faults = quantileRows(1500, random).filter(({ prediction, label, lower, upper }, id) => {
    // Most ranges are far too wide, so the margins are below 0.
    const slack = id % 50 === 0 ? 0 : 30;
    const { interval, more } = regressor.predict({
      id,
      prediction,
      lower: lower - slack,
      upper: upper + slack,
      label,
    });
    const [[a, b], [c, d], [e, f]] = [interval, more[1].interval, more[0].interval];
    const ends = [...[e, c, a].map((end) => end ?? -Infinity), ...[b, d, f].map((end) => end ?? Infinity)];
    return ends.some((end, at) => end < ends[at - 1]);
  });
  expect(faults).toEqual([]);
});

it.each([
  ['zeros', 0, 0],
  ['a constant that the model knows', 7, 7],
  ['one whose error does not add back exactly', 5.3, 0.1],
])('covers %s', (_, prediction, label) => {
  const rows = Array.from({ length: 600 }, () => ({ prediction, label }));
  for (const guard of [true, false]) {
    const { bounds, summary } = runRegressor(rows, late(0), { guard });
    expect(summary).toMatchObject({ coverage: 1, alerts: [] });
    expect(bounds.at(-1)[0]).toBeCloseTo(label, 12);
  }
});

it('gives "at most" with one side, and puts the floor in the place of the other', () => {
  const random = randomFor('sides');
  const rows = forecasts(4000, () => 5 * normal(random));
  const { bounds, summary } = runRegressor(rows, late(20), { sides: 'upper', floor: 0 });
  expect(new Set(bounds.map(([low]) => low))).toEqual(new Set([0]));
  expect(mean(coveredIn(rows, bounds))).toBeCloseTo(0.9, 1.5);
  expect(summary.models[0].misses).toEqual({ below: 0, above: expect.closeTo(1 - summary.coverage, 9) });
});

it('weighs labels by their sample rates', () => {
  const random = randomFor('rates');
  const regressor = new RollingConformalRegressor();
  const held = forecasts(12_000, () => normal(random)).map(({ prediction, label }, id) => {
    const [low, high] = regressor.predict({ id, prediction }).interval;
    const sampleRate = label - prediction > 1 ? 0.2 : 1;
    if (random() < sampleRate) regressor.observe({ id, label, sampleRate });
    return Number(label > (high ?? Infinity) || label < (low ?? -Infinity));
  });
  expect(mean(held)).toBeGreaterThan(0.075);
  expect(mean(held)).toBeLessThan(0.11);
});

it('writes answers and summaries that fit their schemas, through the operator', async () => {
  const regressor = new RollingConformalRegressor({ alpha: [0.1, 0.2], by: 'group', auditRate: 0.1 });
  const records = quantileRows(200, randomFor('schemas')).map((row, id) => ({ id, ...row }));
  for (const options of [{ regressor }, {}]) {
    const answers = await lastValueFrom(from(records).pipe(predictionIntervals(options), toArray()));
    expect(answers[0]).toMatchObject({ interval: [null, null], status: 'warming' });
    expect(answers.map(setToJson).map(readSet)).toEqual(answers);
    expect(answers.map(setToJson).flatMap(checker('prediction-interval'))).toEqual([]);
  }
  expect(checker('forecast')(JSON.stringify(records[0]))).toEqual([]);
  expect(checker('summary')(JSON.stringify(regressor.summary()))).toEqual([]);
});

describe('refusals', () => {
  it.each([Number.NaN, Infinity, 'NaN', '', '1,5', true, [1], {}])('a label of %j', (label) => {
    expect(() => new RollingConformalRegressor().observe({ id: 1, label })).toThrow(
      'label must be a finite number',
    );
  });

  it("another task's record", () => {
    expect(() => new RollingConformalRegressor().predict({ id: 1, probs: [0.3, 0.7] })).toThrow(
      '--task classification',
    );
    expect(() => new RollingConformalClassifier().predict({ id: 1, prediction: 3 })).toThrow(
      '--task regression',
    );
    expect(() => new RollingConformalRegressor().calibrate([{ prediction: 1, label: 'cat' }])).toThrow(
      '--task classification',
    );
  });

  it('an option that no model would use', () => {
    for (const options of [
      { score: 'lac' },
      { by: 'class' },
      { maxError: 0.1 },
      { models: { a: { explain: true } } },
    ])
      expect(() => new RollingConformalRegressor(options)).toThrow('does nothing under --task regression');
    expect(() => new RollingConformalClassifier({ floor: 0 })).toThrow('is for --task regression');
    expect(() => new RollingConformalRegressor({ floor: 1, ceiling: 0 })).toThrow('above the ceiling');
    const mixed = new RollingConformalClassifier({
      maxError: 0.1,
      floor: 0,
      models: { eta: { task: 'regression' } },
    });
    expect(mixed.predict({ id: 1, model: 'eta', prediction: 3 })).toMatchObject({ interval: [0, null] });
  });
});

it('alerts on labels of other events, but not on a constant forecast', () => {
  const random = randomFor('fit');
  const kindsOn = (rows) => runRegressor(rows, late(0)).summary.alerts.map(({ kind }) => kind);
  const rows = forecasts(1500, () => 0).map(({ prediction }) => ({
    prediction,
    label: 50 + 14 * normal(random),
  }));
  expect(kindsOn(rows)).toEqual(['labels-unrelated']);
  expect(kindsOn(rows.map((row) => ({ ...row, prediction: 50 })))).toEqual([]);
});
