import { describe, expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { renderMetrics } from '../../../src/monitor/metrics.js';
import { AUDIT, runLabelling, skewedRules } from '../../support/labelling.js';
import { confidenceOf, generate, randomFor } from '../../support/rows.js';
import { bursts, coverageOf, late, mean } from '../../support/simulate.js';

const stream = generate(20_000, 10, randomFor(1));
const LAC = { score: 'lac', seed: 1 };
const run = (labelling, options = {}, rows = stream) =>
  runLabelling(rows, { stream: rows, ...labelling }, { ...LAC, ...options });
const plainCount = ({ covered, labelled }) => mean(labelled.map((event) => covered[event]));

describe('skewed labels', () => {
  const { confident } = skewedRules(AUDIT);

  it.each(Object.entries(skewedRules(AUDIT)))(
    'that favour %s keep the promise, and report it truly',
    (_, rule) => {
      const result = run({ rule });
      const { total, unverifiedShare } = result.summary.models[0];
      expect(coverageOf(result)).toBeGreaterThan(0.892);
      expect(Math.abs(total.coverage - coverageOf(result, 0))).toBeLessThan(0.015);
      expect(result.summary.coverage).toBeCloseTo(total.coverage, 9);
      expect(total.skew.labelledCoverage).toBeCloseTo(plainCount(result), 9);
      expect(unverifiedShare).toBe(0);
    },
  );

  it('leave the textbook window short with the guard off, and its figure says so', () => {
    const result = run({ rule: confident }, { guard: false });
    expect(coverageOf(result)).toBeLessThan(0.87);
    expect(Math.abs(result.summary.coverage - coverageOf(result, 0))).toBeLessThan(0.02);
  });

  it.each([['class'], ['group'], ['confidence']])('are mended by %s too', (by) => {
    expect(coverageOf(run({ rule: skewedRules(0.1)['single class'] }, { by }), 5000)).toBeGreaterThan(0.89);
  });

  it('are mended when they come in bursts that are sorted by confidence', () => {
    const result = run({ rule: confident, schedule: bursts(4000, (event) => confidenceOf(stream[event])) });
    expect(coverageOf(result, 5000)).toBeGreaterThan(0.89);
  });

  it('leave the rows by class and set size, which are not weighted, without an interval', () => {
    const [{ byClass, bySetSize }] = run({ rule: confident }, {}, stream.slice(0, 4000)).summary.models;
    const intervals = [...byClass, ...bySetSize].map(({ total }) => `${total.low} to ${total.high}`);
    expect(new Set(intervals)).toEqual(new Set(['0 to 1']));
  });

  it('are weighted at every alpha', () => {
    const { summary } = run({ rule: confident }, { alpha: [0.1, 0.3] });
    const [{ coverage, total }] = summary.models[0].more;
    expect(coverage).toBeGreaterThan(0.68);
    expect(total.skew.labelledCoverage).toBeGreaterThan(coverage + 0.1);
  });

  it('get no second weight where they carry their rates', () => {
    const { total, recent } = run({ rule: confident, givesRates: true }).summary.models[0];
    expect([total.skew, recent.skew]).toEqual([undefined, undefined]);
  });

  it('count by their corrections, and not at all once retracted', () => {
    const figuresAfter = (send) => {
      const classifier = new RollingConformalClassifier({ ...LAC, guard: false });
      classifier.calibrate(stream.slice(0, 2000));
      const rows = stream.slice(2000, 6000);
      for (const [id, { probs }] of rows.entries()) classifier.predict({ id, probs });
      for (const [id, row] of rows.entries())
        send(classifier, id, row.label, confidenceOf(row) > 0.5 || id % 10 === 0);
      return classifier.summary().models[0].total;
    };
    const clean = figuresAfter(
      (classifier, id, label, isKept) => isKept && classifier.observe({ id, label }),
    );
    const amended = figuresAfter((classifier, id, label, isKept) => {
      classifier.observe({ id, label: (label + 1) % 10 });
      classifier.observe(isKept ? { id, label } : { id, retract: true });
    });
    expect(clean.skew).toBeDefined();
    expect(amended.coverage).toBeCloseTo(clean.coverage, 9);
  });
});

describe('fair labels', () => {
  const sorted = stream.toSorted((a, b) => confidenceOf(a) - confidenceOf(b));
  const phases = [...sorted.slice(10_000), ...sorted.slice(0, 10_000)].filter((_, at) => at % 2 === 0);

  it.each([
    ['a random fifth', stream, { rule: () => 0.2 }],
    ['late, while the traffic changes', phases, { rule: () => 1, schedule: late(3000) }],
    ['a late half, while the traffic changes', phases, { rule: () => 0.5, schedule: late(3000) }],
  ])('give plain counts: %s', (_, rows, labelling) => {
    const result = run(labelling, {}, rows);
    const { total, recent } = result.summary.models[0];
    expect(total).toMatchObject({ coverage: plainCount(result), weight: result.labelled.length });
    expect(recent.skew).toBeUndefined();
  });
});

describe('a kind of event that is never labelled', () => {
  it.each([
    ['confident', 0.5, /the less confident ones/],
    ['several classes', 0.1, /those with a single answer/],
    ['even answers', 0.45, /answered with "?[13579]/],
  ])('is unverified where only %s are labelled', (name, share, advice) => {
    const rule = skewedRules(0)[name];
    const result = run({ rule: (event) => (event.id < 200 ? 1 : rule(event)) });
    const [model] = result.summary.models;
    expect(model.unverifiedShare).toBeGreaterThan(0.9 * share);
    expect(model.advice).toMatch(advice);
    expect(model.verdict).not.toBe('on-target');
    expect([result.summary.coverage, model.estimatedCoverage]).toEqual([null, null]);
    for (const { low, high } of [model.total, model.recent]) {
      expect(low).toBeLessThan(coverageOf(result));
      expect(high).toBeGreaterThan(coverageOf(result));
    }
  });

  it('is unverified where labels stop as soon as the sets are calibrated', () => {
    const [model] = run({ rule: ({ set }) => Number(set.length === 10) }, {}, stream.slice(0, 5000)).summary
      .models;
    expect(model.unverifiedShare).toBeGreaterThan(0.9);
    expect(model.total.low).toBeLessThan(0.1);
    expect(model.advice).toMatch(/Labels have stopped/);
  });

  it('is unverified from the last labelled set on, once labels have stalled', () => {
    const stoppingAt = (last, count) =>
      run({ rule: ({ id }) => Number(id < last) }, {}, stream.slice(0, count)).summary.models[0];
    expect(stoppingAt(3000, 3300).unverifiedShare).toBe(0);
    const { unverifiedShare, recent, advice } = stoppingAt(3000, 6000);
    // The recent period reaches back to a thousand labels.
    expect(unverifiedShare * recent.predictions).toBeCloseTo(3000, 6);
    expect(unverifiedShare).toBeGreaterThan(0.65);
    expect(advice).toContain('Labels have stopped');
  });

  it('leaves only the interval in the metrics', async () => {
    const { summary } = run({ rule: skewedRules(0).confident }, {}, stream.slice(0, 5000));
    const instance = { read: () => ({ answered: 0, refused: 0, latencyMs: null, lag: [] }) };
    const metrics = await renderMetrics({
      summary: () => summary,
      readiness: () => ({ ready: true }),
      instance,
    });
    expect(metrics).toMatch(/coverset_unverified_ratio\{model="default"\} 0\.[45]/);
    expect(metrics).toContain('coverset_recent_coverage_low_ratio');
    expect(metrics).not.toMatch(/coverset_(recent_)?coverage_ratio/);
    expect(metrics).toContain(`coverset_labelled_weight_total{model="default"} ${summary.labelled}\n`);
  });
});
