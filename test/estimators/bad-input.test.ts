import { expect, it } from 'vitest';
import { CoversetError } from '../../src/errors.js';
import {
  APSConformalClassifier as APS,
  averageSetSize,
  coverage,
  MondrianConformalClassifier as Mondrian,
  precomputed,
  RAPSConformalClassifier as RAPS,
  SplitConformalRegressor as Regressor,
  SplitConformalClassifier as Split,
  tune,
} from '../../src/estimators/index.js';
import { clouds, NearestCentre } from './synthetic.js';

const { X, y } = clouds('bad', 40, [0, 1, 2]);
const ROW = [0.5, 0.3, 0.2];
const fresh = () => new APS(new NearestCentre());
const calibrated = (model = new APS(precomputed)) => model.calibrate([ROW], [0]);
const identity = { fit() {}, predict: (samples) => samples.map(([x]) => x) };

it.each(
  [
    [() => fresh().predictSet(X), /APSConformalClassifier is not fitted/],
    [() => fresh().predictSetFlat(Float64Array.from(ROW)), /not fitted/],
    [() => fresh().pValues(X), /not fitted/],
    [() => fresh().exportScores(), /not fitted/],
    [() => new Regressor(identity).predictInterval(X), /not fitted/],

    [() => fresh().fit([], []), /X is empty/],
    [() => fresh().fit([[], []], [0, 1]), /X\[0\] is empty/],
    [() => fresh().fit(X), /y must be a list/],
    [() => fresh().fit(X, y.slice(1)), /y has 39 entries for 40 rows/],
    [() => fresh().fit(X.with(3, [1]), y), /X is ragged: row 3 has 1 values, but row 0 has 2/],
    [() => fresh().fit(X.with(3, [1, Number.NaN]), y), /X\[3\]\[1\] is NaN/],
    [() => fresh().fit(X, y.with(5, Number.NaN)), /y\[5\]: .*NaN/],
    [() => fresh().fit(X, y.with(5, null)), /y\[5\]: .*null/],
    [() => fresh().fit([[1, 2]], [0]), /leaves none to calibrate on/],
    [() => fresh().fit(X, y).predictSet([]), /X is empty/],
    [() => fresh().fit(X, y, y), /groups are only for/],
    [() => new Mondrian(new NearestCentre(), { by: 'group' }).fit(X, y), /groups must be a list/],
    [() => new Regressor(identity).fit(X, y.with(2, Infinity)), /y\[2\]: Infinity is not a finite number/],
    [() => new Regressor({ predict: () => [Number.NaN] }).calibrate([[1]], [1]), /predict\(X\)\[0\]: NaN/],

    [() => calibrated().predictSet([ROW, [1.5, -0.3, -0.2]]), /^row 1: .* may be logits$/],
    [() => calibrated().predictSet([[null, 0.5, 0.5]]), /row 0: probability 1 of 3 is not a number/],
    [() => calibrated().predictSet([[0.25, 0.25, 0.25, 0.25]]), /4 columns, but there are 3 classes/],
    [() => calibrated().predictSet(ROW), /predictProba\(X\)\[0\] must be a list/],
    [() => calibrated().predictSetFlat(Float32Array.of(0.5, 0.5)), /do not divide into rows of 3 classes/],
    [() => calibrated().predictSetFlat(new Float32Array(0)), /empty/],
    [() => calibrated().predictSetFlat(ROW), /Float32Array or a Float64Array/],
    [
      () => calibrated().predictSetFlat(new Float64Array(9000).fill(1 / 3).with(8998, Number.NaN)),
      /row 2999: .*NaN/,
    ],
    [() => fresh().calibrateFlat(Float64Array.from(ROW), [0, 1]), /do not divide into 2 equal rows/],
    [() => fresh().calibrateFlat(new Float32Array(100_001), [0]), /the limit is 100000/],
    [() => new APS(precomputed).calibrate([ROW, ROW], ['cat', 'dog']), /classes option/],
    [() => new APS(precomputed).calibrate([ROW, ROW], [1, 3]), /classes option/],

    [() => new APS({ alpha: 0.1 }), /first argument, must have a predictProba/],
    [() => new APS(precomputed).fit(X, y), /no fit\(X, y\): calibrate/],
    [() => new APS({ ...precomputed, fit: async () => {} }).fit(X, y), /asynchronous/],
    [() => calibrated(new APS({ predictProba: async (rows) => rows })), /not a promise/],
    [() => calibrated(new APS({ predictProba: () => [ROW, ROW] })), /2 entries for 1 rows/],
    [() => calibrated(new Split(precomputed, { score: () => 1 })), /must return a list of 3 scores/],
    [() => calibrated(new Split(precomputed, { score: (row) => row.map(() => Number.NaN) })), /gave NaN/],
    [() => calibrated(new Split(precomputed, { score: 'margin' })).exportScores(), /only aps, raps and lac/],

    [() => new APS(precomputed, { alpha: 90 }), /alpha: must lie between 0 and 1/],
    [() => new APS(precomputed, { alpha: Number.NaN }), /alpha:/],
    [() => new APS(precomputed, { calibrationSize: 1 }), /calibrationSize: must lie between 0 and 1/],
    [() => new APS(precomputed, { temperature: 0 }), /temperature:/],
    [() => new APS(precomputed, { lambda: 0.1 }), /unknown option "lambda"/],
    [() => new APS(precomputed, { classes: [1, '1'] }), /classes: must not name a class twice/],
    [() => new RAPS(precomputed, { lambda: -1, kReg: 0.5 }), /lambda:.*kReg:/],
    [
      () => new Split(precomputed, { score: 'hinge' }),
      /score: must be one of lac, margin, saps, or a function/,
    ],
    [() => new Regressor(identity, { alpha: 0 }), /alpha:/],

    [() => coverage([[true, false]], [0, 1]), /sets has 1 entries for 2 rows/],
    [() => coverage([['cat', 'dog']], [0]), /must be a mask/],
    [() => coverage(Uint8Array.of(1, 0, 1), [0, 1]), /does not divide into 2 equal rows/],
    [() => averageSetSize([]), /sets is empty/],
    [() => averageSetSize(Uint8Array.of(1, 0)), /needs the number of classes/],
    [() => tune([ROW], [0]), /needs at least 27 labelled rows, but has 1/],
    [() => tune([ROW], [0], { temperatures: [0] }), /temperatures:/],
  ].map(([call, cause]) => [cause, call]),
)('names the cause: %s', (cause, call) => {
  expect(call).toThrow(cause);
  expect(call).toThrow(CoversetError);
});

it("does not pair a retrained model with the earlier one's scores", () => {
  const estimator = new NearestCentre();
  const model = new APS(estimator).fit(X, y);
  estimator.predictProba = (samples) => samples.map(() => [2, 3, 4]);
  expect(() => model.fit(X, y)).toThrow(/logits/);
  expect(model.fitted).toBe(false);
});
