import seedrandom from 'seedrandom';
import { beforeEach, describe, expect, it, vi } from 'vitest';
import { Draw } from '../../src/conformal/draw.js';
import { BLOCK_VALUES } from '../../src/conformal/sets/mask.js';
import { MOST_NARROW_CLASSES } from '../../src/conformal/sets/narrow-mask.js';
import {
  MondrianConformalClassifier,
  precomputed,
  RAPSConformalClassifier,
} from '../../src/estimators/index.js';
import { makeRow } from '../support/arbitrary-rows.js';
import { referenceSet } from '../support/reference.js';

const SETTINGS = { score: 'raps', lambda: 0.01, kReg: 1, setRule: 'non-empty' } as const;
const SHAPES = ['flat', 'peaked', 'votes'];

// The labels here are arbitrary, which each calibration would say.
beforeEach(() => void vi.spyOn(process, 'emitWarning').mockImplementation(() => {}));

describe.each([3, MOST_NARROW_CLASSES, MOST_NARROW_CLASSES + 1])('several blocks of %i classes', (width) => {
  const random = seedrandom(`${width}`);
  const rows = Array.from({ length: Math.ceil((2.5 * BLOCK_VALUES) / width) }, (_, at) =>
    makeRow(SHAPES[at % SHAPES.length], width, random).map(Math.fround),
  );
  const labels = rows.map((_, at) => at % width);
  const values = rows.flatMap((row) => [...row]);

  it.each([
    ['float64', Float64Array.from(values)],
    ['float32', Float32Array.from(values)],
    ['part of a longer array', Float64Array.from([7, ...values, 7]).subarray(1, -1)],
  ])("get the reference sets from each row's own threshold and draw: %s", (_, probs) => {
    const groups = rows.map((_, at) => `group ${at % 7}`);
    const options = { ...SETTINGS, by: 'group', alpha: 0.4, randomState: 5 } as const;
    const model = new MondrianConformalClassifier(precomputed, options).calibrateFlat(probs, labels, groups);
    const { quantiles } = model;
    const draw = new Draw(5, 'u');
    const expected = rows.flatMap((row, at) => {
      const set = referenceSet(row, draw.forCount(rows.length + at), quantiles.get(groups[at]), SETTINGS);
      return [...row.keys()].map((column) => Number(set.includes(column)));
    });
    expect([...model.predictSetFlat(probs, groups)]).toEqual(expected);
  });

  it.each([1, 2])("leave the caller's array as it was at temperature %i", (temperature) => {
    const probs = Float64Array.from(values);
    new RAPSConformalClassifier(precomputed, { temperature })
      .calibrateFlat(probs, labels)
      .predictSetFlat(probs);
    expect([...probs]).toEqual(values);
  });
});
