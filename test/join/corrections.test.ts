import { describe, expect, test } from 'vitest';
import { EmbeddedPipeline } from '../../src/embedded/embedded-pipeline.js';
import { RecordError, RollingConformalClassifier } from '../../src/index.js';
import { resolveSettings } from '../../src/records/settings.js';
import { ClassPrediction } from '../../src/tasks/classification/class-prediction.js';
import { scratchFolder } from '../support/folders.js';
import { randomFor } from '../support/rows.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../support/traffic.js';

const START_MS = Date.UTC(2020, 0, 1);
const DAY_MS = 86_400_000;
const prediction = (model = 'm') => ({ id: 'a', model, probs: [0.5, 0.375, 0.125], time: START_MS });
const label = (name, second) => ({ id: 'a', label: name, time: second && START_MS + second * 1000 });
const NOW_MS = Date.now();
const ahead = (name, seconds) => ({ id: 'a', label: name, time: NOW_MS + seconds * 1000 });
const retraction = (second) => ({ id: 'a', retract: true, time: second && START_MS + second * 1000 });

function feed(model, records) {
  return records.flatMap((record) =>
    record.probs ? [model.predict(record)] : (model.observe(record) ?? []),
  );
}

function run(records, options = {}) {
  const model = new RollingConformalClassifier({ score: 'lac', alpha: 0.5, guard: false, ...options });
  feed(model, records);
  return model;
}

const classesCounted = (model) =>
  model
    .summary()
    .models.map(({ byClass }) => byClass.map(({ name, total }) => `${total.labelled} of ${name}`).join());

const orders = (items) =>
  items.length < 2
    ? [items]
    : items.flatMap((item, at) => orders(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));

describe('the latest label of an id counts', () => {
  test('by its time, for each model, in every order of arrival', () => {
    for (const records of orders([
      prediction('m'),
      prediction('n'),
      label(0, 1),
      retraction(2),
      label(1, 3),
    ])) {
      const model = run(records);
      expect(classesCounted(model)).toEqual(['1 of 1', '1 of 1']);
      expect(model.summary()).toMatchObject({
        labelled: 2,
        counters: { waitingLabels: 0, waitingPredictions: 0 },
        models: [{ threshold: 0.625 }, { threshold: 0.625 }],
      });
    }
  });

  test('unless a later retraction withdraws it, in every order of arrival', () => {
    for (const records of orders([prediction(), label(0, 1), label(1, 2), retraction(3)])) {
      expect(run(records).summary()).toMatchObject({
        labelled: 0,
        coverage: null,
        counters: { retractedLabels: 1, waitingLabels: 0, waitingPredictions: 1 },
        models: [{ calibrationCount: 0, total: null, recent: null, byClass: [], history: [] }],
      });
    }
  });

  test.each([
    ['at one time', [label(0, 1), label(1, 1)]],
    ['with no times', [label(0), label(1)]],
    ['with no time on the second', [label(0, 5), label(1)]],
    ['with no time on the first', [label(0), label(1, 5)]],
    ['when a clock runs ahead, and the first is sent again', [ahead(0, 30), ahead(1, 30.2), ahead(0, 30)]],
    ['with no time, after one from a clock that runs ahead', [ahead(0, 30), label(1)]],
    ['after one from next year', [ahead(0, 365 * 86_400), ahead(1, 3600)]],
    ['when a repeat is later than a correction', [label(1, 1), label(1, 3), label(0, 2)]],
  ])('%s', (_, labels) => {
    expect(classesCounted(run([prediction(), ...labels]))).toEqual(['1 of 1']);
  });

  test('for a horizon after the label, though the prediction is older', () => {
    const onDay = (name, day) => ({ id: 'a', label: name, time: START_MS + day * DAY_MS });
    const model = run([prediction(), onDay(0, 6), onDay(1, 12), onDay(2, 20)]);
    expect(classesCounted(model)).toEqual(['1 of 1']);
    expect(model.summary().counters).toMatchObject({ correctedLabels: 1, waitingLabels: 1 });
  });
});

test('another spelling of the same class is a repeat, and a correction keeps the sample rate', () => {
  const records = [prediction(), { ...label('y'), sampleRate: 0.25 }, label(1), label('z')];
  expect(run(records, { classes: ['x', 'y', 'z'] }).summary()).toMatchObject({
    counters: { repeatedLabels: 1, correctedLabels: 1 },
    models: [{ total: { labelled: 1, weight: 4 } }],
  });
});

test('a correction that cannot be read leaves the earlier label standing', () => {
  const model = run([prediction(), label(1)]);
  expect(() => model.observe(label('cat'))).toThrow(RecordError);
  expect(() => model.observe({ ...label(0), retract: 'yes' })).toThrow('retract must be true or false');
  expect(classesCounted(model)).toEqual(['1 of 1']);
});

test('correcting a misspelt label takes it off the unlisted ones', () => {
  const model = run([prediction(), label('typo'), label('y')], { classes: ['x', 'y', 'z'] });
  expect(model.summary()).toMatchObject({
    counters: { unlistedLabels: 0, withdrawnUnlistedLabels: 1 },
    models: [{ unlistedLabels: 0, threshold: 0.625 }],
  });
});

describe('among many events', () => {
  const events = makeEvents(4000).map((event, at) => ({ ...event, group: `g${at % 3}` }));
  const isRetracted = (at) => at % 11 === 0;
  const kept = events.filter((_, at) => !isRetracted(at));
  const firstLabel = (event, at) => ({
    id: event.id,
    label: at % 4 === 0 ? (event.label + 1) % 5 : event.label,
  });
  const finalLabel = (event, at) => (isRetracted(at) ? { id: event.id, retract: true } : labelOf(event));

  function stream(delay) {
    const finals = events.map(finalLabel);
    const records = events.flatMap((event, at) => [
      predictionOf(event),
      firstLabel(event, at),
      finals[at - delay],
    ]);
    return [...records, ...finals.slice(events.length - delay)].filter(Boolean);
  }

  test.each([0, 50, 3000])('the figures equal a count against the final labels, %i events later', (delay) => {
    const path = scratchFolder()('state');
    const options = { alpha: [0.1, 0.3] };
    const records = stream(delay);
    const first = new RollingConformalClassifier(options);
    const sets = feed(first, records.slice(0, 7000));
    first.save(path);
    const resumed = RollingConformalClassifier.resume(path, options);
    sets.push(...feed(resumed, records.slice(7000)));
    expect(feed(first, records.slice(7000))).toEqual(
      sets.slice(-(sets.length - records.slice(0, 7000).filter(({ probs }) => probs).length)),
    );

    const { labelled, coverage, counters, models } = resumed.summary();
    const [{ byClass, byGroup, history, recent, more }] = models;
    expect(labelled).toBe(kept.length);
    expect(coverage).toBeCloseTo(coverageOf(sets, kept), 12);
    expect(counters).toMatchObject({
      retractedLabels: events.length - kept.length,
      correctedLabels: events.filter((_, at) => at % 4 === 0 && !isRetracted(at)).length,
    });
    const secondSets = sets.map(({ id, more }) => ({ id, set: more[0].set }));
    expect(more[0].coverage).toBeCloseTo(coverageOf(secondSets, kept), 12);
    for (const { name, total } of [...byClass, ...byGroup]) {
      const own = kept.filter(({ label, group }) => String(label) === name || group === name);
      expect([total.labelled, total.coverage]).toEqual([
        own.length,
        expect.closeTo(coverageOf(sets, own), 12),
      ]);
    }
    expect(recent.coverage).toBeCloseTo(coverageOf(sets, kept.slice(-recent.labelled)), 12);
    const covered = history.reduce((sum, point) => sum + point.coverage * point.labelled, 0);
    expect(covered / kept.length).toBeCloseTo(coverage, 12);
  });

  test.each([undefined, 'class', 'group'])('the windows hold the final scores, by %s', (by) => {
    const thresholdsAfter = (records) => {
      const { threshold, thresholds, calibrationCount } = run(records, {
        by,
        window: 5000,
        alpha: 0.1,
      }).predict({
        ...predictionOf(events[0]),
        id: 'probe',
      });
      return { threshold, thresholds, calibrationCount };
    };
    expect(thresholdsAfter(stream(50))).toEqual(thresholdsAfter(kept));
  });

  test.each([Infinity, 20_000])(
    'the join gives the final pairs newest first, with %d bytes of memory',
    async (memoryBytes) => {
      const pipeline = new EmbeddedPipeline(resolveSettings({}), { memoryBytes });
      for (const record of stream(0)) pipeline.process(record);
      const pairs = Array.from(
        pipeline.join.joiner.pairsNewestFirst(),
        ([{ id, body }, { truth }]) => `${[id, ClassPrediction.from(body).row, truth]}`,
      );
      expect(pairs.reverse()).toEqual(kept.map(({ id, probs, label }) => `${[id, probs, label]}`));
      await pipeline.close();
    },
  );
});

test('correcting a score that has left the window changes no other, even an equal one', () => {
  const others = ['b', 'c', 'd'].map((id) => ({ ...prediction(), id, label: 0 }));
  const model = run([prediction(), label(0), ...others, label(2)], { window: 3, alpha: 0.25 });
  expect(model.summary().models[0]).toMatchObject({ threshold: 0.5, calibrationCount: 3 });
});

test.each([
  ['soon after', 50],
  ['in bulk', Infinity],
])('corrections that come %s raise no alert', (_, delay) => {
  const events = makeEvents(12_000, { classes: 20, sharpness: 12 });
  const random = randomFor(1);
  const model = new RollingConformalClassifier();
  const isWrong = events.map(() => random() < 0.12);
  for (const [at, event] of events.entries()) {
    model.predict({ ...event, label: isWrong[at] ? Math.floor(random() * 20) : event.label });
    if (isWrong[at - delay]) model.observe(labelOf(events[at - delay]));
  }
  for (const event of events) model.observe(labelOf(event));
  expect(model.summary().counters.correctedLabels).toBeGreaterThan(1000);
  expect(model.summary().alerts).toEqual([]);
});
