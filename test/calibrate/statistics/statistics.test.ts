import seedrandom from 'seedrandom';
import { describe, expect, it } from 'vitest';
import { Calibrator } from '../../../src/calibrate/calibrator.js';
import { briefSummary, summarize } from '../../../src/calibrate/summarize.js';
import { sealData, unsealData } from '../../../src/codec/plain-data.js';
import { resolveSettings } from '../../../src/records/settings.js';

const DAY_MS = 86_400_000;

function outcomes(count, vary = (_i, _random) => ({})) {
  const random = seedrandom('statistics');
  const { scoreKey } = resolveSettings({});
  return Array.from({ length: count }, (_, i) => {
    const score = random();
    const outcome = {
      model: 'm',
      group: undefined,
      className: ['a', 'b', '__proto__'][i % 3],
      score,
      weight: 1,
      misses: Number(score > 0.9),
      setSize: 1 + (i % 4),
      laterSizes: [],
      levels: [0.1],
      alphas: [0.1],
      scoreKey,
      confidence: 0.5,
      epoch: 0,
      sequence: i + 1,
      untallied: i + 1,
      effectiveCount: Math.min(i, 2000),
      draw: random(),
      warming: false,
      fit: [],
      details: [],
      handling: 'undecided',
      timeMs: 1000 * i,
      delayMs: 5000 * random(),
      ...vary(i, random),
    };
    const { misses, alphas, setSize, laterSizes, className } = outcome;
    const losses = alphas.map((_, at) => (misses >> at) & 1);
    return { ...outcome, losses, sizes: [setSize, ...laterSizes], scores: [score], truths: [className] };
  });
}

function fold(list, options = {}, calibrator = new Calibrator(resolveSettings(options))) {
  for (const outcome of list) calibrator.record(outcome);
  return calibrator;
}

function restored(calibrator, options = {}) {
  const copy = new Calibrator(resolveSettings(options));
  copy.restore(unsealData('state', sealData('state', calibrator.save())));
  return copy;
}

const sum = (list, read) => list.reduce((total, each) => total + read(each), 0);

function weightedCoverage(list, bit = 1) {
  return sum(list, ({ weight, misses }) => (misses & bit ? 0 : weight)) / sum(list, ({ weight }) => weight);
}

describe('coverage', () => {
  const list = outcomes(20_010, (i, random) => {
    const isSampled = random() < 0.3;
    const misses = Number(random() < (isSampled ? 0.3 : 0.02)) | (random() < 0.2 ? 2 : 0);
    return {
      weight: isSampled ? 20 : 1,
      misses,
      alphas: [0.1, 0.2],
      laterSizes: [1],
      levels: [0.1, 0.2],
      group: i % 2 ? 'eu' : 'us',
    };
  });
  const summary = summarize(fold(list, { alpha: [0.1, 0.2] }));
  const [model] = summary.models;

  it('is weighted in total, lately and at later alphas', () => {
    expect(summary.coverage).toBeCloseTo(weightedCoverage(list), 12);
    expect(model.total.coverage).toBeCloseTo(weightedCoverage(list), 12);
    expect(model.recent.labelled).toBeGreaterThanOrEqual(1000);
    expect(model.recent.labelled).toBeLessThan(1600);
    expect(model.recent.coverage).toBeCloseTo(weightedCoverage(list.slice(-model.recent.labelled)), 12);
    expect(model.more[0].coverage).toBeCloseTo(weightedCoverage(list, 2), 12);
  });

  it('has its own sizes and classes at a later alpha', () => {
    expect(model.more[0].total).toMatchObject({ labelled: list.length, meanSetSize: 1 });
    for (const { name, total } of model.otherAlphas[0].byClass) {
      const own = list.filter(({ className }) => className === name);
      expect(total.coverage).toBeCloseTo(weightedCoverage(own, 2), 12);
    }
    expect(model.otherAlphas[0].byClass).toHaveLength(3);
  });

  it.each([
    ['byClass', 3, (outcome) => outcome.className],
    ['byGroup', 2, (outcome) => outcome.group],
    ['bySetSize', 3, (outcome) => ['0-1', '2-3', '2-3', '4-10'][outcome.setSize - 1]],
  ])('is weighted %s, worst first', (breakdown, rows, nameOf) => {
    expect(model[breakdown]).toHaveLength(rows);
    for (const { name, total, recent } of model[breakdown]) {
      const own = list.filter((outcome) => nameOf(outcome) === name);
      expect(total.labelled).toBe(own.length);
      expect(total.coverage).toBeCloseTo(weightedCoverage(own), 12);
      expect(recent.labelled).toBe(200 + (own.length % 200));
      expect(recent.coverage).toBeCloseTo(weightedCoverage(own.slice(-recent.labelled)), 12);
    }
    const coverages = model[breakdown].map(({ total }) => total.coverage);
    expect(coverages).toEqual(coverages.toSorted((a, b) => a - b));
  });

  it('is weighted in a history that holds every label once', () => {
    let from = 0;
    for (const { atLabel, labelled, coverage, timeMs } of model.history) {
      expect(labelled).toBe(atLabel - from);
      expect(coverage).toBeCloseTo(weightedCoverage(list.slice(from, atLabel)), 12);
      expect(timeMs).toBe(list[atLabel - 1].timeMs);
      from = atLabel;
    }
    expect(from).toBe(list.length);
  });

  it('is plain JSON', () => {
    expect(JSON.parse(JSON.stringify(summary))).toEqual(summary);
  });
});

it('shows the scores in the window and the delays', () => {
  const { models, labelDelayMs } = summarize(fold(outcomes(5000), { guard: false }));
  const window = outcomes(5000).slice(-2000);
  for (const { from, to, share } of models[0].scores) {
    const inBin = window.filter(({ score }) => score >= from && score < (to ?? Infinity));
    expect(Math.abs(share - inBin.length / 2000)).toBeLessThan(1e-9);
  }
  expect(Math.abs(labelDelayMs.p50 - 2500)).toBeLessThan(300);
});

it('gives each class its own status where each has a window', () => {
  const early = summarize(fold(outcomes(15), { by: 'class' })).models[0];
  expect(early).toMatchObject({ status: 'warming', verdict: 'warming' });
  const list = outcomes(300, (i) => ({ className: i === 7 ? 'rare' : 'common' }));
  const [{ status, byClass }] = summarize(fold(list, { by: 'class' })).models;
  expect(status).toBe('calibrated');
  expect(Object.fromEntries(byClass.map((row) => [row.name, row.status]))).toEqual({
    rare: 'warming',
    common: 'calibrated',
  });
});

describe('a restored statistics', () => {
  const list = outcomes(12_000, (i) => ({ model: `m${i % 3}`, group: `g${i % 7}`, weight: 1 + (i % 5) / 3 }));

  it.each([1, 2513, 9999])('goes on exactly as the original, from label %i', (cut) => {
    const copy = restored(fold(list.slice(0, cut)));
    summarize(copy);
    expect(summarize(fold(list.slice(cut), {}, copy))).toEqual(summarize(fold(list)));
  });

  it('judges each set by the alpha that it was made at, and takes up an old alpha where it left off', () => {
    const [before, waiting] = [outcomes(3000), outcomes(200)];
    const changed = fold(waiting, {}, restored(fold(before), { alpha: 0.01 }));
    const [model] = summarize(changed).models;
    expect(model).toMatchObject({
      alpha: 0.01,
      verdict: 'unchecked',
      recent: null,
      total: null,
      history: [],
    });
    expect(model.earlier).toMatchObject([{ alpha: 0.1, total: { labelled: 3200 } }]);
    expect(sum(model.otherAlphas[0].history, ({ labelled }) => labelled)).toBe(3200);
    expect(summarize(restored(changed)).models[0]).toMatchObject({ total: { labelled: 3200 }, earlier: [] });
  });
});

describe('a short fall in a long stream', () => {
  const isInFall = (i) => i >= 50_000 && i < 50_200;
  const list = outcomes(120_000, (i, random) => (isInFall(i) ? { misses: Number(random() < 0.38) } : {}));
  const calibrator = fold(list);
  const { alerts, models } = summarize(calibrator);

  it('stays in the history in full detail', () => {
    const fall = models[0].history.filter(({ atLabel }) => isInFall(atLabel - 1));
    expect(fall.map(({ labelled, closeUp }) => [labelled, closeUp])).toEqual(Array(8).fill([25, true]));
    expect(sum(models[0].history, ({ labelled }) => labelled)).toBe(list.length);
    expect(summarize(restored(calibrator))).toEqual(summarize(calibrator));
  });

  it('is measured by its alert', () => {
    const { figures } = alerts.find(({ kind }) => kind === 'coverage');
    expect(Math.abs(figures.fromLabel - 50_001) + Math.abs(figures.toLabel - 50_200)).toBeLessThanOrEqual(50);
    expect(figures.coverage).toBeCloseTo(
      weightedCoverage(list.slice(figures.fromLabel - 1, figures.toLabel)),
      12,
    );
  });
});

describe('room', () => {
  it('grows with the logarithm of the labels, and keeps the latest in fine detail', () => {
    const calibrator = fold([]);
    const batch = outcomes(10_000);
    for (let i = 0; i < 40; i++) fold(batch, {}, calibrator);
    const [{ history }] = summarize(calibrator).models;
    expect(history.length).toBeLessThan(64 * 9);
    expect(history.slice(-47).every(({ labelled }) => labelled === 25)).toBe(true);
  });

  it('is bounded when coverage never stops falling short', () => {
    const [{ history }] = summarize(fold(outcomes(100_000, (i) => ({ misses: i % 2 })))).models;
    expect(history.length).toBeLessThan(64 * 16);
  });

  it('pools the groups past the limit, and loses no label', () => {
    const [{ byGroup }] = summarize(fold(outcomes(5000, (i) => ({ group: `customer ${i}` })))).models;
    expect(byGroup).toHaveLength(2001);
    expect(byGroup.find(({ name }) => name === null).total.labelled).toBe(3000);
  });

  it('is bounded with 1,000 models of the longest names, and so is the brief summary', () => {
    const names = Array.from({ length: 1000 }, (_, i) => String(i).padEnd(1024, '\u0001'));
    const list = outcomes(50_000, (i) => ({ model: names[i % 1000], className: `c${i}` }));
    const calibrator = fold(list);
    expect(sum(summarize(calibrator).models, ({ byClass }) => byClass.length)).toBeLessThanOrEqual(11_000);
    const brief = briefSummary(calibrator);
    expect(brief.modelCount).toBe(1000);
    expect(JSON.stringify(brief).length).toBeLessThan(500_000);
  });

  it('is freed when a model is forgotten, while the totals stay', () => {
    const calibrator = fold(outcomes(10_000, (i) => ({ model: `old ${i % 5}`, className: `c${i}` })));
    calibrator.tick(DAY_MS);
    calibrator.tick(40 * DAY_MS);
    calibrator.tick(40 * DAY_MS + 1);
    const summary = summarize(fold(outcomes(30), {}, calibrator));
    expect(summary).toMatchObject({ labelled: 10_030, modelCount: 1 });
    expect(summary.models[0].byClass).toHaveLength(3);
  });
});
