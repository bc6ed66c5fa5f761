import { expect, it } from 'vitest';
import { verdictOf } from '../../../src/calibrate/statistics/verdict.js';
import { CoverageCounts } from '../../../src/conformal/metrics.js';

function missing(misses) {
  const recent = new CoverageCounts();
  for (let i = 0; i < 1000; i++) recent.add(i >= misses, 1);
  return recent;
}

it.each([
  ['on-target', 'coverage is within chance of the target', { recent: missing(120) }],
  ['watch', 'coverage is well below the target, with no alert yet', { recent: missing(140) }],
  ['watch', 'a class with a promise of its own falls far short', { failsClass: true }],
  ['watch', 'scores drift', { alerts: [{ kind: 'drift' }] }],
  ['watch', 'labels stall during the warm-up', { status: 'warming', alerts: [{ kind: 'labels-stalled' }] }],
  ['failing', 'the coverage alert is open', { alerts: [{ kind: 'drift' }, { kind: 'coverage' }] }],
  ['failing', 'the target cannot be reached', { status: 'unreachable' }],
  ['warming', 'there are too few scores', { status: 'warming' }],
  ['unchecked', 'only warming sets have been judged', { calibratedLabels: 0 }],
])('is %s when %s', (verdict, _when, evidence) => {
  const steady = {
    status: 'calibrated',
    recent: missing(100),
    calibratedLabels: 1000,
    alpha: 0.1,
    unverifiedShare: 0,
    failsClass: false,
    alerts: [],
  };
  expect(verdictOf({ ...steady, ...evidence })).toBe(verdict);
});
