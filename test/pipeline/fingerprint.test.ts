import { expect, test } from 'vitest';
import { checkAndFingerprint } from '../../src/pipeline/fingerprint.js';

test.each([2, 3, 4, 7, 10, 1001])('one-hot rows of %i classes all differ', (classes) => {
  const oneHot = (hot) => Float64Array.from({ length: classes }, (_, column) => Number(column === hot));
  const fingerprints = Array.from({ length: classes }, (_, hot) => checkAndFingerprint(oneHot(hot)));
  expect(new Set(fingerprints).size).toBe(classes);
});
