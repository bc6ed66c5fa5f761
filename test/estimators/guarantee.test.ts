import seedrandom from 'seedrandom';
import { describe, expect, it } from 'vitest';
import {
  APSConformalClassifier,
  coverage,
  MondrianConformalClassifier,
  precomputed,
  RAPSConformalClassifier,
  SplitConformalClassifier,
  SplitConformalRegressor,
} from '../../src/estimators/index.js';
import { calibratedRows, clouds, NearestCentre, normal } from './synthetic.js';

const SPLITS = 1000;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** `k / (n + 1)` at alpha 0.1. */
const promised = (n) => Math.ceil((9 * (n + 1)) / 10) / (n + 1);

/** `excessIn` gives one split's coverage less the promise. */
function expectPromiseKept(excessIn) {
  const excesses = Array.from({ length: SPLITS }, (_, seed) => excessIn(seed));
  const average = mean(excesses);
  const standardError = Math.sqrt(mean(excesses.map((excess) => (excess - average) ** 2)) / (SPLITS - 1));
  expect(Math.abs(average)).toBeLessThan(3 * standardError);
  // A rank that is one off moves coverage by more than 0.02, so this much precision would show it.
  expect(standardError).toBeLessThan(0.003);
}

const logLoss = (probs) => probs.map((p) => -Math.log(p));

describe('mean exact coverage over 1,000 splits is k / (n + 1)', () => {
  it.each([
    ['APS', APSConformalClassifier, {}],
    ['RAPS', RAPSConformalClassifier, {}],
    ['RAPS at a temperature', RAPSConformalClassifier, { temperature: 2, lambda: 0.1 }],
    ['LAC', SplitConformalClassifier, {}],
    ['margin', SplitConformalClassifier, { score: 'margin' }],
    ['SAPS', SplitConformalClassifier, { score: 'saps' }],
    ['a score function', SplitConformalClassifier, { score: logLoss }],
    ['Mondrian by class', MondrianConformalClassifier, { by: 'class', calibrationSize: 0.6 }],
    ['Mondrian by group', MondrianConformalClassifier, { by: 'group', score: 'aps', calibrationSize: 0.6 }],
  ])('for %s', (name, Classifier, options) => {
    const groupsOf = (X) =>
      options.by === 'group' ? X.map(([, x]) => (x > 0.5 ? 'north' : 'south')) : undefined;
    expectPromiseKept((seed) => {
      const known = clouds(`${name} ${seed}`, 120, [0, 1, 2]);
      const { X, y } = clouds(`${name} ${seed} test`, 40, [0, 1, 2]);
      const model = new Classifier(new NearestCentre(), { ...options, setRule: 'exact', randomState: seed });
      const covered = coverage(model.fit(known.X, known.y, groupsOf(known.X)).predictSet(X, groupsOf(X)), y);
      if (!options.by) return covered - promised(30);
      const { cells } = model.exportScores();
      const countIn = (cell) => cells.filter((each) => each === `${cell}`).length;
      return covered - mean((groupsOf(X) ?? y).map((cell) => promised(countIn(cell))));
    });
  });

  it('for the regressor', () => {
    expectPromiseKept((seed) => {
      const random = seedrandom(`regression ${seed}`);
      const X = Array.from({ length: 160 }, () => [normal(random)]);
      const y = X.map(([x]) => 3 * x + normal(random));
      let slope = 0;
      const line = {
        fit(samples, targets) {
          slope = mean(samples.map(([x], row) => x * targets[row])) / mean(samples.map(([x]) => x * x));
        },
        predict: (samples) => samples.map(([x]) => slope * x),
      };
      const model = new SplitConformalRegressor(line, { randomState: seed }).fit(X.slice(40), y.slice(40));
      const intervals = model.predictInterval(X.slice(0, 40));
      return (
        mean(intervals.map(([low, high], row) => Number(low <= y[row] && y[row] <= high))) - promised(30)
      );
    });
  });
});

it('draws afresh for each of 10,000 one-row calls', () => {
  const known = calibratedRows('known', 20_000, 3);
  const { probs, y } = calibratedRows('new', 10_000, 3);
  const model = new APSConformalClassifier(precomputed, { setRule: 'exact' }).calibrate(known.probs, known.y);
  expect(
    Math.abs(
      coverage(
        probs.map((row) => model.predictSet([row])[0]),
        y,
      ) - 0.9,
    ),
  ).toBeLessThan(0.012);
  // A one-hot row's class scores 1 - u, so it is in the set as often as a uniform u allows.
  const hits = probs.map(() => Number(model.predictSet([[1, 0, 0]])[0][0]));
  expect(Math.abs(mean(hits) - model.quantile)).toBeLessThan(0.01);
});
