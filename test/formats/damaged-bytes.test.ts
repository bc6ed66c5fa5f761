import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConfigError, RecordError } from '../../src/errors.js';
import { createDecoder } from '../../src/formats/decoder.js';
import { LABEL_PRESETS, PREDICTION_PRESETS } from '../../src/formats/mapping/presets.js';
import { SCALES } from '../../src/formats/probabilities.js';
import { RollingConformalClassifier } from '../../src/index.js';
import { localRegistry, SERIALIZED_NAMES, serialized } from './registry/local-registry.js';
import { fixture, message, optionsOf, readSaved } from './support.js';

const SEED = 20270102;
const mlserver = fixture('mlserver');

/** One of `originals` with a few runs of bytes replaced, and perhaps cut short. */
function damaged(originals: Buffer[]) {
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 6 }),
    fc.constantFrom(...'",;\n\r[]{}'.split('').map((c) => Buffer.from(c)), Buffer.alloc(9, 0xff)),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(4), noise), { minLength: 1, maxLength: 3 });
  return fc
    .tuple(fc.constantFrom(...originals), edits, fc.option(fc.nat(), { freq: 2 }))
    .map(([original, changes, cut]) => {
      let bytes = original;
      for (const [position, removed, added] of changes) {
        const at = position % (bytes.length + 1);
        bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
      }
      return cut === null ? bytes : bytes.subarray(0, cut % (bytes.length + 1));
    });
}

/** Whatever a decoder lets through, the pipeline answers or refuses. */
function answersOrRefuses(classifier, decoder, raw, role) {
  try {
    for (const record of decoder.decode(raw, role)) {
      if ('probs' in record) expect(classifier.predict(record).set.length).toBeGreaterThan(0);
      else classifier.observe(record);
    }
  } catch (error) {
    if (!(error instanceof RecordError)) throw error;
  }
}

const roles = fc.constantFrom('predictions', 'labels', 'mixed');

test('damaged registry messages are read or refused', async () => {
  const { registryUrl } = await localRegistry();
  const originals = SERIALIZED_NAMES.map(serialized);
  const decoder = createDecoder(optionsOf({ registryUrl }));
  await decoder.prepare(
    originals.map((value) => ({ value })),
    new AbortController().signal,
  );
  const classifier = new RollingConformalClassifier();
  classifier.refusals$.subscribe();
  fc.assert(
    fc.property(damaged(originals), damaged(originals), roles, (value, key, role) =>
      answersOrRefuses(classifier, decoder, { value, key }, role),
    ),
    { seed: SEED, numRuns: 5000 },
  );
});

test.each([
  [{}, [Buffer.from('{"id":12345678901234567890,"probs":[0.5,0.5],"label":1}')]],
  [{ packed: true }, [Buffer.from(Float32Array.of(0.25, 0.75).buffer)]],
  [{ preset: 'open-inference' }, [Buffer.from(mlserver.batch)]],
  [
    { preset: 'seldon-v2' },
    [mlserver.grpcRaw, mlserver.grpcContents].map((text) => Buffer.from(text, 'base64')),
  ],
])('damaged messages under %j are read or refused', (options, originals) => {
  const decoder = createDecoder(optionsOf(options));
  const classifier = new RollingConformalClassifier();
  classifier.refusals$.subscribe();
  fc.assert(
    fc.property(damaged(originals), roles, (value, role) =>
      answersOrRefuses(classifier, decoder, message(value, 'k'), role),
    ),
    { seed: SEED, numRuns: 1500 },
  );
});

test('JSON of any shape, with the names that presets look for, is read or refused', () => {
  const names = [
    ...new Set(JSON.stringify([PREDICTION_PRESETS, LABEL_PRESETS]).match(/[a-z_]{2,}/gi)),
    '__proto__',
    'toString',
  ];
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 0, 1, -1, 0.5, 1e300, '', 'a', 'FP32'),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom(...names), tie('value'), { maxKeys: 12, size: 'medium' }),
    ),
  }));
  const options = fc.record({
    preset: fc.constantFrom(undefined, ...Object.keys(PREDICTION_PRESETS)),
    labelPreset: fc.constantFrom(undefined, ...Object.keys(LABEL_PRESETS)),
    scale: fc.constantFrom(undefined, ...SCALES),
  });
  const classifier = new RollingConformalClassifier();
  classifier.refusals$.subscribe();
  fc.assert(
    fc.property(options, value, roles, (chosen, json, role) =>
      answersOrRefuses(
        classifier,
        createDecoder(optionsOf({ ...chosen, task: chosen.scale === 'scores' ? 'multi-label' : undefined })),
        message(JSON.stringify(json), 'k'),
        role,
      ),
    ),
    { seed: SEED, numRuns: 2000 },
  );
});

test.each([
  ['a.csv', 'Title\nid,cat,"dog",label\na,0.7,0.3,cat\n"b\nc",0.2,0.8,\nd,1,0,dog\n'],
  ['a.jsonl', '{"id":1,"probs":{"a":0.5},"label":"a"}\n{"id":2,"label":0}\n'],
])('a damaged %s gives records and refusals, or one clear error', async (name, text) => {
  await fc.assert(
    fc.asyncProperty(damaged([Buffer.from(text), Buffer.from(text), gzipSync(text)]), async (bytes) => {
      const result = await readSaved(name, bytes).catch((error) => error);
      if (result instanceof Error) expect(result).toBeInstanceOf(ConfigError);
      else expect(result.lines).toHaveLength(result.records.length);
    }),
    { seed: SEED, numRuns: 600 },
  );
});
