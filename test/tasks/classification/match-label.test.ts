import { expect, test } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';

/** With one score and alpha 0.5, the threshold is that score. */
function scoreOf(probs, label, classes) {
  const model = new RollingConformalClassifier({
    score: 'aps',
    randomized: false,
    alpha: 0.5,
    guard: false,
    classes,
  });
  model.predict({ id: 'a', probs, label });
  return model.predict({ id: 'b', probs }).threshold ?? Infinity;
}

const row = [0.2, 0.5, 0.3];

test.each([
  ['a column', row, 2, undefined, 0.8],
  ['a column as text', row, '2', undefined, 0.8],
  ['a column past the end', row, 3, undefined, Infinity],
  ['a name', row, 'z', ['x', 'y', 'z'], 0.8],
  ['an index into classes', row, 1, ['x', 'y', 'z'], 0.5],
  ['a name that is a number', row, 30, [10, 20, 30], 0.8],
  ['a number that is a name before it is an index', row, 1, [1, 2, 3], 1],
  ['a number that is no name, where names are numbers', row, 0, [1, 2, 3], Infinity],
  ['an unknown name', row, 'b', ['a', 'c', 'd'], Infinity],
  ['a key', { y: 0.5, z: 0.3 }, 'z', undefined, 0.8],
  [
    'a key of a Map',
    new Map([
      ['y', 0.5],
      ['z', 0.3],
    ]),
    'z',
    undefined,
    0.8,
  ],
  ['a class cut from a top-k list', { y: 0.5, z: 0.3 }, 'x', undefined, Infinity],
  ['an index into classes, not into the keys', { z: 0.3, y: 0.5 }, 1, ['x', 'y', 'z'], 0.5],
  ['keys that JavaScript reorders', { 7: 0.5, 3: 0.3 }, 3, undefined, 0.8],
  ['a boolean', [0.25, 0.75], true, ['false', 'true'], 0.75],
  ['a name in another case, with a space', row, 'Z ', ['x', 'y', 'z'], 0.8],
  ['a key in another case', { y: 0.5, z: 0.3 }, ' Z', undefined, 0.8],
  ["Python's boolean", [0.25, 0.75], true, ['False', 'True'], 0.75],
  ['a column written as a float', row, '2.000000000000000000e+00', undefined, 0.8],
  ['a name written as a float', row, '30.0', [10, 20, 30], 0.8],
  ['a name that differs from another only by case', row, 'Y', ['x', 'y', 'Y'], 0.8],
  ['a spelling that fits two classes', row, 'AB', ['x', 'ab', 'Ab'], Infinity],
  ['a class cut from a list that holds its twin in case', { Y: 0.5, z: 0.3 }, 'y', ['y', 'Y', 'z'], 1],
  [
    'long numbers that a double would make one',
    row,
    '9007199254740993',
    ['1', '2', '9007199254740992'],
    Infinity,
  ],
  ['a name from Object.prototype', { y: 0.5, z: 0.3 }, 'constructor', undefined, Infinity],
])('reads %s', (_kind, probs, label, classes, score) => {
  expect(scoreOf(probs, label, classes)).toBe(score);
});

test.each([
  [row, 'cat'],
  [row, -2],
  [{ y: 0.5, z: 0.3 }, 0],
])('refuses to guess for %o and %o, and names the option', (probs, label) => {
  expect(() => scoreOf(probs, label, undefined)).toThrow('--classes');
});

test('a refused label leaves room for a good one, whichever side of the prediction it came', () => {
  const model = new RollingConformalClassifier();
  const refusals = [];
  model.refusals$.subscribe((refusal) => refusals.push(refusal));
  model.observe({ id: 'a', label: 'early' });
  model.predict({ id: 'a', probs: row });
  expect(() => model.observe({ id: 'a', label: 'late' })).toThrow('--classes');
  model.observe({ id: 'a', label: 1 });
  expect(refusals).toMatchObject([{ record: { id: 'a', label: 'early' } }]);
  expect(model.summary()).toMatchObject({ labelled: 1, refused: 2, counters: { waitingLabels: 0 } });
});
