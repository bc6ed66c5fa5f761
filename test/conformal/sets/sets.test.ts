import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Scorer } from '../../../src/conformal/scores/scores.js';
import { ClassThresholdSelector } from '../../../src/conformal/sets/class-thresholds.js';
import { MaskWriter } from '../../../src/conformal/sets/mask.js';
import { SetSelector } from '../../../src/conformal/sets/sets.js';
import { arbitraryDraw, arbitraryRow, arbitrarySettings } from '../../support/arbitrary-rows.js';
import { referenceScores, referenceSet } from '../../support/reference.js';

const APS = { score: 'aps', lambda: 0, kReg: 1, setRule: 'exact' } as const;
const ascending = (a, b) => a - b;

function selectedSet(selector, row, u, threshold) {
  selector.start(row);
  return selector.leadingColumns(selector.sizeAt(threshold, u));
}

/** Writes the row where it lies between two others, which must stay untouched. */
function writtenSet(writer, row, u, threshold) {
  const values = Float64Array.from([0.9, ...row, 0.9]);
  const mask = new Uint8Array(values.length);
  const size = writer.write(values, 1, row.length + 1, threshold, u, mask);
  const columns = [...mask.keys()].filter((at) => mask[at]).map((at) => at - 1);
  expect(size).toBe(columns.length);
  return columns;
}

/** A threshold on a class's score, a hair to either side of it, or beyond all scores. */
const arbitraryThreshold = fc.record({
  place: fc.nat(),
  nudge: fc.constantFrom(0, 0, 0, 2e-16, -2e-16, 0.004, -0.004, -50, Infinity),
});

describe.each([
  { fewest: 2, most: 12, rows: 40, numRuns: 150 },
  { fewest: 13, most: 150, rows: 12, numRuns: 50 },
  { fewest: 1000, most: 2500, rows: 2, numRuns: 4 },
])('rows of $fewest to $most classes', ({ fewest, most, rows, numRuns }) => {
  // The kernels adapt to the rows that they have seen, so one of each meets a run of them.
  const events = fc.array(fc.tuple(arbitraryRow(fewest, most), arbitraryDraw, arbitraryThreshold), {
    minLength: 1,
    maxLength: rows,
    size: 'max',
  });

  it('get the reference scores and sets, bit for bit', () => {
    const property = fc.property(arbitrarySettings, events, (settings, run) => {
      const scorer = new Scorer(settings);
      const selector = new SetSelector(settings);
      const writer = new MaskWriter(settings, most);
      for (const [row, u, { place, nudge }] of run) {
        const scores = referenceScores(row, u, settings);
        const threshold = scores[place % row.length] + nudge;
        const set = referenceSet(row, u, threshold, settings);
        expect(selectedSet(selector, row, u, threshold)).toEqual(set);
        expect(writtenSet(writer, row, u, threshold)).toEqual(set.toSorted(ascending));
        expect(scores.map((_, column) => scorer.ofClass(row, column, u))).toEqual(scores);
        expect(set.map((_, place) => scorer.ofRanked(row, set, place, u))).toEqual(
          set.map((column) => scores[column]),
        );
        const all = new Float64Array(row.length);
        selector.scoreAll(u, all);
        expect([...all]).toEqual(scores);
      }
    });
    fc.assert(property, { seed: 1, numRuns });
  });

  it("hold a class exactly when its label's score is within the threshold", () => {
    const property = fc.property(arbitrarySettings, events, (anyRule, run) => {
      const settings = { ...anyRule, setRule: 'exact' } as const;
      const scorer = new Scorer(settings);
      const selector = new SetSelector(settings);
      const writer = new MaskWriter(settings, most);
      for (const [row, u, { place }] of run) {
        const threshold = scorer.ofClass(row, place % row.length, u);
        const within = [...row.keys()].filter((column) => scorer.ofClass(row, column, u) <= threshold);
        expect(selectedSet(selector, row, u, threshold).sort(ascending)).toEqual(within);
        expect(writtenSet(writer, row, u, threshold)).toEqual(within);
      }
    });
    fc.assert(property, { seed: 2, numRuns });
  });
});

it('gives the same scores and sets in any class order', () => {
  const shuffled = arbitraryRow(2, 120).chain((row) =>
    fc.tuple(fc.constant(row), fc.shuffledSubarray([...row.keys()], { minLength: row.length })),
  );
  const property = fc.property(arbitrarySettings, shuffled, arbitraryDraw, (settings, [row, order], u) => {
    const moved = Float64Array.from(order, (column) => row[column]);
    const scorer = new Scorer(settings);
    const scores = order.map((column) => scorer.ofClass(row, column, u));
    expect(order.map((_, column) => scorer.ofClass(moved, column, u))).toEqual(scores);
    const selector = new SetSelector(settings);
    const movedSet = selectedSet(selector, moved, u, scores[0]).map((column) => order[column]);
    expect(movedSet.sort(ascending)).toEqual(selectedSet(selector, row, u, scores[0]).sort(ascending));
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

it('gives the reference set where each class has a threshold of its own', () => {
  const thresholds = fc.array(fc.constantFrom(0, 0.3, 0.8, 1, Infinity), { minLength: 40, maxLength: 40 });
  const inputs = fc.tuple(arbitrarySettings, arbitraryRow(2, 40), arbitraryDraw, thresholds);
  const property = fc.property(inputs, ([settings, row, u, byClass]) => {
    const selector = new SetSelector(settings);
    selector.start(row);
    expect(new ClassThresholdSelector(settings, selector).select(row, byClass, u)).toEqual(
      referenceSet(row, u, byClass, settings),
    );
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

describe('worked examples', () => {
  const longTail = [0.9, ...Array(100).fill(0.001)];

  it.each([
    ['a low draw', [0.6, 0.3, 0.1], 0.8, 0.2, 'exact', [0]],
    ['a high draw', [0.6, 0.3, 0.1], 0.8, 0.5, 'exact', [0, 1]],
    ['a crossing class', [0.6, 0.3, 0.1], 0.8, 0.2, 'crossing', [0, 1]],
    ['a one-hot row', [1, 0, 0], 0.9, 0.5, 'exact', [0]],
    ['a zero', [0.7, 0.3, 0], 0.9, 0.5, 'exact', [0, 1]],
    ['an empty set', [0.98, 0.01, 0.01], 0.9, 0.05, 'exact', []],
    ['an empty set, filled', [0.98, 0.01, 0.01], 0.9, 0.05, 'non-empty', [0]],
    ['a tied top', [0.1, 0.45, 0.45], 0.1, 0, 'non-empty', [1, 2]],
    ['a tied tail', longTail, 0.9995, 0, 'exact', [0]],
    ['two classes', [0.8, 0.2], 0.85, 0.5, 'exact', [0]],
  ])('%s', (_, probs, threshold, u, setRule, set) => {
    const settings = { ...APS, setRule };
    const row = Float64Array.from(probs);
    expect(selectedSet(new SetSelector(settings), row, u, threshold)).toEqual(set);
    expect(writtenSet(new MaskWriter(settings, row.length), row, u, threshold)).toEqual(set);
  });

  it.each([
    [APS, [1, 0, 0], 0.5, [0.5, 1, 1]],
    [APS, [0.4, 0.4, 0.2], 0, [0.8, 0.8, 1]],
    [{ ...APS, score: 'raps', lambda: 0.25 }, [0.25, 0.5, 0.25], 0.5, [1.25, 0.25, 1.25]],
    [{ ...APS, score: 'lac' }, [0.75, 0.25], 0.5, [0.25, 0.75]],
  ])('scores %j %j', (settings, probs, u, scores) => {
    const scorer = new Scorer(settings);
    expect(probs.map((_, column) => scorer.ofClass(Float64Array.from(probs), column, u))).toEqual(scores);
  });
});
