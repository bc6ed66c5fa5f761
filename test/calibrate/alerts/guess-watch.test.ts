import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { scratchFolder } from '../../support/folders.js';
import { lacksStreams, readStream } from '../../support/streams.js';

const random = seedrandom('guesses');
let nextId = 0;

/** Two classes at a mean confidence of 0.8. `missChance` is of a label that is not the model's guess. */
function send(model, count, missChance: (confidence: number) => number | undefined) {
  for (let sent = 0; sent < count; sent++) {
    const [confidence, guess] = [0.6 + 0.4 * random(), Number(random() < 0.5)];
    const probs = guess ? [1 - confidence, confidence] : [confidence, 1 - confidence];
    const chance = missChance(confidence);
    const label = chance === undefined ? undefined : random() < chance ? 1 - guess : guess;
    model.predict({ id: nextId++, probs, label });
  }
}

const honest = (confidence) => 1 - confidence;
const alertsOf = (model) => model.summary().alerts.filter(({ kind }) => kind === 'labels-are-guesses');

test('labels that are always the guess raise an alert across a restart, and true ones end it', () => {
  const first = new RollingConformalClassifier();
  send(first, 250, () => 0);
  expect(alertsOf(first)).toEqual([]);
  const path = scratchFolder()('state');
  first.save(path);
  const model = RollingConformalClassifier.resume(path);
  send(model, 250, () => 0);
  expect(alertsOf(model)).toMatchObject([{ message: expect.stringContaining('own guess') }]);
  expect(model.summary().models[0].verdict).not.toBe('on-target');
  send(model, 100, honest);
  expect(alertsOf(model)).toMatchObject([{ endedAtLabel: expect.any(Number) }]);
});

test('labels that turn into guesses raise it too', () => {
  const model = new RollingConformalClassifier();
  send(model, 5000, honest);
  expect(alertsOf(model)).toEqual([]);
  send(model, 600, () => 0);
  expect(alertsOf(model)).toHaveLength(1);
});

test.each([
  [
    'only confident events get labels, and those are all right',
    (confidence) => (confidence > 0.9 ? 0 : undefined),
  ],
  [
    'only fairly confident events get labels',
    (confidence) => (confidence > 0.8 ? 1 - confidence : undefined),
  ],
  ['the model is far better than it says', () => 0.02],
])('it is silent where %s', (_, missChance) => {
  const model = new RollingConformalClassifier();
  send(model, 20_000, missChance);
  expect(alertsOf(model)).toEqual([]);
});

test('it is silent on bursts that are sorted with the right guesses first', () => {
  const model = new RollingConformalClassifier();
  for (let burst = 0; burst < 3; burst++) {
    const labels = Array.from({ length: 3000 }, () => {
      const [id, guess] = [nextId++, Number(random() < 0.5)];
      model.predict({ id, probs: guess ? [0.3, 0.7] : [0.7, 0.3] });
      const isMiss = random() < 0.3;
      return { id, label: isMiss ? 1 - guess : guess, isMiss };
    });
    for (const label of labels.sort((a, b) => Number(a.isMiss) - Number(b.isMiss))) model.observe(label);
  }
  expect(alertsOf(model)).toEqual([]);
});

test.skipIf(lacksStreams).each(['occupancy', 'clinc150'])('it is silent on %s', (name) => {
  const model = new RollingConformalClassifier();
  for (const record of readStream(name)) model.predict({ ...record, id: nextId++ });
  expect(alertsOf(model)).toEqual([]);
});

test.each(['exact', 'non-empty', 'crossing'])(
  'under %s, a weak model is told from its guesses',
  (setRule) => {
    const run = (labelOf) => {
      const model = new RollingConformalClassifier({ setRule });
      for (let sent = 0; sent < 6000; sent++) {
        const first = Math.floor(4 * random());
        const shares = sent % 5 === 0 ? [0.3, 0.3, 0.21, 0.19] : [0.3, 0.26, 0.23, 0.21];
        const probs = shares.map((_, column) => shares[(column - first + 4) % 4]);
        model.predict({ id: nextId++, probs, label: (first + labelOf(shares)) % 4 });
      }
      return alertsOf(model);
    };
    const drawn = (shares) => {
      const draw = random();
      return [shares[0], shares[0] + shares[1], 1 - shares[3], 1].findIndex((upTo) => draw < upTo);
    };
    expect(run(drawn)).toEqual([]);
    // Where two classes tie for the top, the model's own guess may be the second.
    expect(run((shares) => Number(shares[0] === shares[1]))).toHaveLength(1);
  },
);
