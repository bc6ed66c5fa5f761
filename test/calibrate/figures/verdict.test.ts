import { expect, it } from 'vitest';
import { concernOf, verdictOf } from '../../../src/calibrate/figures/verdict.js';
import { CoverageCounts } from '../../../src/conformal/metrics.js';
import { strongModel } from '../../support/labelling.js';
import { labelsAll, route } from '../../support/routing.js';
import { randomFor } from '../../support/rows.js';

function missing(misses) {
  const recent = new CoverageCounts();
  for (let i = 0; i < 1000; i++) recent.add(i >= misses, 1);
  return recent;
}

it.each([
  ['on-target', 'coverage is within chance of the target', { recent: missing(120) }],
  ['watch', 'coverage is well below the target, with no alert yet', { recent: missing(140) }],
  ['watch', 'a class with a promise of its own falls far short', { failsClass: true }],
  ['watch', 'decisions have stopped', { decisions: { status: 'nothing-safe', decided: 500 } }],
  ['on-target', 'nothing was ever safe to decide', { decisions: { status: 'nothing-safe', decided: 0 } }],
  ['watch', 'scores drift', { alerts: [{ kind: 'drift' }] }],
  ['watch', 'labels stall during the warm-up', { status: 'warming', alerts: [{ kind: 'labels-stalled' }] }],
  ['failing', 'the coverage alert is open', { alerts: [{ kind: 'drift' }, { kind: 'coverage' }] }],
  ['failing', 'the target cannot be reached', { status: 'unreachable' }],
  ['warming', 'there are too few scores', { status: 'warming' }],
  ['unchecked', 'only warming sets have been judged', { checkedLabels: 0 }],
  ['unchecked', 'no labels speak for some of the traffic', { isVerified: false }],
])('is %s when %s', (verdict, _when, given) => {
  const steady = { status: 'calibrated', recent: missing(100), checkedLabels: 1000, alpha: 0.1 };
  const signs = { ...steady, isVerified: true, alerts: [], spans: [], ...given };
  expect(verdictOf({ ...signs, concern: concernOf(signs) })).toBe(verdict);
});

it('asks for a look at sets that have grown, long after the alerts have ended', () => {
  const random = randomFor('grown');
  const rows = strongModel(16_000, random).map((row, event) =>
    event > 5000 && random() < 0.5 ? { ...row, label: Math.floor(random() * 10) } : row,
  );
  const [before, after] = [5000, 16_000].map((end) => route(rows.slice(0, end), {}, labelsAll).summary);
  expect(before.models[0]).toMatchObject({ verdict: 'on-target', concern: null });
  expect(after.alerts.filter(({ endedAtLabel }) => endedAtLabel === undefined)).toEqual([]);
  expect(after.models[0]).toMatchObject({ verdict: 'watch', concern: expect.stringMatching(/grown/) });
});
