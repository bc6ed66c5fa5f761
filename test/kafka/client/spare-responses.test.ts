import { expect, test } from 'vitest';
import { allocateResponse, recycle } from '../../../src/kafka/client/spare-responses.js';

test('memory is lent again only once it is given back, and then only once', () => {
  const first = allocateResponse(600_000);
  expect(allocateResponse(600_000).buffer).not.toBe(first.buffer);
  // Two partitions came in the same response.
  recycle([{ memory: first.buffer }, { memory: first.buffer }]);
  const second = allocateResponse(700_000);
  expect(second.length).toBe(700_000);
  expect(second.buffer === first.buffer).toBe(true);
  expect(allocateResponse(700_000).buffer === first.buffer).toBe(false);
});

test('memory that it did not lend is not taken', () => {
  const other = new ArrayBuffer(2 ** 19);
  recycle([{ memory: other }]);
  expect(allocateResponse(2 ** 19).buffer === other).toBe(false);
});
