import { expect, onTestFinished, test, vi } from 'vitest';
import { Calibrator } from '../../src/calibrate/calibrator.js';
import { WarmStart } from '../../src/calibrate/warm-start.js';
import { sealData, unsealData } from '../../src/codec/plain-data.js';
import { RollingConformalClassifier } from '../../src/index.js';
import { resolveSettings } from '../../src/records/settings.js';
import { makeEvents, predictionOf } from '../support/traffic.js';

const heldOut = makeEvents(300, { prefix: 'held' });
const live = makeEvents(200).map(predictionOf);

test('held-out rows calibrate the first set, and count toward no figure', () => {
  const model = new RollingConformalClassifier().calibrate(heldOut.map(({ id, ...row }) => row));
  expect(model.predict(live[0])).toMatchObject({ status: 'calibrated', calibrationCount: 300 });
  expect(model.summary()).toMatchObject({ predictions: 1, labelled: 0, coverage: null });
});

test('one bad row is named, and none counts', () => {
  const model = new RollingConformalClassifier();
  expect(() => model.calibrate([heldOut[0], live[0]])).toThrow('calibration row 2');
  expect(model.predict(live[0]).calibrationCount).toBe(0);
});

test('a warm start that no live model matches is reported once', () => {
  const warning = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warning.mockRestore());
  const model = new RollingConformalClassifier().calibrate(heldOut);
  for (const record of [...live, ...live]) model.predict({ ...record, model: 'triage' });
  expect(warning.mock.calls).toEqual([
    [expect.stringMatching(/model "default".*"triage"/), 'CoversetWarning'],
  ]);
});

test('scores made under other settings are refused', () => {
  const settings = { score: 'aps', lambda: 0.01, kReg: 1, temperature: 1, randomized: true };
  expect(() => new RollingConformalClassifier().seed({ settings, scores: [0.5] })).toThrow(
    'these scores are aps',
  );
});

const narrow = makeEvents(300, { classes: 3, prefix: 'narrow' });

test('predictions of another width than the warm start are refused, with the cause', () => {
  const model = new RollingConformalClassifier().calibrate(narrow);
  expect(() => model.predict(live[0])).toThrow(
    '5 values, but the calibration rows of model "default" have 3',
  );
  expect(model.predict({ ...live[0], model: 'other' }).status).toBe('warming');
});

test('a warm start of another width than the predictions so far is refused', () => {
  const model = new RollingConformalClassifier();
  for (const { id, probs } of live.slice(2, 12)) model.predict({ id, probs });
  expect(() => model.calibrate(narrow)).toThrow('rows have 3 values, but model "default" has 5');
  expect(model.predict(live[1]).calibrationCount).toBe(0);
});

test('calibration rows of one model must agree in width', () => {
  const calibrate = (row) => () => new RollingConformalClassifier().calibrate([heldOut[0], row]);
  expect(calibrate(narrow[0])).toThrow('calibration row 2: probs has 3 values, but earlier');
  expect(calibrate({ ...narrow[0], model: 'other' })).not.toThrow();
});

test('the width travels with the scores, and a replica takes none of another width', () => {
  const settings = resolveSettings({});
  const replica = new Calibrator(settings);
  for (const rows of [narrow, heldOut]) {
    const warmStart = new WarmStart(settings);
    for (const row of rows) warmStart.add(row);
    const sent = sealData('state', { scoreKey: '', digest: '', scores: warmStart.scores });
    replica.addHeldOut(unsealData('state', sent).scores);
  }
  const { width, pooled } = replica.calibrationOf('default');
  expect([width, pooled.window.size]).toEqual([3, 300]);
});

test('seed refuses a bare list, and scores that are not numbers', () => {
  const settings = { score: 'lac', lambda: 0.01, kReg: 1, temperature: 1, randomized: true };
  const model = new RollingConformalClassifier({ score: 'lac' });
  expect(() => model.seed([0.5])).toThrow('as exportScores() returns, not a list');
  expect(() => model.seed({ settings, scores: [0.5, Number.NaN] })).toThrow('score 2 must be a number');
  expect(model.seed({ settings, scores: [0.5, Infinity] }).predict(live[0]).calibrationCount).toBe(2);
});
