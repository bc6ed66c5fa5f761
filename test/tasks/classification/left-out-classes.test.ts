import { expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { ClassList } from '../../../src/records/class-list.js';
import { withLeftOut } from '../../../src/tasks/classification/left-out-classes.js';
import { generate, randomFor } from '../../support/rows.js';

const CLASSES = ['A', 'B', 'C', 'D'];

function completed(probs) {
  const given = {
    row: Float64Array.from(Object.values(probs)),
    classes: new ClassList(Object.keys(probs)),
    named: true,
  };
  const { row, classes } = withLeftOut(given, new ClassList(CLASSES));
  return Object.fromEntries(classes.names.map((name, column) => [name, row[column]]));
}

it('shares the rest of the mass among the classes that are left out', () => {
  expect(completed({ C: 0.5, A: 0.25 })).toEqual({ A: 0.25, B: 0.125, C: 0.5, D: 0.125 });
  expect(completed({ C: 0.5, A: 0.51 })).toEqual({ A: 0.51, B: 0, C: 0.5, D: 0 });
});

it('ranks them last, however much mass is left', () => {
  const { B, D } = completed({ A: 0.2, B: 0.1, C: 0.15 });
  expect(D).toBeLessThan(B);
  expect(D).toBeCloseTo(B);
});

it('keeps other spellings and undeclared classes, and leaves a list of other classes alone', () => {
  expect(completed({ a: 0.5, B: 0.25, the: 0.125 })).toEqual({
    a: 0.5,
    B: 0.25,
    the: 0.125,
    C: 0.0625,
    D: 0.0625,
  });
  expect(completed({ cat: 0.5 })).toEqual({ cat: 0.5 });
});

it.each([{}, { score: 'lac' }, { by: 'class' }])(
  'covers with the top 3 of 4 options, under %j',
  (options) => {
    const classifier = new RollingConformalClassifier({ classes: CLASSES, ...options });
    let covered = 0;
    for (const [id, { probs, label }] of generate(4000, 4, randomFor('top 3'), () => 0.7).entries()) {
      const listed = probs.map((p, column) => [CLASSES[column], p]).sort((a, b) => b[1] - a[1]);
      const { set } = classifier.predict({ id, probs: Object.fromEntries(listed.slice(0, 3)) });
      covered += Number(set.includes(CLASSES[label]));
      classifier.observe({ id, label: CLASSES[label] });
    }
    expect(covered / 4000).toBeGreaterThan(0.89);
    expect(classifier.summary().models[0]).toMatchObject({ status: 'calibrated', unlistedLabels: 0 });
  },
);
