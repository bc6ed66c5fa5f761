import seedrandom from 'seedrandom';
import { describe, expect, test } from 'vitest';
import { FitTest, FitWatch } from '../../../src/calibrate/alerts/fit-watch.js';
import { RollingConformalClassifier } from '../../../src/index.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { Tasks } from '../../../src/tasks/index.js';
import { scratchFolder } from '../../support/folders.js';
import { lacksStreams, readStream } from '../../support/streams.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const task = new Tasks(resolveSettings({})).of('default');
const fitOf = (record) => task.fitOf(task.readPrediction(record, 'default'), task.readLabel(record.label));
const SEEDS = Array.from({ length: 20 }, (_, seed) => seed);

function shuffled(items, seed) {
  const random = seedrandom(`fit-${seed}`);
  return items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
}

/** The labels at which the watch's verdict changes. */
function changesIn(fits) {
  const watch = new FitWatch();
  return fits.flatMap((fit, at) => {
    const before = watch.state.isUnrelated;
    watch.observe(fit);
    return watch.state.isUnrelated === before ? [] : at + 1;
  });
}

function isUnrelated(fits) {
  const whole = new FitTest();
  for (const fit of fits) whole.add(fit);
  return whole.isUnrelated;
}

const withOtherLabels = (fits, seed) =>
  shuffled(fits, seed).map((other, at) => [...fits[at].slice(0, 2), ...other.slice(2)]);

describe.skipIf(lacksStreams)('real streams', () => {
  test.each(['pathmnist', 'cifar100', 'clinc150', 'mmlu', 'imdb'])(
    '%s passes, and is caught once its labels are shuffled',
    (name) => {
      const fits = readStream(name).slice(0, 5000).map(fitOf);
      for (const seed of SEEDS) {
        expect([changesIn(shuffled(fits, seed)), isUnrelated(shuffled(fits, seed).slice(0, 1000))]).toEqual([
          [],
          false,
        ]);
        const wrong = withOtherLabels(fits, seed).slice(0, 1000);
        expect([changesIn(wrong).length, isUnrelated(wrong)]).toEqual([1, true]);
      }
    },
  );
});

/** `chanceOf` gives the true chance of the second class, where the model says `said`. */
function binary(seed, count, say, chanceOf = (said) => said) {
  const random = seedrandom(`binary-${seed}`);
  return Array.from({ length: count }, () => {
    const said = say(random());
    return fitOf({ probs: [1 - said, said], label: Number(random() < chanceOf(said)) });
  });
}

test.each([
  ['a rare class', (draw) => 0.02 * draw ** 8, undefined],
  ['a rare class that is given far too much', (draw) => draw ** 4, (said) => said / 50],
  ['next to nothing to say', (draw) => 0.48 + 0.04 * draw, undefined],
  ['one constant', () => 0.9, () => 0.5],
  ['far too much confidence', (draw) => (draw < 0.5 ? 0.01 : 0.99), (said) => (said < 0.5 ? 0.37 : 0.63)],
])('a model with %s is not at fault', (_, say, chanceOf) => {
  for (const seed of SEEDS.slice(0, 5)) {
    const fits = binary(seed, 10_000, say, chanceOf);
    expect([changesIn(fits), isUnrelated(fits)]).toEqual([[], false]);
  }
});

test('it notices a break long after the start, and then the repair', () => {
  const fits = binary(0, 20_000, (draw) => draw);
  const broken = [
    ...fits.slice(0, 10_100),
    ...withOtherLabels(fits, 0).slice(10_100, 16_000),
    ...fits.slice(16_000),
  ];
  const [began, ended, ...more] = changesIn(broken);
  expect([began > 10_100, began <= 11_100, ended > 16_000, ended <= 17_000, more]).toEqual([
    true,
    true,
    true,
    true,
    [],
  ]);
});

test.each([1e-6, 1, 1e6])('numbers in a unit of %d are judged alike', (unit) => {
  const random = seedrandom('numbers');
  const fits = Array.from({ length: 1000 }, () => 50 + random()).map((x) => [
    x * unit,
    0,
    (x + random()) * unit,
    0,
  ]);
  const constant = fits.map(([, , label]) => [0.1 * unit, 0, label, 0]);
  expect([fits, withOtherLabels(fits, 0), constant].map(isUnrelated)).toEqual([false, true, false]);
});

test('named probabilities fit alike in any order', () => {
  const [first, second] = [
    { a: 0.75, b: 0.25 },
    { b: 0.25, a: 0.75 },
  ].map((probs) => fitOf({ probs, label: 'b' }));
  expect(first).toEqual(second);
});

test('a live model is alerted on across a restart, is not on target, and recovers once the labels are corrected', () => {
  const events = makeEvents(1000);
  const send = (model, from, to) => {
    for (let at = from; at < to; at++)
      model.predict({ ...predictionOf(events[at]), label: labelOf(events[(at + 1) % 1000]).label });
  };
  const alertsOf = (model) => model.summary().alerts.filter(({ kind }) => kind === 'labels-unrelated');
  const [first, path] = [new RollingConformalClassifier(), scratchFolder()('state')];
  send(first, 0, 350);
  first.save(path);
  const model = RollingConformalClassifier.resume(path);
  send(model, 350, 700);
  expect(alertsOf(model)).toMatchObject([
    { message: expect.stringMatching(/no better than chance.*wrong id/) },
  ]);
  expect(model.summary().models[0].verdict).toBe('watch');
  for (const event of events.slice(0, 700)) model.observe(labelOf(event));
  expect(alertsOf(model)).toMatchObject([{ endedAtLabel: expect.any(Number) }]);
});
