import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignPartitions } from '../../../src/kafka/client/assign.js';

const claims = fc
  .array(fc.record({ generation: fc.nat(3), partitions: fc.uniqueArray(fc.nat(30)) }), {
    minLength: 1,
    maxLength: 8,
  })
  .map((members) => members.map((member, index) => ({ ...member, memberId: `m${index}` })));

it('gives each number to one member, evenly, whatever members claim', () => {
  const property = fc.property(fc.nat(24), claims, (count, members) => {
    const shares = [...assignPartitions(count, members).values()];
    const sizes = shares.map((share) => share.length);
    expect(shares.flat().sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
    expect(shares).toHaveLength(members.length);
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 1 });
});

it('moves numbers only to a member that joins, or from one that leaves', () => {
  const property = fc.property(fc.nat(24), claims, (count, members) => {
    const before = assignPartitions(count, members);
    const held = [...before].map(([memberId, partitions]) => ({ memberId, partitions, generation: 5 }));
    const grown = assignPartitions(count, [{ memberId: 'new', partitions: [], generation: -1 }, ...held]);
    const shrunk = assignPartitions(count, held.slice(1));
    for (const { memberId, partitions } of held)
      expect(partitions).toEqual(expect.arrayContaining(grown.get(memberId)));
    for (const [memberId, partitions] of shrunk)
      expect(partitions).toEqual(expect.arrayContaining(before.get(memberId)));
  });
  fc.assert(property, { seed: 2 });
});

it('prefers the later of two claims', () => {
  const shares = assignPartitions(2, [
    { memberId: 'stale', generation: 1, partitions: [0] },
    { memberId: 'current', generation: 2, partitions: [0] },
  ]);
  expect(Object.fromEntries(shares)).toEqual({ current: [0], stale: [1] });
});
