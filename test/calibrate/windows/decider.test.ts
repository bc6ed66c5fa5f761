import { describe, expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import {
  MondrianConformalClassifier,
  precomputed,
  RAPSConformalClassifier,
} from '../../../src/estimators/index.js';
import { scratchFolder } from '../../support/folders.js';
import { labelsAll, labelsUndecided, route, shareInHindsight, truthOf } from '../../support/routing.js';
import { confidenceOf, generate, randomFor } from '../../support/rows.js';
import { bursts, late, mean } from '../../support/simulate.js';

const maxError = 0.1;
const rows = generate(30_000, 3, randomFor('decisions'));
const few = rows.slice(0, 4000);
const kindsOf = ({ alerts }) => alerts.map(({ kind }) => kind);

describe('whatever else gets labels, if the undecided do', () => {
  it.each([
    ['nothing', labelsUndecided, true],
    ['everything', labelsAll, false],
    ['wrong decisions', ({ decision }, { label }) => (decision === label ? undefined : label), true],
    [
      'right decisions',
      ({ decision }, { label }) => (decision === null || decision === label ? label : undefined),
      true,
    ],
    ['each decision, sent back as its label', ({ decision }, { label }) => decision ?? label, true],
  ])('the limit holds and the figures are true: %s', (_, consumer, auditsOnly) => {
    const { sets, summary } = route(rows, { maxError }, consumer);
    const truth = truthOf(rows, sets);
    const [{ decisions, total }] = summary.models;
    expect(truth.error).toBeLessThan(1.2 * maxError);
    expect(truth.share).toBeGreaterThan(0.8 * shareInHindsight(rows, maxError));
    expect(truth.coverage).toBeGreaterThan(0.895);
    expect(decisions).toMatchObject({ status: 'deciding', auditsOnly, share: truth.share });
    expect(Math.abs(decisions.total.error - truth.error)).toBeLessThan(auditsOnly ? 0.025 : 0.002);
    expect(Math.abs(total.coverage - truth.coverage)).toBeLessThan(0.02);
    expect(decisions.audited / (decisions.audited + decisions.decided)).toBeCloseTo(0.05, 2);
  });
});

it.each([labelsAll, labelsUndecided])('raises no alert on a steady stream', (consumer) => {
  const { summary } = route(rows, { maxError }, consumer);
  expect([summary.models[0].verdict, ...kindsOf(summary)]).toEqual(['on-target']);
});

it.each([undefined, 'confidence'])('decides equal rows alike, with the class in every set, by %s', (by) => {
  const classifier = new RollingConformalClassifier({ maxError, by, setRule: 'exact', alpha: [0.5, 0.3] });
  for (const [id, row] of few.entries()) classifier.predict({ id, ...row });
  const answers = (probs) =>
    Array.from({ length: 200 }, (_, at) => classifier.predict({ id: `${probs} ${at}`, probs }));
  for (const { decision, audit, undecided, set, more } of answers([0.02, 0.96, 0.02])) {
    expect([decision, undecided]).toEqual(audit ? [null, 'audit'] : [1, undefined]);
    expect([set[0], more[0].set[0]]).toEqual([1, 1]);
  }
  for (const set of answers([0.3, 0.4, 0.3])) {
    expect([set.decision, set.undecided, set.audit]).toEqual([null, 'unsure', undefined]);
  }
});

it('by class, decides only a set that is its top class alone, and owes no audit for the rest', () => {
  const { sets } = route(few, { maxError, by: 'class' }, labelsUndecided);
  const decided = sets.filter(({ decision, undecided }) => decision !== null || undecided === 'audit');
  expect(decided.length).toBeGreaterThan(500);
  for (const { set, id } of decided) expect(set).toEqual([few[id].probs.indexOf(confidenceOf(few[id]))]);

  // A class that never has a label is in every set.
  const padded = rows.slice(0, 10_000).map(({ probs, label }) => ({ probs: [...probs, 0], label }));
  const { summary } = route(padded, { maxError, by: 'class' }, labelsUndecided);
  expect(summary.models[0].decisions).toMatchObject({ decided: 0, status: 'deciding' });
});

it('by class, a batch decides only what is all of its set', () => {
  const classifier = new MondrianConformalClassifier(precomputed, { maxError, alpha: 0.02 });
  const X = few.map(({ probs }) => probs);
  classifier.calibrate(
    X,
    few.map(({ label }) => label),
  );
  const sets = classifier.predictSet(X);
  const sizes = classifier
    .decide(X)
    .flatMap((decision, row) => (decision === null ? [] : sets[row].filter(Boolean).length));
  expect(sizes.length).toBeGreaterThan(100);
  expect(new Set(sizes)).toEqual(new Set([1]));
});

it('never decides a tie', () => {
  const classifier = new RollingConformalClassifier({ maxError: 0.4, auditRate: 0 });
  for (let id = 0; id < 200; id++) classifier.predict({ id, probs: [0.4, 0.3, 0.3], label: 0 });
  expect(classifier.predict({ id: 'clear', probs: [0.5, 0.4, 0.1] }).decision).toBe(0);
  expect(classifier.predict({ id: 'tied', probs: [0.5, 0.5, 0] }).decision).toBeNull();
});

it('says why nothing is decided', () => {
  const noise = generate(3000, 3, randomFor('noise'), () => 1);
  const { sets, summary } = route(noise, { maxError: 0.02 }, labelsUndecided);
  expect([...new Set(sets.map(({ undecided }) => undecided))]).toEqual(['too-few-labels', 'nothing-safe']);
  expect(summary.models[0].decisions).toMatchObject({
    status: 'nothing-safe',
    confidence: null,
    total: null,
  });
});

it.each([
  ['audits', 0.05, (set) => set.audit],
  ['all events', 0.05, () => true],
  ['all events, without audits,', 0, () => true],
])('stops deciding while %s go unlabelled, and then begins again', (_, auditRate, isSkipped) => {
  const consumer = auditRate > 0 ? labelsUndecided : labelsAll;
  const { sets, summary } = route(rows.slice(0, 16_000), { maxError, auditRate }, (set, row, event) =>
    event >= 4000 && event < 12_000 && isSkipped(set) ? undefined : consumer(set, row, event),
  );
  expect(new Set(sets.slice(9000, 12_000).map(({ undecided }) => undecided))).toEqual(
    new Set(['audits-stalled']),
  );
  expect(truthOf(rows, sets, 12_500).share).toBeGreaterThan(0.5);
  expect(summary.alerts).toContainEqual(
    expect.objectContaining({ kind: 'audits-stalled', endedAtLabel: expect.any(Number) }),
  );
});

it.each([
  ['5,000 late', late(5000)],
  [
    'in bursts of 5,000, the wrong guesses last',
    bursts(5000, (event) => -rows[event].probs[rows[event].label]),
  ],
])('goes on deciding with labels %s', (_, schedule) => {
  const { sets, summary } = route(rows, { maxError }, labelsUndecided, schedule);
  const { share, error } = truthOf(rows, sets, 6000);
  expect(share).toBeGreaterThan(0.8 * shareInHindsight(rows, maxError));
  expect(error).toBeLessThan(1.2 * maxError);
  expect(kindsOf(summary)).not.toContain('audits-stalled');
});

it.each([labelsAll, labelsUndecided])('alerts and stops deciding when the model breaks', (consumer) => {
  const broken = generate(12_000, 3, randomFor('broken'), (event) => Number(event >= 6000));
  const { sets, summary } = route(broken, { maxError }, consumer);
  expect(kindsOf(summary)).toContain('decision-error');
  expect(truthOf(broken, sets, 8000).share).toBeLessThan(0.02);
});

it('follows corrections and retractions', () => {
  const classifier = new RollingConformalClassifier({ maxError, auditRate: 0 });
  const sets = few.map((row, id) => classifier.predict({ id, ...row }));
  const decided = [...sets.keys()].filter((id) => sets[id].decision !== null);

  for (const id of decided) classifier.observe({ id, label: (Number(sets[id].decision) + 1) % 3 });
  expect(classifier.summary().models[0].decisions).toMatchObject({
    status: 'nothing-safe',
    total: { labelled: decided.length, error: 1 },
  });
  for (const id of decided.slice(100)) classifier.observe({ id, label: few[id].label });
  for (const id of decided.slice(0, 100)) classifier.observe({ id, retract: true });
  const after = classifier.summary().models[0].decisions;
  expect(after).toMatchObject({ status: 'deciding', total: { labelled: decided.length - 100 } });
  const above = rows.filter((row) => confidenceOf(row) >= after.confidence);
  expect(mean(above.map((row) => Number(row.probs[row.label] < confidenceOf(row))))).toBeLessThan(maxError);
  expect(above.length / rows.length).toBeGreaterThan(0.8 * shareInHindsight(rows, maxError));
});

it('starts from held-out rows at the cut that the batch classifier takes', () => {
  const batch = new RAPSConformalClassifier(precomputed, { maxError }).calibrate(
    few.map(({ probs }) => probs),
    few.map(({ label }) => label),
  );
  const options = { maxError, auditRate: 0 };
  const later = rows.slice(-500).map(({ probs }) => probs);
  for (const stream of [
    new RollingConformalClassifier(options).seed(batch.exportScores()),
    new RollingConformalClassifier(options).calibrate(few),
  ]) {
    expect(later.map((probs, id) => stream.predict({ id, probs }).decision)).toEqual(batch.decide(later));
  }
});

it('continues exactly after a restart, and under another limit or none', () => {
  const path = scratchFolder()('state');
  const options = { maxError, by: 'confidence' };
  const run = (classifier, from, to) =>
    rows.slice(from, to).map(({ probs, label }, at) => {
      const set = classifier.predict({ id: from + at, probs, time: 0 });
      if (set.decision == null) classifier.observe({ id: from + at, label, time: 0 });
      return set;
    });
  const whole = new RollingConformalClassifier(options);
  run(whole, 0, 3001);
  whole.save(path);
  const resumed = RollingConformalClassifier.resume(path, options);
  expect(run(resumed, 3001, 8000)).toEqual(run(whole, 3001, 8000));
  expect(resumed.summary()).toEqual(whole.summary());

  const stricter = RollingConformalClassifier.resume(path, { maxError: 0.05 });
  const [{ decisions }] = stricter.summary().models;
  expect(decisions).toMatchObject({ status: 'deciding', decided: 0, total: null });
  expect(decisions.confidence).toBeGreaterThan(whole.summary().models[0].decisions.confidence);
  const without = RollingConformalClassifier.resume(path, {});
  expect(run(without, 3001, 3002)[0]).not.toHaveProperty('decision');
  expect(without.summary().models[0].decisions).toBeNull();
});

it.each(['non-empty', 'exact'])('gives the error of %s sets of one class without maxError', (setRule) => {
  const { sets, summary } = route(few, { setRule }, labelsAll, late(0));
  const single = [...sets.keys()].filter((event) => sets[event].set.length === 1);
  const wrong = single.filter((event) => sets[event].set[0] !== few[event].label);
  const { share, total } = summary.models[0].singleClass;
  expect([share, total.labelled]).toEqual([single.length / few.length, single.length]);
  expect(total.error).toBeCloseTo(wrong.length / single.length, 10);
});

describe('where sure events get labels more often than the rest', () => {
  const some = rows.slice(0, 15_000);
  const labelsSure = (rest) => (_, row, event) =>
    event < 200 || confidenceOf(row) > 0.9 || event % 100 < 100 * rest ? row.label : undefined;

  it('weights the error of single-class sets to match the traffic', () => {
    const { sets, summary } = route(some, {}, labelsSure(0.1));
    const single = [...sets.keys()].filter((event) => sets[event].set.length === 1);
    const truth = mean(single.map((event) => Number(sets[event].set[0] !== some[event].label)));
    const { low, high } = summary.models[0].singleClass.total;
    expect(low).toBeLessThan(truth);
    expect(high).toBeGreaterThan(truth);
  });

  it('withholds that error if the rest get none', () => {
    const [{ singleClass }] = route(some, {}, labelsSure(0)).summary.models;
    expect(singleClass).toMatchObject({ total: null, recent: null, withheld: true });
  });

  it('weights the error of decisions too, or withholds it', () => {
    const { sets, summary } = route(some, { maxError, auditRate: 0 }, labelsSure(0.1));
    const { low, high } = summary.models[0].decisions.total;
    expect(low).toBeLessThan(truthOf(some, sets).error);
    expect(high).toBeGreaterThan(truthOf(some, sets).error);
    const [{ decisions }] = route(some, { maxError, auditRate: 0 }, (set, row, event) =>
      event < 1000 ? row.label : labelsSure(0)(set, row, event),
    ).summary.models;
    expect(decisions).toMatchObject({ total: null, withheld: true });
  });
});

it('counts the error of single-class sets plainly where all of them get labels', () => {
  const { sets, summary } = route(
    few,
    {},
    ({ set }, { label }, event) => (event < 200 || set.length === 1 || event % 10 === 0 ? label : undefined),
    late(0),
  );
  const single = [...sets.keys()].filter((event) => sets[event].set.length === 1);
  const [{ total, singleClass }] = summary.models;
  expect(total.skew).toBeDefined();
  expect(singleClass.total.error).toBeCloseTo(
    mean(single.map((event) => Number(sets[event].set[0] !== few[event].label))),
    10,
  );
});
