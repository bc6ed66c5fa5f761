import { describe, expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { strongModel } from '../../support/labelling.js';
import { route, truthOf } from '../../support/routing.js';
import { randomFor } from '../../support/rows.js';
import { bursts, late, mean } from '../../support/simulate.js';

const rows = strongModel(6000, randomFor('gaps'));
const except = (from, end) => (_, row, event) => (event < from || event >= end ? row.label : undefined);

describe('a stretch with no labels', () => {
  it.each([
    ['at the end', 4620, 6000],
    ['in the middle', 2100, 3480],
    ['at the start', 0, 1380],
    ['within one period', 4700, 5000],
  ])('%s leaves the whole run a range, and is spoken of', (_, from, end) => {
    const worse = rows.map((row, event) =>
      event >= from && event < end ? { ...row, label: event % 10 } : row,
    );
    const { sets, summary } = route(worse, {}, except(from, end), late(0));
    const [{ total, assumption }] = summary.models;
    expect(total.skew.unverifiedShare).toBeCloseTo((end - from) / rows.length, 3);
    expect(total.low).toBeLessThan(truthOf(worse, sets).coverage);
    // With no labels at the start, those sets were all warming, and so all covered.
    expect(total.high).toBeGreaterThanOrEqual(truthOf(worse, sets).coverage);
    expect(summary.coverage).toBeNull();
    expect(assumption).toContain(`${Math.round((100 * (end - from)) / rows.length)}%`);
  });

  it('takes nothing from what the labels have shown', () => {
    const { sets, summary } = route(rows, {}, except(3000, 6000), late(0));
    expect(summary.models[0].total.low).toBeCloseTo(truthOf(rows, sets.slice(0, 3000)).coverage / 2, 9);
  });

  it('leaves no recent figure and no estimate while it lasts', () => {
    const [model] = route(rows, {}, except(3000, 6000)).summary.models;
    expect(model).toMatchObject({ estimatedCoverage: null, advice: expect.stringContaining('stopped') });
    expect(model.recent.high - model.recent.low).toBeGreaterThan(0.6);
    expect(model.verdict).not.toBe('on-target');
  });
});

describe('no stretch is unverified', () => {
  it.each([
    ['late', late(1500), 1500],
    ['in bursts', bursts(2200), 1600],
  ])('while labels that come %s are awaited', (_, schedule, awaited) => {
    const { sets, summary } = route(rows, {}, except(0, 0), schedule);
    const [model] = summary.models;
    expect(model).toMatchObject({ awaited, unverifiedShare: 0, verdict: 'on-target' });
    expect(model.total.coverage).toBe(truthOf(rows, sets.slice(0, -awaited)).coverage);
    expect(model.assumption).toMatch(/await/);
  });

  it('for predictions that came again', () => {
    const classifier = new RollingConformalClassifier();
    const send = (from, end) =>
      rows.slice(from, end).map((row, at) => classifier.predict({ id: from + at, ...row }));
    const first = send(0, 2000);
    send(0, 2000);
    const sets = [...first, ...send(2000, 3000)];
    send(2000, 3000);
    const [{ total, verdict, checkedShare }] = classifier.summary().models;
    expect([total.skew, verdict, checkedShare]).toEqual([undefined, 'on-target', 1]);
    expect(total.coverage).toBe(mean(sets.map(({ set }, id) => Number(set.includes(rows[id].label)))));
  });
});
