import { expect, test } from 'vitest';
import { readCalibrationFile } from '../../../src/formats/inputs/calibration-file.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { optionsOf, saved } from '../support.js';

const read = (name, content, options = {}) =>
  readCalibrationFile(saved(name, content), optionsOf({ scale: 'logits', ...options }), resolveSettings({}), {
    onRefused: () => {},
    warn: () => {},
  });

test.each([
  ['a.jsonl', '{"probs":[0.7,0.3],"label":0}', {}],
  ['a.jsonl', '{"probs":{"a":0.7,"b":0.3},"label":"a"}', { preset: 'open-inference' }],
  ['a.jsonl', '{"p":[0.7,0.3],"label":0}', { probsFrom: 'value.p' }],
  ['a.csv', '0,1,label\n0.7,0.3,0\n', {}],
])('probabilities in %s are not taken for logits: %s', async (name, content, options) => {
  await expect(read(name, content, options)).rejects.toThrow('already holds probabilities');
});

test('logits may sum to 1 by chance', async () => {
  const rows = '{"probs":[2,-1],"label":0}\n{"probs":[0.7,0.3],"label":0}';
  expect((await read('a.jsonl', rows)).scores).toHaveLength(2);
});
