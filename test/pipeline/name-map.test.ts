import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NameMap } from '../../src/pipeline/name-map.js';

test('answers as a plain map does', () => {
  const step = fc.tuple(
    fc.constantFrom('get', 'get', 'set', 'delete', 'clear'),
    fc.constantFrom('', 'a', 'b'),
    fc.nat(3),
  );
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const answersOf = (map) =>
      steps.map(([method, name, value]) => {
        const answer = map[method](name, value);
        return answer === map ? undefined : answer;
      });
    expect(answersOf(new NameMap())).toEqual(answersOf(new Map()));
  });
  fc.assert(property, { seed: 2 });
});
