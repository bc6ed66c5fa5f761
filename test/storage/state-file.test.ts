import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FORMAT_VERSION } from '../../src/codec/envelope.js';
import { RollingConformalClassifier, StateError } from '../../src/index.js';
import { scratchFolder } from '../support/folders.js';
import { labelOf, makeEvents, predictionOf } from '../support/traffic.js';

const events = makeEvents(600);

/** 200 events labelled, and 100 waiting. */
function saved() {
  const folder = scratchFolder();
  const model = new RollingConformalClassifier();
  for (const [i, event] of events.slice(0, 300).entries())
    model.predict(i < 200 ? event : predictionOf(event));
  model.save(folder('state'));
  return { model, folder, path: folder('state') };
}

test('a resumed classifier goes on as if it had never stopped', () => {
  const { model, folder, path } = saved();
  const goOn = (classifier) => {
    for (const event of events.slice(200, 300)) classifier.observe(labelOf(event));
    const sets = events.slice(300).map((event) => classifier.predict(event));
    const { predictions, labelled, coverage, counters } = classifier.summary();
    return { sets, predictions, labelled, coverage, counters };
  };
  expect(goOn(RollingConformalClassifier.resume(path))).toEqual({ ...goOn(model), labelled: 600 });
  expect(readdirSync(folder())).toEqual(['state']);
});

test('under changed score settings, what was labelled and what was waiting are scored again', () => {
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warning.mockRestore());
  const resumed = RollingConformalClassifier.resume(saved().path, { score: 'lac', alpha: 0.5, guard: false });
  expect(warning).not.toHaveBeenCalled();
  const scores = [...events.slice(0, 200), events[250]].map(({ probs, label }) => 1 - probs[label]);
  resumed.observe(labelOf(events[250]));
  expect(resumed.predict(events[400])).toMatchObject({
    calibrationCount: 201,
    threshold: scores.sort((a, b) => a - b)[100],
  });
});

test('a file that is cut or changed anywhere is refused, and left as it is', () => {
  const { path } = saved();
  const whole = readFileSync(path);
  const place = fc.oneof(fc.nat(20), fc.nat(whole.length - 1));
  const property = fc.property(place, fc.nat(255), (at, flip) => {
    const damaged =
      flip % 4 === 0 ? whole.subarray(0, at) : Buffer.from(whole).fill(whole[at] ^ flip, at, at + 1);
    writeFileSync(path, damaged);
    expect(() => RollingConformalClassifier.resume(path)).toThrow(StateError);
    expect(readFileSync(path).equals(damaged)).toBe(true);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('a newer file, a foreign one and a missing one each say so', () => {
  const { path, folder } = saved();
  writeFileSync(path, readFileSync(path).fill(FORMAT_VERSION + 1, 5, 6));
  expect(() => RollingConformalClassifier.resume(path)).toThrow('a newer Coverset wrote it');
  expect(() => RollingConformalClassifier.resume(folder('x', '{"id": "a", "label": 1}'))).toThrow(
    'not a Coverset state',
  );
  expect(() => RollingConformalClassifier.resume(folder('missing'))).toThrow('ENOENT');
});

test('a path that cannot be read or written is a StateError that names it', () => {
  const { model, folder } = saved();
  for (const path of [folder('no/such'), folder()]) {
    for (const attempt of [() => model.save(path), () => RollingConformalClassifier.resume(path)]) {
      expect(attempt).toThrow(StateError);
      expect(attempt).toThrow(`${path}: `);
    }
  }
});
