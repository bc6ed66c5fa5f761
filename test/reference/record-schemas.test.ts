import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { briefSummary } from '../../src/calibrate/summarize.js';
import { setToJson } from '../../src/formats/write-sets.js';
import { RollingConformalClassifier } from '../../src/index.js';
import { checker } from './checker.js';

const [checkSet, checkAlert, checkSummary] = ['prediction-set', 'alert', 'summary'].map(checker);

test.each([
  {},
  { by: 'class', classes: ['a', 'b', 'c'], alpha: [0.1, 0.2], explain: true },
  { task: 'multi-label', alpha: [0.1, 0.2] },
  { by: 'group', auditRate: 0.5, explain: true },
])('sets, alerts and summaries under %j fit their schemas', (options) => {
  const classifier = new RollingConformalClassifier({ window: 300, ...options });
  const alerts = [];
  classifier.alerts$.subscribe((alert) => alerts.push(alert));
  expect(checkSummary(JSON.stringify(classifier.summary()))).toEqual([]);

  const random = seedrandom('schemas');
  for (let id = 0; id < 4000; id++) {
    const top = 0.6 + 0.3 * random();
    const isBroken = id >= 1000 && id < 1500;
    const label = isBroken ? 7 : random() < top ? 0 : 1;
    const set = classifier.predict({
      id,
      probs: [top, 0.99 - top, 0.01],
      label: options.task ? [label, 2].slice(0, id % 3) : label,
      group: id % 2,
      passed: id % 3 ? undefined : { n: id },
    });
    if (id % 7 === 0) expect(checkSet(setToJson(set))).toEqual([]);
  }

  expect(alerts.some((alert) => alert.endedAtLabel)).toBe(true);
  for (const alert of alerts) expect(checkAlert(JSON.stringify(alert))).toEqual([]);
  expect(checkSummary(JSON.stringify(classifier.summary()))).toEqual([]);
  expect(checkSummary(JSON.stringify(briefSummary(classifier.pipeline.calibrator)))).toEqual([]);
});

test('what is not a set does not pass for one', () => {
  expect(checkSet('{"id":"a","set":["x"]}')).not.toEqual([]);
});
