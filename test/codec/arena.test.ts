import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Arena } from '../../src/codec/arena.js';

test('what arenas have lent never overlaps, while others release and lend again', () => {
  const step = fc.tuple(fc.nat(2), fc.option(fc.integer({ min: 1, max: 700_000 }), { freq: 8 }));
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const arenas = [0, 1, 2].map(() => ({ arena: new Arena(), lent: [] }));
    function release({ arena, lent }) {
      for (const { bytes, length, fill } of lent.splice(0))
        expect(bytes.equals(Buffer.alloc(length, fill))).toBe(true);
      arena.release();
    }
    for (const [fill, [owner, length]] of steps.entries()) {
      const { arena, lent } = arenas[owner];
      if (length === null) release(arenas[owner]);
      else lent.push({ bytes: arena.allocate(length).fill(fill), length, fill });
    }
    arenas.forEach(release);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a later transaction gets the same memory', () => {
  const arena = new Arena();
  const { buffer } = arena.allocate(200_000);
  arena.release();
  expect(new Arena().allocate(200_000).buffer === buffer).toBe(true);
});
