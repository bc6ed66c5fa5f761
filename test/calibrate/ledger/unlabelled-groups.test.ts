import { describe, expect, it } from 'vitest';
import { encodeData } from '../../../src/codec/plain-data.js';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { scratchFolder } from '../../support/folders.js';
import { generate, randomFor } from '../../support/rows.js';

const rows = generate(16_000, 5, randomFor(1));
const thirds = (id) => ['eu', 'us', 'asia'][id % 3];
const exceptAsia = (group) => (group === 'asia' ? Infinity : 50);

/** `delayOf` counts predictions, and is infinite for no label. `look` is called after each prediction. */
function run(groupOf, delayOf, look = (classifier, _id) => classifier) {
  let classifier = new RollingConformalClassifier();
  const due = new Map();
  for (const [id, { probs, label }] of rows.entries()) {
    const group = groupOf(id);
    classifier.predict({ id, probs, group });
    const at = id + delayOf(group, id);
    if (at < rows.length) due.set(at, [...(due.get(at) ?? []), { id, label }]);
    for (const each of due.get(id) ?? []) classifier.observe(each);
    classifier = look(classifier, id);
  }
  return classifier;
}

const briefOf = (classifier) => classifier.summary().models[0];
const ledgerOf = (classifier) => {
  classifier.pipeline.settleCounts();
  return classifier.pipeline.calibrator.calibrationOf('default').ledger.state;
};

describe('a group counts as unverified, and is named,', () => {
  it.each([
    ['if it gets no labels', thirds, exceptAsia],
    ['if it gets next to none', thirds, (group, id) => (id % 601 === 0 ? 50 : exceptAsia(group))],
    ['if its labels have stopped', thirds, (group, id) => (id < 6000 ? 50 : exceptAsia(group))],
    [
      'if one straggler follows',
      thirds,
      (group, id) => (id < 6000 ? 50 : id === 6002 ? 7000 : exceptAsia(group)),
    ],
    ['if the others get few', thirds, (group, id) => (id % 20 === 0 ? exceptAsia(group) : Infinity)],
    ['if the others get theirs late', thirds, (group) => 100 * exceptAsia(group)],
    ['among thousands of others', (id) => (id % 3 === 2 ? 'asia' : `user-${id}`), exceptAsia],
    ['beside events with no group', (id) => (id % 3 === 2 ? 'asia' : undefined), exceptAsia],
  ])('%s', (_, groupOf, delayOf) => {
    const summary = run(groupOf, delayOf).summary();
    const [{ unverifiedShare, advice, verdict, total, recent, estimatedCoverage, singleClass }] =
      summary.models;
    expect(unverifiedShare).toBeCloseTo(1 / 3, 1);
    expect(advice).toContain('the group "asia"');
    expect(verdict).not.toBe('on-target');
    expect(recent.skew.unverifiedShare).toBeCloseTo(1 / 3, 1);
    expect(total.high - total.low).toBeGreaterThan(0.15);
    expect([summary.coverage, estimatedCoverage, singleClass.recent]).toEqual([null, null, null]);
  });

  it('as do the events that have no group', () => {
    const brief = briefOf(
      run(
        (id) => (id % 4 ? 'eu' : undefined),
        (group) => (group ? 50 : Infinity),
      ),
    );
    expect(brief.unverifiedShare).toBeCloseTo(1 / 4, 2);
    expect(brief.advice).toContain('those with no group');
  });

  const stopsEarly = (group, id) => (id < 3000 ? 50 : exceptAsia(group));

  it('though one of its old labels is corrected', () => {
    const corrected = run(thirds, stopsEarly, (classifier, id) => {
      if (id === 15_800) classifier.observe({ id: 2, label: (rows[2].label + 1) % 5 });
      return classifier;
    });
    expect(corrected.summary().counters.correctedLabels).toBe(1);
    expect(briefOf(corrected).advice).toContain('the group "asia"');
  });

  it('and stays so in the total, for the time from its last label to the end of its traffic', () => {
    const path = scratchFolder()('state');
    const restartOnce = (classifier, id) => {
      if (id !== 13_000) return classifier;
      classifier.save(path);
      return RollingConformalClassifier.resume(path);
    };
    const gone = briefOf(run((id) => (id < 11_000 ? thirds(id) : 'eu'), stopsEarly, restartOnce));
    expect(gone).toMatchObject({ unverifiedShare: 0, advice: null });
    expect(gone.total.skew.unverifiedShare).toBeCloseTo(8000 / 3 / 16_000, 1);
  });

  it('until its labels begin, or its traffic ends', () => {
    const labelled = run(thirds, (group, id) => (id > 10_000 && id % 20 === 0 ? 50 : exceptAsia(group)));
    expect(briefOf(labelled)).toMatchObject({ unverifiedShare: 0, advice: null });
    const gone = briefOf(run((id) => (id < 9000 ? thirds(id) : 'eu'), exceptAsia));
    expect(gone).toMatchObject({ unverifiedShare: 0, advice: null });
    expect(gone.total.skew.unverifiedShare).toBeCloseTo(3 / 16, 1);
  });
});

describe('no group is named', () => {
  const random = randomFor(2);
  const newGroup = (id) => (id > 9700 && id % 2 ? 'new' : 'old');
  const nightly = (id) => 4000 - (id % 4000);

  it.each([
    ['under late labels', thirds, () => 5000, 0],
    ['under scattered labels', newGroup, () => Math.floor(-3000 * Math.log(random())), 0],
    ['while the labels of a new one are not due', newGroup, () => 4000, 0],
    ['if a few labels run ahead of those', newGroup, (_, id) => (id % 500 === 0 ? 0 : 4000), 0],
    ['for being small', (id) => `group-${id % 100}`, () => (random() < 0.03 ? 50 : Infinity), 0],
    [
      'among thousands',
      (id) => (id % 10 ? `user-${id % 5000}` : 'big'),
      () => (random() < 0.5 ? 50 : Infinity),
      0,
    ],
    ['for a small audit', thirds, (group) => (random() < 0.1 ? 50 : exceptAsia(group)), 0],
    // Until a slow group's first labels come, nothing tells it from one that gets none.
    ['whose labels are slower than the rest', thirds, (group) => (group === 'asia' ? 5000 : 0), 5500],
    ['whose labels come in batches', thirds, (group, id) => (group === 'asia' ? nightly(id) : 0), 4001],
  ])('%s', (_, groupOf, delayOf, from) => {
    const named = [];
    const ended = run(groupOf, delayOf, (classifier, id) => {
      if (id >= from && id % 200 === 0 && briefOf(classifier).advice?.includes('group')) named.push(id);
      return classifier;
    });
    expect(named).toEqual([]);
    expect(briefOf(ended).total.skew?.unverifiedShare ?? 0).toBe(0);
  });
});

describe('the counts by group', () => {
  const many = (id) => (id % 3 === 2 ? 'asia' : id % 7 ? `user-${id}` : undefined);

  it('are the same however the tallies are cut, and across a restart', () => {
    const path = scratchFolder()('state');
    const cut = run(many, exceptAsia, (classifier, id) => {
      if (id % 37 === 0) classifier.pipeline.settleCounts();
      if (id !== 9001) return classifier;
      classifier.save(path);
      return RollingConformalClassifier.resume(path);
    });
    expect(briefOf(cut).advice).toContain('"asia"');
    const whole = run(many, exceptAsia);
    expect(briefOf(cut).total).toEqual(briefOf(whole).total);
    expect(briefOf(cut).unverifiedShare).toBe(briefOf(whole).unverifiedShare);
  });

  it('take bounded room', () => {
    const scattered = (_, id) => (id * 7919) % 3000;
    const sizeWith = (groupOf) => encodeData(ledgerOf(run(groupOf, scattered))).length;
    expect(sizeWith((id) => `user-${id}`)).toBeLessThan(1.1 * sizeWith((id) => `user-${id % 1000}`));
  });
});
