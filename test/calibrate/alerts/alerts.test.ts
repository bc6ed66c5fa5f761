import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { generate, randomFor } from '../../support/rows.js';
import { coverageOf, late, runCoverset, skewedRates } from '../../support/simulate.js';

const steadyRows = generate(30_000, 5, randomFor(1));
const START_MS = Date.UTC(2024, 0, 1);
const HOUR_MS = 3_600_000;

/** Feeds events `from` up to `to`, each as the records that `recordsOf` gives. */
function feeder(options = {}) {
  const classifier = new RollingConformalClassifier(options);
  const feed = (from, to, recordsOf) => {
    for (let id = from; id < to; id++) {
      for (const record of recordsOf({ id, ...steadyRows[id] })) classifier.pipeline.process(record);
    }
    return standing();
  };
  const standing = () =>
    classifier
      .summary()
      .alerts.map(({ kind, endedAtLabel }) => (endedAtLabel === undefined ? kind : `${kind} ended`));
  return { classifier, feed, standing };
}
const both = (row) => [row];
const unlabelled = ({ label: _, ...prediction }) => [prediction];
const labelOnly = ({ probs: _, ...label }) => [label];

describe('drift and coverage', () => {
  const shifted = generate(12_000, 10, randomFor(2), (event) => (event >= 4000 ? 0.25 : 0));

  it('raise drift while the guard keeps the promise, and end it once the window is new', () => {
    const run = runCoverset(shifted, late(20), {});
    expect(coverageOf(run, 4000)).toBeGreaterThan(0.89);
    expect(run.summary.alerts).toMatchObject([{ id: 1, kind: 'drift', model: 'default' }]);
    const [{ atLabel, endedAtLabel }] = run.summary.alerts;
    expect(atLabel - 4000).toBeGreaterThan(0);
    expect(atLabel - 4000).toBeLessThan(400);
    expect(endedAtLabel).toBe(atLabel + 2000);
  });

  it('raise coverage when emitted sets miss, and end it when they recover', () => {
    const { alerts } = runCoverset(shifted, late(1000), { guard: false }).summary;
    const alert = alerts.find(({ kind }) => kind === 'coverage');
    expect(alert.atLabel).toBeGreaterThan(4000);
    expect(alert.endedAtLabel).toBeGreaterThan(5000);
  });

  it('compare live scores with a warm start', () => {
    const classifier = new RollingConformalClassifier().calibrate(shifted.slice(0, 2000));
    for (let id = 4000; id < 4400; id++) classifier.predict({ id, ...shifted[id] });
    expect(classifier.summary().alerts.map(({ kind }) => kind)).toContain('drift');
  });

  it('name the model that drifted, and publish the start and the end', () => {
    const classifier = new RollingConformalClassifier();
    const changes = [];
    classifier.alerts$.subscribe((alert) => changes.push(alert));
    for (const [id, row] of shifted.entries()) {
      classifier.predict({ id: `old ${id}`, model: 'old', ...row });
      classifier.predict({ id: `new ${id}`, model: 'new', ...steadyRows[id] });
    }
    expect(changes.map(({ kind, model, endedAtMs }) => [kind, model, endedAtMs > 0])).toEqual([
      ['drift', 'old', false],
      ['drift', 'old', true],
    ]);
    expect(changes[0].message).toMatch(/"old".*retrain/);
  });

  it('test the last burst of a stream at its end', () => {
    const { classifier, standing } = feeder();
    for (const [id, { probs }] of shifted.entries()) classifier.predict({ id, probs });
    for (let id = 0; id < 5000; id++) classifier.observe({ id, label: shifted[id].label });
    classifier.pipeline.calibrator.finish();
    expect(standing()).toEqual(['drift']);
  });
});

describe('label-bias', () => {
  const rateOf = skewedRates(steadyRows);
  const skewedUntil = (end, weighted) => {
    const random = randomFor(3);
    const schedule = (event) => (event >= end || random() < rateOf(steadyRows[event]) ? [event] : []);
    const rates = new Map(steadyRows.map((row, event) => [row, event < end ? rateOf(row) : 1]));
    return runCoverset(
      steadyRows,
      schedule,
      { setRule: 'exact' },
      weighted ? (row) => rates.get(row) : undefined,
    );
  };

  it('begins when unsure cases get the labels, and ends when all do', () => {
    const alert = skewedUntil(10_000, false).summary.alerts.find(({ kind }) => kind === 'label-bias');
    expect(alert.atLabel).toBeLessThan(300);
    expect(alert.endedAtLabel).toBeGreaterThan(2000);
  });

  it('stays quiet, as do the others, when labels carry their rates and the policy changes', () => {
    const run = skewedUntil(20_000, true);
    expect(run.summary.alerts).toEqual([]);
    expect(coverageOf(run)).toBeGreaterThan(0.89);
    expect(Math.abs(run.summary.coverage - coverageOf(run, 0))).toBeLessThan(0.015);
  });
});

describe('labels-stalled', () => {
  it('begins when labels stop, and ends when they return', () => {
    const { feed } = feeder();
    feed(0, 3000, both);
    expect(feed(3000, 6000, unlabelled)).toEqual(['labels-stalled']);
    expect(feed(6000, 6200, both)).toEqual(['labels-stalled ended']);
  });

  it('takes no silence from predictions that come again', () => {
    const { feed } = feeder();
    feed(0, 3000, both);
    expect(feed(0, 3000, both)).toEqual([]);
    expect(feed(3000, 6000, unlabelled)).toEqual(['labels-stalled']);
  });

  it('learns the gap between nightly exports', () => {
    const { feed } = feeder();
    const day = (number, labelled) => {
      const at = (records) => (row) => records({ ...row, time: START_MS + (row.id * 24 * HOUR_MS) / 1000 });
      const standing = feed(1000 * number, 1000 * (number + 1), at(unlabelled));
      return labelled ? feed(1000 * number, 1000 * (number + 1), at(labelOnly)) : standing;
    };
    for (const [number, labelled] of [true, true, false, false, false].entries())
      expect(day(number, labelled)).toEqual([]);
    day(5, false);
    expect(day(6, false)).toEqual(['labels-stalled']);
  });

  it('waits one horizon for the first label', () => {
    const { feed } = feeder({ labelHorizon: '100h' });
    const hourly = (row) => unlabelled({ ...row, time: START_MS + row.id * HOUR_MS });
    expect(feed(0, 99, hourly)).toEqual([]);
    expect(feed(99, 105, hourly)).toEqual(['labels-stalled']);
  });
});

describe('labels-unmatched', () => {
  const misspelt = (share) => (row) => [
    ...unlabelled(row),
    ...labelOnly(row.id % 10 < 10 * share ? { ...row, id: `#${row.id}` } : row),
  ];

  it.each([1, 0.2])(
    'begins when a share of %d have ids written another way, and ends when they are right',
    (share) => {
      const { feed } = feeder();
      expect(feed(0, 1500, misspelt(share))).toEqual(['labels-unmatched']);
      expect(feed(1500, 4000, both)).toEqual(['labels-unmatched ended']);
    },
  );

  it('stays quiet while labels only run ahead of their predictions', () => {
    const { feed } = feeder();
    feed(0, 1000, both);
    feed(1000, 11_000, labelOnly);
    const ahead = (row) => [
      ...labelOnly({ id: row.id + 10_000, ...steadyRows[row.id + 10_000] }),
      ...unlabelled(row),
    ];
    expect(feed(1000, 15_000, ahead)).toEqual([]);
  });

  it('begins when labels expire', () => {
    const { feed } = feeder({ labelHorizon: '1h' });
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const hourly = (row) => {
      vi.setSystemTime(START_MS + row.id * HOUR_MS);
      return labelOnly({ ...row, time: Date.now() });
    };
    expect(feed(0, 100, hourly)).toEqual(['labels-unmatched']);
  });

  it('begins at the end of a short stream whose labels all still wait', () => {
    const { classifier, feed, standing } = feeder();
    feed(0, 100, misspelt(1));
    classifier.pipeline.calibrator.finish();
    expect(standing()).toEqual(['labels-unmatched']);
  });
});

it('raises id-conflict for one id with two rows, until that has stopped for long', () => {
  const { feed } = feeder();
  expect(feed(0, 300, (row) => [{ ...row, id: row.id === 100 ? 99 : row.id }])).toEqual(['id-conflict']);
  expect(feed(300, 11_000, both)).toEqual(['id-conflict ended']);
});

it.each([undefined, 'group'])('raises unreachable while too many labels are unlisted, by %s', (by) => {
  const { feed } = feeder({ by, window: 200 });
  const grouped = (row) => [{ ...row, group: row.id % 20 === 0 ? 'rare' : 'usual' }];
  const isUnlisted = (id) => id % (by ? 20 : 4) === 0;
  expect(feed(0, 600, (row) => grouped(isUnlisted(row.id) ? { ...row, label: 99 } : row))).toContain(
    'unreachable',
  );
  expect(feed(600, 6000, grouped)).toContain('unreachable ended');
});

it('ends the alerts of a model that is forgotten', () => {
  const { feed } = feeder({ forgetModelsAfter: '10h' });
  const hourly = (row) => ({ ...row, time: START_MS + row.id * HOUR_MS });
  expect(feed(0, 5, (row) => [{ ...hourly(row), id: 0, model: 'old' }])).toEqual(['id-conflict']);
  expect(feed(5, 30, (row) => [hourly(row)])).toEqual(['id-conflict ended']);
});
