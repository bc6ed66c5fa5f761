import { beforeEach, expect, it, vi } from 'vitest';
import {
  APSConformalClassifier,
  coverage,
  precomputed,
  RollingConformalClassifier,
  RollingConformalRegressor,
  SplitConformalRegressor,
  tune,
} from '../../src/index.js';
import { calibratedRows } from './synthetic.js';

const warnings = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
beforeEach(() => void warnings.mockClear());

const { probs, y } = calibratedRows('fit', 1000, 5);
const forecasts = probs.map((row) => row.reduce((mean, p, column) => mean + p * column, 0));

it.each(
  Object.entries({
    'a batch classifier': (labels) => new APSConformalClassifier(precomputed).calibrate(probs, labels),
    tune: (labels) => tune(probs, labels, { lambdas: [0], temperatures: [1] }),
    'the batch regressor': (labels) =>
      new SplitConformalRegressor({ predict: (X) => X.flat() }).calibrate(
        forecasts.map((x) => [x]),
        labels,
      ),
    "a classifier's warm start": (labels) =>
      new RollingConformalClassifier().calibrate(probs.map((row, at) => ({ probs: row, label: labels[at] }))),
    "a regressor's warm start": (labels) =>
      new RollingConformalRegressor().calibrate(
        forecasts.map((prediction, at) => ({ prediction, label: labels[at] })),
      ),
  }),
)('%s warns of labels in another order than their rows, and only then', (_, calibrate) => {
  calibrate(y);
  expect(warnings).not.toHaveBeenCalled();
  calibrate(y.toReversed());
  expect(warnings.mock.calls).toEqual([
    [expect.stringContaining('no better than chance'), 'CoversetWarning'],
  ]);
});

const without = (absent, count) => {
  const kept = [...y.keys()].filter((at) => y[at] !== absent).slice(0, count);
  return [kept.map((at) => probs[at]), kept.map((at) => y[at])];
};

it.each([30, 700])(
  '%i labels that count from 1, with the last class absent, are refused with a remedy',
  (count) => {
    const [rows, columns] = without(4, count);
    const labels = columns.map((column) => column + 1);
    expect(() => new APSConformalClassifier(precomputed).calibrate(rows, labels)).toThrow(
      /count from 1.*classes option/,
    );
    const classes = [1, 2, 3, 4, 5];
    const model = new APSConformalClassifier(precomputed, { classes }).calibrate(rows, labels);
    const truths = y.map((column) => column + 1);
    expect(coverage(model.predictSet(probs), truths, classes)).toBeGreaterThan(0.8);
  },
);

it.each([3, 30, 700])(
  '%i labels that count from 0, with the first class absent, are read as columns',
  (count) => {
    expect(new APSConformalClassifier(precomputed).calibrate(...without(0, count)).classes).toEqual([
      0, 1, 2, 3, 4,
    ]);
  },
);
