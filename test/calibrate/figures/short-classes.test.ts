import { expect, it } from 'vitest';
import { generate, randomFor } from '../../support/rows.js';
import { late, runCoverset } from '../../support/simulate.js';

/** One event in twenty is of class 3, which the model then all but rules out. */
function blindToOneClass(count) {
  const random = randomFor('blind');
  return generate(count, 10, random).map((row) => {
    if (random() >= 0.05) return row;
    const probs = row.probs.map((probability, column) => (column === 3 ? 1e-9 : probability));
    const total = probs.reduce((sum, probability) => sum + probability);
    return { probs: probs.map((probability) => probability / total), label: 3 };
  });
}

it('names a class that falls far short, and keeps the verdict on the promise that was made', () => {
  const [model] = runCoverset(blindToOneClass(6000), late(0), {}).summary.models;
  const { coverage, labelled } = model.byClass.find(({ name }) => name === '3').recent;
  expect(coverage).toBeLessThan(0.7);
  expect(model).toMatchObject({ verdict: 'on-target', shortClasses: [{ name: '3', coverage, labelled }] });
});

it.each([10, 100])(
  'names none of %i classes that each have their own window, however often it looks',
  (classes) => {
    const rows = generate(12_000, classes, randomFor(`steady ${classes}`));
    for (let count = 2000; count <= rows.length; count += 2000) {
      const [model] = runCoverset(rows.slice(0, count), late(0), { by: 'class' }).summary.models;
      expect(model.shortClasses).toEqual([]);
    }
  },
);
