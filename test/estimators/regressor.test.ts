import { expect, it } from 'vitest';
import { SplitConformalRegressor } from '../../src/estimators/index.js';

const doubler = { predict: (X) => Float64Array.from(X, (x) => 2 * x) };

it('widens each prediction by an order statistic of the absolute residuals', () => {
  const X = Array.from({ length: 19 }, (_, i) => i + 1);
  const model = new SplitConformalRegressor(doubler).calibrate(
    X,
    X.map((x) => (x % 2 ? x : 3 * x)),
  );
  expect(model).toMatchObject({ fitted: true, scores: X, quantile: 18 });
  expect(model.predictInterval([100])).toEqual([[182, 218]]);
});

it('gives the whole line while it has too few scores', () => {
  const model = new SplitConformalRegressor(doubler).calibrate([1, 2], [2, 4]);
  expect(model.predictInterval([3])).toEqual([[-Infinity, Infinity]]);
});

it('describes its options', () => {
  const { properties } = SplitConformalRegressor.getParameterSchema();
  expect(Object.keys(properties)).toEqual(['alpha', 'calibrationSize', 'randomState']);
});
