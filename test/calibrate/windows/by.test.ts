import { describe, expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { LIMITS } from '../../../src/limits.js';
import { referenceSet } from '../../support/reference.js';
import { generate, randomFor } from '../../support/rows.js';
import { late, mean, runCoverset } from '../../support/simulate.js';

const probs = { a: 0.9, b: 0.09, c: 0.01 };
const rowsOf = (label, count, fields = {}) =>
  Array.from({ length: count }, () => ({ probs, label, ...fields }));
const strataOf = (classifier) =>
  Object.values(classifier.pipeline.calibrator.calibrationOf('default').strata.save()).flatMap((named) => [
    ...named.keys(),
  ]);

describe('by class', () => {
  it('puts a class with two scores in every set', () => {
    const classifier = new RollingConformalClassifier({ by: 'class' });
    classifier.calibrate([...rowsOf('a', 50), ...rowsOf('b', 50), ...rowsOf('c', 2)]);
    const set = classifier.predict({ id: 1, probs: { a: 0.5, b: 0.5, c: 0 } });
    expect(set).toMatchObject({ warmingClasses: ['c'], thresholds: { c: null }, status: 'calibrated' });
    expect(set.set).toContain('c');
    expect(set).not.toHaveProperty('threshold');
  });

  it('scores a known class that was cut from a list in its own window', () => {
    const classifier = new RollingConformalClassifier({ by: 'class', classes: ['a', 'b', 'c'] });
    classifier.calibrate([...rowsOf('a', 500), ...rowsOf('c', 9, { probs: { a: 0.9 } })]);
    const { warmingClasses, thresholds, status } = classifier.predict({ id: 1, probs });
    expect([warmingClasses, status]).toEqual([['b'], 'calibrated']);
    expect(thresholds.c).toBeGreaterThan(0.9);
  });

  it('counts an unknown class as a miss, and gives it no window', () => {
    const classifier = new RollingConformalClassifier({ by: 'class' });
    for (let id = 0; id < 20; id++) classifier.predict({ id, probs, label: `new ${id}` });
    expect(strataOf(classifier)).toEqual([]);
    expect(classifier.summary().coverage).toBe(0);
    expect(classifier.predict({ id: 'x', probs }).status).toBe('unreachable');
  });

  it('makes the sets of the definition from wide rows, and shows only their thresholds', () => {
    const options = { by: 'class', alpha: 0.3, guard: false };
    const [brief, explained] = [false, true].map(
      (explain) => new RollingConformalClassifier({ ...options, explain }),
    );
    for (const [id, row] of generate(900, 120, randomFor(1)).entries()) {
      const shown = brief.predict({ id, ...row });
      const { u, thresholds } = explained.predict({ id, ...row });
      if (id % 10 > 0) continue;
      const limits = row.probs.map((_, column) => thresholds[column] ?? Infinity);
      expect(shown.set).toEqual(referenceSet(row.probs, u, limits));
      expect(Object.keys(shown.thresholds).map(Number)).toEqual(shown.set.toSorted((a, b) => a - b));
    }
  });

  it('guards a class that drifts', () => {
    const random = randomFor(2);
    const rows = generate(8000, 4, random).map((row, event) =>
      event > 4000 && random() < 0.08 ? { ...row, label: 0 } : row,
    );
    const [plain, guarded] = [false, true].map((guard) => {
      const { covered } = runCoverset(rows, late(50), { by: 'class', setRule: 'exact', guard });
      return mean(covered.filter((_, event) => event > 4000 && rows[event].label === 0));
    });
    expect(plain).toBeLessThan(0.87);
    expect(guarded).toBeGreaterThan(0.885);
  });

  it('refuses a row with more classes than there may be windows', () => {
    const wide = new Float64Array(LIMITS.windowsPerModel + 1).fill(1 / LIMITS.windowsPerModel);
    expect(() => new RollingConformalClassifier({ by: 'class' }).predict({ id: 1, probs: wide })).toThrow(
      /limit of 10000 classes/,
    );
  });
});

describe('by group', () => {
  it('lets no group borrow, not even the events that have none', () => {
    const classifier = new RollingConformalClassifier({ by: 'group' });
    classifier.calibrate([...rowsOf('a', 100, { group: 'eu' }), ...rowsOf('a', 8, { group: 'us' })]);
    const sets = ['eu', 'us', 'new', undefined].map((group, id) => classifier.predict({ id, probs, group }));
    expect(sets.map(({ status, calibrationCount }) => `${status} ${calibrationCount}`)).toEqual([
      'calibrated 100',
      'warming 8',
      'warming 0',
      'warming 0',
    ]);
  });

  it('covers a hard group that one window fails', () => {
    const isHard = (event) => event % 5 === 0;
    const rows = generate(30_000, 6, randomFor(3), (event) => (isHard(event) ? 0.4 : 0)).map(
      (row, event) => ({
        ...row,
        group: isHard(event) ? 'hard' : 'easy',
      }),
    );
    const [pooled, split] = [undefined, 'group'].map((by) =>
      mean(runCoverset(rows, late(50), { by }).covered.filter((_, event) => isHard(event))),
    );
    expect(pooled).toBeLessThan(0.8);
    expect(split).toBeGreaterThan(0.89);
  });

  it('refuses a group past the limit, and goes on with the others', () => {
    const classifier = new RollingConformalClassifier({ by: 'group', alpha: 0.5 });
    for (let id = 0; id < LIMITS.windowsPerModel; id++)
      classifier.predict({ id, probs, group: id, label: 'a' });
    expect(() => classifier.predict({ id: 'x', probs, group: 'more' })).toThrow(/"more" is past the limit/);
    expect(classifier.predict({ id: 'y', probs, group: 7 }).calibrationCount).toBe(1);
  });
});
