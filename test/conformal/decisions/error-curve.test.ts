import { expect, it } from 'vitest';
import { binOf, lowestIn } from '../../../src/conformal/confidence-grid.js';
import { cutOf, ErrorCurve } from '../../../src/conformal/decisions/error-curve.js';
import { randomFor } from '../../support/rows.js';

function calibratedGuesses(count, seed) {
  const random = randomFor(seed);
  return Array.from({ length: count }, () => {
    const confidence = 1 - random() ** 3 / 2;
    return { confidence, isGuessRight: random() < confidence, weight: 1 };
  });
}

const alike = (count, confidence, isGuessRight) => Array(count).fill({ confidence, isGuessRight, weight: 1 });

function slowCut(guesses, limit) {
  const bins = [...new Set<number>(guesses.map(({ confidence }) => binOf(confidence)))].sort((a, b) => a - b);
  const above = (bin) => guesses.filter(({ confidence }) => binOf(confidence) >= bin);
  const [narrow, wide] = [0.5, 1.2].map((margin) =>
    bins.find((bin) => {
      const { length } = above(bin);
      const errors = above(bin).filter(({ isGuessRight }) => !isGuessRight).length;
      return errors + 1 + margin * Math.sqrt(limit * length) <= limit * length;
    }),
  );
  if (narrow === undefined) return undefined;
  return lowestIn(wide !== undefined && above(wide).length >= 0.9 * above(narrow).length ? wide : narrow);
}

it('takes the lowest cut whose errors, with the margin, are within the limit', () => {
  for (const [seed, count] of [30, 200, 1000, 1000].entries()) {
    const guesses = calibratedGuesses(count, seed);
    for (const limit of [0.011, 0.047, 0.31])
      expect(cutOf(guesses, limit)?.confidence).toBe(slowCut(guesses, limit));
  }
});

it('needs more than one right guess for each error that the limit allows', () => {
  expect(cutOf([], 0.02)).toBeUndefined();
  expect(cutOf(alike(80, 1, true), 0.02)).toBeUndefined();
  expect(cutOf(alike(90, 1, true), 0.02)).toMatchObject({ share: 1 });
});

it('mixes the bins by their traffic, and judges each by its labels', () => {
  const shareWithAuditsFor = (traffic) => {
    const curve = new ErrorCurve();
    for (const guess of alike(1000, 0.99, true)) curve.add(guess, traffic);
    for (const guess of [...alike(800, 0.8, true), ...alike(200, 0.8, false)]) curve.add(guess);
    return curve.cutFor(0.02)?.share;
  };
  expect(shareWithAuditsFor(1)).toBe(0.5);
  expect(shareWithAuditsFor(20)).toBe(1);
});

it('takes a label back exactly, and lets old ones fade', () => {
  const guesses = calibratedGuesses(2000, 'fade');
  const curve = new ErrorCurve();
  const wrong = alike(300, 0.999, false);
  for (const guess of [...guesses, ...wrong]) curve.add(guess);
  expect(curve.cutFor(0.05)).not.toEqual(cutOf(guesses, 0.05));
  for (const guess of wrong) curve.remove(guess);
  expect(curve.cutFor(0.05)?.confidence).toBe(cutOf(guesses, 0.05)?.confidence);

  for (let round = 0; round < 200; round++) {
    for (const guess of alike(50, 0.6, true)) curve.add(guess);
    curve.fade(100);
  }
  expect(curve.state.bins).toHaveLength(1);
});
