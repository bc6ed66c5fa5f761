import { expect, it } from 'vitest';
import { averageSetSize, coverage, evaluateSets } from '../../src/estimators/index.js';

const SETS = [
  [1, 0, 0],
  [1, 1, 0],
  [0, 0, 0],
  [1, 1, 1],
  [0, 0, 1],
].map((set) => set.map(Boolean));
const LABELS = ['a', 'b', 'a', 'b', 'b'];
const classes = ['a', 'b', 'c'];

it.each([
  ['rows', SETS],
  ['a flat mask', Uint8Array.from(SETS.flat())],
])('measures %s', (_, sets) => {
  expect(coverage(sets, LABELS, classes)).toBe(0.6);
  expect(averageSetSize(sets, 3)).toBe(1.4);
  const metrics = evaluateSets(sets, LABELS, { classes, groups: ['eu', 'eu', 7, 7, '__proto__'] });
  expect(metrics).toMatchObject({ count: 5, emptyShare: 0.2, singleShare: 0.4 });
  const coverages = (parts) => [...parts].map(([name, part]) => [name, part.coverage]);
  expect(coverages(metrics.byClass)).toEqual([
    ['a', 1 / 2],
    ['b', 2 / 3],
  ]);
  expect(coverages(metrics.byGroup)).toEqual([
    ['eu', 1],
    ['7', 0.5],
    ['__proto__', 0],
  ]);
  expect(coverages(metrics.bySetSize)).toEqual([
    ['0-1', 1 / 3],
    ['2-3', 1],
  ]);
  expect(metrics.sizeStratifiedViolation).toBeCloseTo(0.9 - 1 / 3, 12);
  expect(metrics.groupCoverageGap).toBeCloseTo((0.1 + 0.4 + 0.9) / 3, 12);
});

it('leaves an absent class out of the class coverage gap', () => {
  const y = [0, ...Array(10).fill(1)];
  const sets = y.map((_, row) => [true, row <= 7, false]);
  expect(evaluateSets(sets, y).classCoverageGap).toBeCloseTo(0.15, 12);
});

it('counts a label that names no class as a miss', () => {
  expect(
    coverage(
      [
        [true, true],
        [true, true],
      ],
      ['a', 'z'],
      ['a', 'b'],
    ),
  ).toBe(0.5);
});
