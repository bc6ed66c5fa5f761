import { expect, it } from 'vitest';
import { strongModel } from '../../support/labelling.js';
import { labelsUndecided, route, truthOf } from '../../support/routing.js';
import { confidenceOf, randomFor } from '../../support/rows.js';
import { late } from '../../support/simulate.js';

const rows = strongModel(8000, randomFor('changes'));
const kindsOf = ({ summary }) => summary.alerts.map(({ kind }) => kind);
const where = (isLabelled) => (set, row, event) => (isLabelled(event, set, row) ? row.label : undefined);
const mislabelled = (stream, from, end) =>
  stream.map((row, event) =>
    event >= from && event < end && event % 3 === 0 ? { ...row, label: (row.label + 1) % 10 } : row,
  );

it.each([0, 30])('labels that turn to the larger sets, %i late, are no drift', (delay) => {
  const consumer = where((event, { set }) => event < 4000 || set.length > 1);
  const run = route(rows, { score: 'lac', alpha: 0.05 }, consumer, late(delay));
  expect(kindsOf(run)).toContain('label-bias');
  expect(kindsOf(run)).not.toContain('drift');
  expect(run.summary.models[0].advice).toContain('those with a single answer');
});

it('a drift shows under labels that have always been skewed', () => {
  const consumer = where((event, _, row) => confidenceOf(row) < 0.6 || event % 5 === 0);
  expect(kindsOf(route(mislabelled(rows, 4000, 8000), {}, consumer))).toContain('drift');
});

it('the first decisions, whose audits have yet to come, are no bias', () => {
  const run = route(rows.slice(0, 2000), { maxError: 0.15 }, labelsUndecided, late(20));
  expect(run.summary.models[0].decisions.auditsOnly).toBe(true);
  expect(kindsOf(run)).toEqual([]);
});

it('audits speak for decisions that are a tiny share of the events', () => {
  const sure = (row) => confidenceOf(row) > 0.95;
  const stream = rows.map((row, event) =>
    sure(row) && event % 25 === 0
      ? row
      : { probs: row.probs.map((each) => 0.09 + each / 10), label: event % 10 },
  );
  const { sets, summary } = route(
    [...stream, ...stream],
    { maxError: 0.15, auditRate: 0.1 },
    labelsUndecided,
  );
  const [{ decisions }] = summary.models;
  expect(decisions.share).toBeLessThan(0.02);
  expect(decisions.auditsOnly).toBe(true);
  expect(decisions.total.high).toBeGreaterThan(truthOf([...stream, ...stream], sets).error);
});

it('a bad stretch with few labels counts in full, long after it', () => {
  const stream = mislabelled(Array(10).fill(rows).flat(), 20_000, 26_000);
  const random = randomFor('few');
  const consumer = where((event) => random() < (event >= 20_000 && event < 26_000 ? 0.05 : 0.5));
  const { sets, summary } = route(stream, { guard: false }, consumer);
  const [{ total, withheld }] = summary.models;
  expect(total.low).toBeLessThan(truthOf(stream, sets).coverage);
  expect(total.high).toBeGreaterThan(truthOf(stream, sets).coverage);
  expect(withheld).toBeNull();
});

it('the pauses of a regular sample are no gaps', () => {
  const sample = where((event) => event < 1000 || event % 200 < 20);
  const [model] = route(rows, {}, sample).summary.models;
  expect(model).toMatchObject({ unverifiedShare: 0, advice: null, verdict: 'on-target' });
});

it('says that it rests on audits, however many late decisions have labels', () => {
  const schedule = (event) => [event - 20, event - 600].filter((id) => id >= 0);
  const seen = new Set();
  const consumer = (set, row, event) => {
    const isSecondLook = seen.has(event);
    seen.add(event);
    return isSecondLook === (set.decision !== null) ? row.label : undefined;
  };
  const [model] = route(rows, { maxError: 0.15 }, consumer, schedule).summary.models;
  expect(model.assumption?.includes('audits') ?? false).toBe(model.decisions.auditsOnly);
  expect(model.decisions.auditsOnly).toBe(true);
});
