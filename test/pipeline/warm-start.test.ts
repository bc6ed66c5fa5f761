import { expect, onTestFinished, test, vi } from 'vitest';
import { RollingConformalClassifier } from '../../src/index.js';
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
