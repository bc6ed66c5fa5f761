import { describe, expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { scratchFolder } from '../../support/folders.js';
import { labelsAll, labelsUndecided, route } from '../../support/routing.js';
import { generate, randomFor } from '../../support/rows.js';
import { mean } from '../../support/simulate.js';
import { fraudRows, longTailed } from '../../support/simulator/rare-classes.js';

// The long form is `npm run bench:coverage rare-classes`.
describe('with 2% of frauds', () => {
  const rows = fraudRows(20_000, 0.02, randomFor('fraud'));
  const shareOfFrauds = (sets, test) =>
    mean(sets.filter((_, id) => rows[id].label === 1).map((set) => Number(test(set))));

  it.each([labelsAll, labelsUndecided])('one window names the class that is decided wrongly', (consumer) => {
    const { sets, summary } = route(rows, { maxError: 0.02, auditRate: 0.2 }, consumer);
    const [{ decisions, verdict, concern }] = summary.models;
    expect(decisions.wronglyDecided).toMatchObject([{ name: '1' }]);
    const truth = shareOfFrauds(sets, ({ decision, undecided }) => decision === 0 || undecided === 'audit');
    expect(Math.abs(decisions.wronglyDecided[0].share - truth)).toBeLessThan(0.25);
    expect([verdict, concern]).toEqual([
      'watch',
      expect.stringContaining('of class "1" are decided as another'),
    ]);
  });

  it('each class keeps its own alpha, stricter or looser, and has its precision', () => {
    const options = { by: 'class', score: 'lac', maxError: 0.02, classAlpha: { 0: 0.25, 1: 0.03 } };
    const { sets, summary } = route(rows, options, labelsAll);
    expect(shareOfFrauds(sets, ({ decision }) => decision === 0)).toBeLessThan(0.045);
    const [{ byClass, verdict, recall, decisions }] = summary.models;
    expect([verdict, recall, summary.alerts, decisions.wronglyDecided]).toEqual([
      'on-target',
      undefined,
      [],
      [],
    ]);
    const fraud = byClass.find(({ name }) => name === '1');
    expect(fraud.alpha).toBe(0.03);
    expect(fraud.total.coverage).toBeGreaterThan(0.955);
    const holding = rows.filter((_, id) => sets[id].set.includes(1));
    expect(fraud.precision.total.coverage).toBeCloseTo(mean(holding.map(({ label }) => label)), 3);
  });
});

it.each([
  [{ classAlpha: { a: 0.02 } }, 'classAlpha: needs --by class'],
  [{ rareClasses: 'pool' }, 'rareClasses: needs --by class'],
  [{ by: 'class', classAlpha: { a: 0.02 }, alpha: [0.1, 0.2] }, 'a single alpha'],
  [{ by: 'class', classAlpha: { c: 0.02 }, classes: ['a', 'b'] }, '"c" is not one of the classes'],
  [{ by: 'class', classAlpha: { a: 0.001 }, window: 100 }, 'too few for alpha 0.001'],
])('refuses %j', (options, message) => {
  expect(() => new RollingConformalClassifier(options)).toThrow(message);
});

describe('pooled rare classes', () => {
  const options = { by: 'class', score: 'lac', rareClasses: 'pool' };
  const rows = longTailed(generate(3000, 40, randomFor('tail')), 1500, randomFor('draws'));
  const kth = (scores) =>
    scores.toSorted((a, b) => a - b)[Math.ceil(0.9 * (scores.length + 1) - 1e-9) - 1] ?? null;

  it('share the threshold of their scores together, through corrections and a restart', () => {
    const path = scratchFolder()('state');
    const given = { ...options, guard: false, classAlpha: { 30: 0.05 } };
    let classifier = new RollingConformalClassifier(given);
    const labels = new Map();
    for (const [id, { probs, label }] of rows.entries()) {
      if (id === 700) {
        classifier.save(path);
        classifier = RollingConformalClassifier.resume(path, given);
      }
      classifier.predict({ id, probs, label: id % 7 === 0 ? 39 - (id % 20) : label });
      if (id % 7 === 0) classifier.observe(id % 2 === 0 ? { id, label } : { id, retract: true });
      if (id % 14 !== 7) labels.set(id, label);
    }
    const scores = rows[0].probs.map((_, column) =>
      [...labels].filter(([, label]) => label === column).map(([id]) => 1 - rows[id].probs[column]),
    );
    const shared = kth(scores.filter((own, column) => own.length < 20 && column !== 30).flat());
    const { thresholds, warmingClasses } = classifier.predict({ id: 'last', probs: rows[0].probs });
    expect(Object.values(thresholds)).toEqual(
      scores.map((own, column) => (column === 30 ? null : own.length < 20 ? shared : kth(own))),
    );
    expect([shared > 0, warmingClasses]).toEqual([true, [30]]);
  });
});
