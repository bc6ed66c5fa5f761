import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { describe, expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { heldBy, meanOf, taggedRows } from './support.js';

const tagger = (options = {}) => new RollingConformalClassifier({ task: 'multi-label', ...options });

/** Conformal risk control, by trying every threshold. Losses are in whole 840ths, which any 8 tags divide. */
function slowThreshold(events, percent: number, cover: string) {
  const heaviest = Math.max(1, ...events.map(({ weight }) => weight));
  const total = events.reduce((sum, { weight }) => sum + weight, heaviest);
  const candidates = events.flatMap(({ scores }) => scores).sort((a, b) => a - b);
  const keepsPromise = (threshold: number) => {
    let loss = 840 * heaviest;
    for (const { scores, weight } of events) {
      const missed = scores.filter((score) => score > threshold).length;
      loss +=
        (weight * 840 * (cover === 'all' ? Math.sign(missed) : missed)) /
        (cover === 'all' ? 1 : scores.length);
    }
    return 100 * loss <= percent * 840 * total;
  };
  return candidates.find(keepsPromise) ?? Infinity;
}

describe('without the guard', () => {
  it.each([
    ['recall', undefined],
    ['recall', 'group'],
    ['all', 'group'],
  ])('cover %s by %s equals the slow reference, through corrections, weights and a restart', (cover, by) => {
    const options = { task: 'multi-label', guard: false, window: 30, alpha: [0.1, 0.3], cover, by } as never;
    const random = seedrandom(`${cover} ${by}`);
    const rows = taggedRows(700).map((row, at) => ({ ...row, group: `g${at % 3}` }));
    const windows = new Map();
    const scoresOf = ({ probs, label }) => label.map((tag) => 1 - probs[tag]);
    const windowOf = ({ group }) => windows.get(by && group) ?? windows.set(by && group, []).get(by && group);
    const enter = (row) => {
      const window = windowOf(row);
      if (row.label.length > 0) window.push({ id: row.id, scores: scoresOf(row), weight: row.weight });
      if (window.length > 30) window.shift();
    };
    let model = new RollingConformalClassifier(options);
    const heldOut = taggedRows(6, { seed: 'held out' }).map((row) => ({ ...row, group: 'g0', weight: 1 }));
    model.calibrate(heldOut);
    heldOut.forEach(enter);
    let finite = 0;
    for (const [at, row] of rows.entries()) {
      const answer = model.predict({ id: row.id, probs: row.probs, group: row.group });
      for (const { alpha, set, threshold } of [answer, ...(answer.more ?? [])]) {
        const expected = slowThreshold(windowOf(row), 100 * alpha, cover);
        expect(threshold ?? Infinity, `row ${at}`).toBe(expected);
        const tags = [...row.probs.keys()].filter((tag) => 1 - row.probs[tag] <= expected);
        expect(set).toEqual(tags.sort((a, b) => row.probs[b] - row.probs[a]));
        finite += Number(expected < Infinity);
      }
      const labelled = Object.assign(row, { weight: random() < 0.2 ? 2 : 1 });
      model.observe({ id: row.id, label: row.label, sampleRate: 1 / labelled.weight });
      enter(labelled);
      if (random() < 0.3) {
        const old = rows[Math.max(0, at - Math.floor(50 * random()))] as typeof labelled;
        const wasEmpty = old.label.length === 0;
        old.label = [...old.probs.keys()].filter(() => random() < 0.2);
        model.observe({ id: old.id, label: old.label.toReversed(), sampleRate: 1 / old.weight });
        const place = windowOf(old).findIndex(({ id }) => id === old.id);
        if (wasEmpty) enter(old);
        else if (place >= 0 && old.label.length === 0) windowOf(old).splice(place, 1);
        else if (place >= 0) windowOf(old)[place].scores = scoresOf(old);
      }
      if (at === 8 || at === 400) {
        const folder = mkdtempSync(join(tmpdir(), 'tags-'));
        model.save(join(folder, 'state'));
        model = RollingConformalClassifier.resume(join(folder, 'state'), options);
        rmSync(folder, { recursive: true });
      }
    }
    expect(finite).toBeGreaterThan(1000);
  });
});

describe('the figures', () => {
  it.each(['recall', 'all'])(
    'under cover %s equal a count, after corrections that fill and empty lists',
    (cover) => {
      const model = tagger({ cover });
      const rows = taggedRows(3000);
      const others = taggedRows(3000, { seed: 'first labels' });
      const sets = rows.map(
        (row, at) => model.predict(at % 4 ? row : { ...row, label: others[at].label }).set,
      );
      for (const { id, label } of rows) model.observe({ id, label });
      const events = rows.map(({ label }, at) => ({ label, set: sets[at], held: heldBy(sets[at], label) }));
      const tagged = events.filter(({ label }) => label.length > 0);
      const recall = meanOf(tagged.map(({ held, label }) => held / label.length));
      const [figures] = model.summary().models;
      expect(tagged.length).toBeLessThan(2200);
      expect(figures).toMatchObject({ task: 'multi-label', checkedShare: 1, unverifiedShare: 0, awaited: 0 });
      expect(figures.total?.labelled).toBe(tagged.length);
      expect(figures.history.reduce((sum, { labelled }) => sum + labelled, 0)).toBe(tagged.length);
      expect(figures.firstLabels.labelled + figures.amended.labelled).toBe(tagged.length);
      expect(figures.recall?.total?.coverage).toBeCloseTo(recall, 9);
      const allHeld = meanOf(tagged.map(({ held, label }) => Number(held === label.length)));
      expect(figures.total?.coverage).toBeCloseTo(cover === 'all' ? allHeld : recall, 9);
      const precisions = events.filter(({ set }) => set.length > 0).map(({ held, set }) => held / set.length);
      expect(figures.precision?.total?.coverage).toBeCloseTo(meanOf(precisions), 9);
      expect(figures.byClass).toHaveLength(8);
      for (const { name, total, precision } of figures.byClass) {
        const [isTrue, isHeld] = (['label', 'set'] as const).map((list) =>
          events.filter((event) => event[list].includes(Number(name))),
        );
        const both = isTrue.filter((event) => isHeld.includes(event)).length;
        expect(total.coverage).toBeCloseTo(both / isTrue.length, 9);
        expect(precision?.total.coverage).toBeCloseTo(both / isHeld.length, 9);
      }
    },
  );

  it.each([1, 0.3])(
    'take mostly empty labels, on %d of the events, for neither a skew nor hard traffic',
    (rate) => {
      const model = tagger();
      const random = seedrandom('sample');
      const recalls = taggedRows(30_000, { density: 0.07 }).flatMap(({ id, probs, label }) => {
        const { set } = model.predict({ id, probs });
        if (random() < rate) model.observe({ id, label });
        return label.length > 0 ? heldBy(set, label) / label.length : [];
      });
      const { alerts, models } = model.summary();
      expect(recalls.length).toBeLessThan(12_000);
      expect(Math.abs(meanOf(recalls) - 0.9)).toBeLessThan(0.01);
      expect(alerts).toEqual([]);
      expect(models[0]).toMatchObject({ verdict: 'on-target', unverifiedShare: 0 });
      expect(models[0].recent?.labelled).toBeGreaterThanOrEqual(1000);
    },
  );
});

describe('names that differ on every event', () => {
  const search = ({ id, probs, label }) => ({
    id,
    probs: Object.fromEntries(probs.map((p, at) => [`${id}/${at}`, p])),
    label: label.map((at) => `${id}/${at}`),
  });

  it('give the sets that columns do, in bounded room', () => {
    const [byColumn, byName] = [tagger(), tagger()];
    for (const row of taggedRows(2000))
      expect(byName.predict(search(row)).set).toEqual(
        byColumn.predict(row).set.map((at) => `${row.id}/${at}`),
      );
    const { alerts, models } = byName.summary();
    expect(models[0].byClass.length).toBeLessThanOrEqual(501);
    expect(models[0].precision).toEqual(byColumn.summary().models[0].precision);
    expect(alerts).toEqual([]);
  });

  it('count a true tag that was no candidate as missed, and say when the promise is out of reach', () => {
    const model = tagger();
    for (const row of taggedRows(1500).map(search)) model.predict({ ...row, label: [...row.label, 'lost'] });
    expect(model.predict({ id: 'nothing found', probs: {} })).toMatchObject({
      set: [],
      status: 'unreachable',
    });
    const alert = model.summary().alerts.find(({ kind }) => kind === 'unreachable');
    expect(alert?.message).toMatch(/true tags .* such as "lost"/);
  });
});

it('raises an alert for labels of other events', () => {
  const model = tagger();
  const rows = taggedRows(6000, { density: 0.15 });
  for (const [at, row] of rows.entries())
    model.predict({ ...row, label: rows[(at + 7) % rows.length].label });
  expect(model.summary().alerts.find(({ kind }) => kind === 'labels-unrelated')?.message).toMatch(
    /true tags/,
  );
});

describe('records and options', () => {
  const probs = [0.9, 0.8, 0.1];

  it.each([[['c', 'a', 'a']], [[2, 0]], [[1, 0, 1]], [[true, false, true]], [['A ', 2]]])(
    'reads %j',
    (label) => {
      const model = tagger({ classes: ['a', 'b', 'c'] });
      model.predict({ id: 1, probs, label });
      expect(
        model
          .summary()
          .models[0].byClass.map(({ name }) => name)
          .sort(),
      ).toEqual(['a', 'c']);
    },
  );

  it.each([
    [{ probs, label: 1 }, /list of tags.*--task classification/],
    [{ probs, label: [[0]] }, /a tag of the label/],
    [{ probs, label: [1, 0, 1, 1] }, /4 flags/],
    [{ probs, label: Array.from({ length: 1001 }, (_, tag) => tag) }, /1001 tags; the limit is 1000/],
    [{ probs: [3.2, -1] }, /--scale scores/],
    [{ probs: [0.2, null] }, /2 of 2 is not a number/],
    [{ probs: [] }, /empty/],
  ])('refuses %#', (record, message) => {
    const model = tagger();
    const refusals: string[] = [];
    model.refusals$.subscribe(({ reason }) => refusals.push(reason));
    try {
      model.predict({ id: 1, ...record } as never);
    } catch (error) {
      refusals.push(String(error));
    }
    expect(refusals.join()).toMatch(message);
  });

  it('points a classifier at --task', () => {
    const model = new RollingConformalClassifier();
    expect(() => model.predict({ id: 1, probs })).toThrow('--task multi-label');
    expect(() => model.observe({ id: 1, label: [0, 2] })).toThrow('--task multi-label');
    expect(() => new RollingConformalClassifier({ cover: 'all' })).toThrow('--task multi-label');
    for (const option of [{ score: 'lac' }, { by: 'class' }, { maxError: 0.1 }])
      expect(() => tagger(option)).toThrow('--task');
  });
});
