import { describe, expect, it } from 'vitest';
import { tune } from '../../src/estimators/index.js';
import { shuffledRows } from '../../src/estimators/samples.js';
import { lacksStreams, readStream } from '../support/streams.js';
import { calibratedRows, softmax } from './synthetic.js';

const named = (result, name) => result.comparison.find((row) => row.name === name);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

const { probs: truth, y } = calibratedRows('tune', 3000, 30, 3);
const underconfident = truth.map((row) => softmax(row.map((p) => Math.log(p) / 2)));

it('finds smaller sets that still cover', () => {
  // An accurate model with a long tail, which the defaults cover far more than they must.
  const accurate = calibratedRows('tune', 3000, 30, 8);
  const result = tune(
    accurate.probs.map((row) => softmax(row.map((p) => Math.log(p) / 4))),
    accurate.y,
  );
  const tuned = named(result, 'tuned');
  expect(tuned).toMatchObject(result.best);
  expect(result.rows).toEqual({ tuning: 1000, calibration: 1000, test: 1000 });
  expect(tuned.averageSetSize).toBeLessThan(0.8 * named(result, 'default').averageSetSize);
  expect(tuned.coverage).toBeGreaterThan(0.87);
});

it('finds more even coverage when asked, and not by giving every set one size', () => {
  const [small, even] = ['size', 'evenness'].map((objective) =>
    named(tune(underconfident, y, { objective, setRule: 'exact' }), 'tuned'),
  );
  expect(even.confidenceGap).toBeLessThan(small.confidenceGap);
});

it('takes its figures from rows that had no part in its choice', () => {
  const testRows = new Set(shuffledRows(y.length, 'coverset').slice(2000));
  const spoilt = y.map((label, row) => (testRows.has(row) ? 'unheard of' : label));
  const options = { classes: [...Array(30).keys()], kRegs: [1] };
  const [before, after] = [y, spoilt].map((labels) => tune(underconfident, labels, options));
  expect(after.best).toEqual(before.best);
  expect(named(after, 'tuned')).toMatchObject({
    coverage: 0,
    averageSetSize: named(before, 'tuned').averageSetSize,
  });
});

it('keeps the defaults when nothing beats them', () => {
  const { best } = tune(Array(90).fill([1, 0]), Array(90).fill(0));
  expect(best).toEqual({ lambda: 0.01, kReg: 1, temperature: 1 });
});

describe.skipIf(lacksStreams)('on real streams', () => {
  it.each(['cifar100', 'clinc150'])(
    "makes %s's sets a quarter of APS's or less, over 20 splits",
    (name) => {
      const rows = readStream(name);
      const [probs, labels] = [rows.map((row) => row.probs), rows.map((row) => row.label)];
      const results = Array.from({ length: 20 }, (_, randomState) => tune(probs, labels, { randomState }));
      const meanOf = (row, figure) => mean(results.map((result) => named(result, row)[figure]));
      expect(meanOf('tuned', 'averageSetSize')).toBeLessThanOrEqual(meanOf('aps', 'averageSetSize') / 4);
      expect(meanOf('tuned', 'coverage')).toBeGreaterThanOrEqual(0.895);
    },
    300_000,
  );
});
