import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkProbabilities } from '../../../src/conformal/scores/probabilities.js';
import { checkAndFingerprint } from '../../../src/tasks/classification/fingerprint.js';
import { arbitraryRow } from '../../support/arbitrary-rows.js';

test.each([2, 3, 4, 7, 10, 1001])('one-hot rows of %i classes all differ', (classes) => {
  const oneHot = (hot) => Float64Array.from({ length: classes }, (_, column) => Number(column === hot));
  const fingerprints = Array.from({ length: classes }, (_, hot) => checkAndFingerprint(oneHot(hot)));
  expect(new Set(fingerprints).size).toBe(classes);
});

test('refuses the same rows as the plain check, in the same words', () => {
  const refusalOf = (check) => {
    try {
      check();
      return undefined;
    } catch (error) {
      return error.message;
    }
  };
  const damage = fc.constantFrom(undefined, -1e-20, -0.01, Number.NaN, Infinity, 0, 0.04, 1.002);
  const property = fc.property(arbitraryRow(1, 20), fc.nat(), damage, (row, place, value) => {
    if (value !== undefined) row[place % row.length] = value;
    expect(refusalOf(() => checkAndFingerprint(row))).toBe(refusalOf(() => checkProbabilities(row, false)));
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});
