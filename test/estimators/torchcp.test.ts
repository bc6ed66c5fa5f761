import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import {
  APSConformalClassifier,
  precomputed,
  RAPSConformalClassifier,
  SplitConformalClassifier,
} from '../../src/estimators/index.js';

const { tables } = JSON.parse(readFileSync(new URL('fixtures/torchcp.json', import.meta.url), 'utf8'));

function classifierFor({ score, ...options }) {
  if (score === 'aps') return new APSConformalClassifier(precomputed, options);
  if (score === 'raps') return new RAPSConformalClassifier(precomputed, options);
  return new SplitConformalClassifier(precomputed, { score, ...options });
}

describe.each(tables)(
  "TorchCP's answers at alpha $alpha",
  ({ alpha, calibration, labels, test, answers }) => {
    it.each(answers)('are ours for $options', ({ options, scores, threshold, sets }) => {
      const model = classifierFor({ ...options, alpha, randomized: false, setRule: 'exact' });
      model.calibrate(calibration, labels);
      // TorchCP holds the penalty of RAPS in float32.
      const digits = options.score === 'raps' ? 6 : 9;
      expect(model.scores).toEqual(scores.map((score) => expect.closeTo(score, digits)));
      expect(model.quantile).toBeCloseTo(threshold, digits);
      expect(model.predictSet(test).map((set) => set.map(Number).join(''))).toEqual(sets);
    });
  },
);
