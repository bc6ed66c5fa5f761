import { describe, expect, it } from 'vitest';
import { newReviewers, reviewTrust, testReviewed } from '../../../src/calibrate/ledger/reviewers.js';
import { Bursts } from '../../../src/calibrate/windows/bursts.js';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { scratchFolder } from '../../support/folders.js';
import { confidenceOf, drawFrom, generate, randomFor } from '../../support/rows.js';
import { mean, sum } from '../../support/simulate.js';
import { review } from '../../support/simulator/reviewers.js';

// The long form is `npm run bench:coverage reviewers`.
const rows = generate(16_000, 4, randomFor('reviewers'), () => 0.3);
const few = rows.slice(0, 6000);
const PICKS = { otherwise: 'pick', looksOutside: 0 };
const ownAlerts = ({ alerts }) => alerts.filter(({ kind }) => kind === 'labels-follow-sets');
const flattened = (probs) => probs.map((p) => p ** 0.3 / sum(probs.map((each) => each ** 0.3)));
const topOf = (row) => row.probs.indexOf(confidenceOf(row));

describe('reviewers who are offered only the set', () => {
  it.each([
    [{}, { ...PICKS, delay: 0 }],
    [{}, { otherwise: 'skip', looksOutside: 0.3 }],
    [{ score: 'lac' }, PICKS],
    [{ randomized: false }, PICKS],
    [{ by: 'class' }, PICKS],
    [{ by: 'confidence', alpha: [0.1, 0.2] }, PICKS],
  ])('are noticed, and the sets go on covering: %j, %j', (options, reviewing) => {
    const { summary, coverageFrom, sizeFrom, sets } = review(few, options, reviewing);
    expect(ownAlerts(summary)).toMatchObject([{ message: expect.stringContaining('audit: true') }]);
    expect(coverageFrom(4000)).toBeGreaterThan(0.885);
    expect(sizeFrom(4000)).toBeLessThan(3.9);
    expect(mean(sets.slice(4000).map(({ audit }) => Number(audit === true)))).toBeCloseTo(0.05, 1);
    expect(summary.coverage).toBeNull();
    expect(summary.models[0]).toMatchObject({
      verdict: 'watch',
      status: 'calibrated',
      withheld: expect.any(String),
    });
    expect(summary.models[0].advice).toContain('every class');
  });

  it('find the thresholds no lower than before they began, with no new warm-up', () => {
    const { sets, summary } = review(few, {}, { ...PICKS, from: 3500 });
    expect(sets.at(-1).threshold).toBeGreaterThanOrEqual(sets[3500].threshold);
    expect(sets.slice(3500).filter(({ status }) => status !== 'calibrated')).toEqual([]);
    expect(summary.models[0].threshold).toBe(sets.at(-1).threshold);
  });

  it('do not keep the sets from following traffic that moves', () => {
    const random = randomFor('moving');
    // Less sure from event 4,000, and from 7,000 wrong more often than it says.
    const moving = generate(16_000, 4, random, () => 0.3).map(({ probs, label }, id) => ({
      probs: id < 4000 ? probs : flattened(probs),
      label: id >= 7000 && random() < 0.4 ? probs.indexOf(Math.min(...probs)) : label,
    }));
    const { summary, coverageFrom, sets } = review(moving, {}, PICKS);
    expect(summary.coverage).toBeNull();
    expect(coverageFrom(12_000)).toBeGreaterThan(0.885);
    expect(mean(sets.slice(4000).map(({ status }) => Number(status === 'warming')))).toBeLessThan(0.15);
  });

  it('leave no figure to another model of the same ids, until the labels are honest again', () => {
    const classifier = new RollingConformalClassifier();
    const shadowOf = () => classifier.summary().models.find(({ model }) => model === 'shadow');
    const covered = rows.map(({ probs, label }, id) => {
      const { set } = classifier.predict({ id, model: 'live', probs });
      const shadow = classifier.predict({ id, model: 'shadow', probs: flattened(probs) });
      classifier.observe({ id, label: id >= 6000 || set.includes(label) ? label : set[0] });
      if (id === 5999) {
        expect(shadowOf()).toMatchObject({ verdict: 'unchecked', total: null, recent: null });
        expect(shadowOf().advice).toContain('the sets of model "live"');
      }
      return Number(shadow.set.includes(label));
    });
    const { total, assumption } = shadowOf();
    expect(assumption).toContain('could not be trusted');
    expect(total.coverage).toBeCloseTo(mean(covered.slice(-total.predictions)), 2);
  });

  it('leave the textbook window to fall without the guard, but get no figure', () => {
    const { summary, coverageFrom } = review(few, { guard: false }, PICKS);
    expect(coverageFrom(4000)).toBeLessThan(0.8);
    expect([summary.coverage, ownAlerts(summary).length]).toEqual([null, 1]);
  });

  it.each([
    [{}, { auditsFrom: 3000 }],
    [{ maxError: 0.1 }, { auditsFrom: 0 }],
    [{ auditRate: 0.1, score: 'lac', by: 'class' }, { auditsFrom: 0 }],
    [{}, { to: 3000 }],
  ])('give way to labels that show every class: %j, %j', (options, wayOut) => {
    const { summary, coverageFrom, sets } = review(rows, options, { ...PICKS, ...wayOut });
    const [{ total, verdict, status }] = summary.models;
    expect([verdict, status]).toEqual(['on-target', 'calibrated']);
    expect(summary.coverage).toBe(total.coverage);
    const truth = coverageFrom(rows.length - total.predictions);
    expect(total.low < truth && truth < total.high).toBe(true);
    expect(Math.abs(coverageFrom(13_000) - 0.9)).toBeLessThan(0.04);
    expect(sets.slice(13_000).some(({ audit }) => audit)).toBe(!('to' in wayOut));
  });

  it('stop the decisions, which begin again on audits', () => {
    const sure = generate(14_000, 3, randomFor('sure'));
    const { sets, summary } = review(sure, { maxError: 0.1 }, { ...PICKS, auditsFrom: 0, delay: 0 });
    const stopped = sets.findLastIndex(({ undecided }) => undecided === 'too-few-labels');
    expect(sets.slice(stopped - 1000, stopped).filter(({ decision }) => decision !== null)).toEqual([]);
    expect(summary.models[0].decisions).toMatchObject({ status: 'deciding', auditsOnly: true });
    const decided = sets.slice(stopped).filter(({ decision }) => decision !== null);
    expect(decided.length).toBeGreaterThan(1000);
    expect(mean(decided.map(({ id, decision }) => Number(decision !== sure[id].label)))).toBeLessThan(0.11);
  });

  it('are held in the same way across restarts', () => {
    const path = scratchFolder()('state');
    const run = (restartsAt) => {
      let classifier = new RollingConformalClassifier();
      const sets = [];
      for (const [id, { probs, label }] of few.entries()) {
        if (restartsAt.includes(id)) {
          classifier.save(path);
          classifier = RollingConformalClassifier.resume(path);
        }
        const { set, audit } = classifier.predict({ id, probs });
        classifier.observe({ id, label: audit || set.includes(label) ? label : set[0] });
        sets.push([set, audit]);
      }
      return sets;
    };
    expect(run([200, 700, 1200, 4000])).toEqual(run([]));
  });
});

it.each([{}, { score: 'lac' }])(
  'honest labels raise no alert, even if only larger sets get them: %j',
  (options) => {
    const classifier = new RollingConformalClassifier(options);
    for (const [id, { probs, label }] of generate(8000, 2, randomFor('larger'), () => 0.2).entries()) {
      const { set } = classifier.predict({ id, probs });
      if (set.length > 1 || id % 10 === 0) classifier.observe({ id, label });
    }
    expect(ownAlerts(classifier.summary())).toEqual([]);
  },
);

it('honest labels raise no alert if sets of several classes get them, though most draws leave a set large either way', () => {
  const classifier = new RollingConformalClassifier({ score: 'aps' });
  const random = randomFor('over a size');
  const closeCall = [0.55, 0.45, ...Array(39).fill(0)];
  const longTail = [0.84, ...Array.from({ length: 40 }, (_, rank) => (0.16 * (40 - rank)) / 820)];
  for (let id = 0; id < 20_000; id++) {
    const probs = random() < 0.05 ? closeCall : longTail;
    const { set } = classifier.predict({ id, probs });
    if (set.length > 1 || id < 200) classifier.observe({ id, label: drawFrom(probs, random) });
  }
  expect(ownAlerts(classifier.summary())).toEqual([]);
});

it.each([
  ['miss no more than the other labels', 0.03, 'none'],
  ['go on missing more', 0.12, 'audits'],
])('audits that have just passed, and then %s', (_, auditMissRate, trusted) => {
  const state = { ...newReviewers(), trusted: 'audits', doubtedEnd: 100, labels: 2000, audits: 100 };
  state.auditMisses.sum = 8.1;
  const random = randomFor('fading');
  for (let place = 100; place < 10_000; place++) {
    const isAudit = random() < 0.05;
    const loss = Number(random() < (isAudit ? auditMissRate : 0.03));
    const label = { losses: [loss], sizes: [2], isGuessRight: false, auditWeight: isAudit ? 20 : 0 };
    if (testReviewed(state, label, place, 1)) reviewTrust(state, label, place, 1e6);
  }
  expect(state.trusted).toBe(trusted);
});

it('a tree with one leaf that is far surer than it says raises no alert', () => {
  const classifier = new RollingConformalClassifier({ score: 'lac' });
  const random = randomFor('leaf');
  for (let id = 0; id < 20_000; id++) {
    const [first, truly] = id % 30 === 0 ? [0.55, 0.97] : random() < 0.5 ? [0.96, 0.96] : [0.04, 0.04];
    classifier.predict({ id, probs: [first, 1 - first], label: Number(random() >= truly) });
  }
  expect(ownAlerts(classifier.summary())).toEqual([]);
});

it('a model that is far surer than it says raises no alert', () => {
  const labelled = generate(6000, 4, randomFor('flat')).map(({ probs, label }) => ({
    probs: flattened(probs),
    label,
  }));
  expect(ownAlerts(review(labelled, { score: 'lac' }, { ...PICKS, looksOutside: 1 }).summary)).toEqual([]);
});

it.each([0, 2500])("the model's own guesses, from event %i, do not narrow its sets", (from) => {
  const classifier = new RollingConformalClassifier();
  const covered = few.map((row, id) => {
    const { set } = classifier.predict({
      id,
      probs: row.probs,
      label: id >= from && id < 4500 ? topOf(row) : row.label,
    });
    return Number(set.includes(row.label));
  });
  expect(mean(covered.slice(from + 500, 4500))).toBeGreaterThan(0.885);
  expect(Math.abs(mean(covered.slice(5000)) - 0.9)).toBeLessThan(0.03);
});

it('a burst is still arriving while the join has not counted the predictions that would end it', () => {
  const counted = { predictions: 5000 };
  const bursts = new Bursts(counted);
  for (let sequence = 1; sequence <= 1000; sequence++) bursts.place({ sequence, draw: 0.5 }, 5000);
  expect([bursts.isArriving(5000, 200), bursts.isArriving(9000, 200)]).toEqual([false, true]);
  counted.predictions = 6000;
  expect(bursts.isArriving(9000, 200)).toBe(false);
});
