import fc from 'fast-check';
import { expect, test } from 'vitest';
import { summarize } from '../../../src/calibrate/summarize.js';
import { hashId } from '../../../src/conformal/draw.js';
import { EmbeddedPipeline } from '../../../src/embedded/embedded-pipeline.js';
import { HashIndex } from '../../../src/join/store/hash-index.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { scratchFolder } from '../../support/folders.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

test('the index equals a list of pairs, through growth, clusters and removal', () => {
  const hash = fc.oneof(
    fc.integer({ min: 1, max: 30 }),
    fc.integer({ min: 1, max: 30 }).map((n) => -n),
    fc.integer().map((n) => n || 1),
  );
  const property = fc.property(
    fc.array(fc.tuple(hash, fc.nat(3), fc.nat(3)), { maxLength: 3000, size: 'max' }),
    (steps) => {
      const index = new HashIndex();
      const expected = new Map();
      for (const [key, page, action] of steps) {
        const pages = expected.get(key) ?? [];
        expected.set(key, pages);
        if (action > 0) {
          index.add(key, 7, page);
          pages.push(page);
        } else {
          expect(index.remove(key, 7, page)).toBe(pages.includes(page));
          if (pages.includes(page)) pages.splice(pages.indexOf(page), 1);
        }
      }
      const detailsOf = (key) => {
        const details = [];
        for (let slot = index.find(key); slot >= 0; slot = index.find(key, slot))
          details.push(index.detailAt(slot));
        return details.sort();
      };
      expect([...expected.keys()].map(detailsOf)).toEqual(
        [...expected.values()].map((pages) => pages.sort()),
      );
    },
  );
  fc.assert(property, { seed: 5, numRuns: 30 });
});

function idsThatShareAHash() {
  const seen = new Map();
  let n = 0;
  for (; !seen.has(hashId(`k${n}`)); n++) seen.set(hashId(`k${n}`), `k${n}`);
  return [seen.get(hashId(`k${n}`)), `k${n}`];
}

test.each([0, 1])('a resume tells which of two ids with one hash and one page was labelled: %i', (which) => {
  const ids = idsThatShareAHash();
  const lives = [
    ids.map((id) => ({ id, probs: [0.9, 0.1] })),
    [{ id: ids[which], label: 0 }],
    ids.map((id) => ({ id, label: 0 })),
  ];
  const path = scratchFolder()('state');
  let pipeline: EmbeddedPipeline;
  for (const [life, records] of lives.entries()) {
    pipeline = new EmbeddedPipeline(resolveSettings({}));
    if (life > 0) pipeline.resume(path);
    for (const record of records) pipeline.process(record);
    pipeline.save(path);
  }
  expect(summarize(pipeline.calibrator)).toMatchObject({
    labelled: 2,
    counters: { repeatedLabels: 1, waitingPredictions: 0, waitingLabels: 0 },
  });
});

test.each([3, 300, 20_000])(
  'rows of %i named classes come back from disk with their own names',
  async (width) => {
    const pipeline = new EmbeddedPipeline(resolveSettings({}), { memoryBytes: 400_000 });
    const events = makeEvents(Math.ceil(6000 / width) + 12, { classes: 2 }).map(({ id }, at) => {
      const classes = Array.from({ length: width }, (_, column) => `é long class name ${at % 3}/${column}`);
      return { id, classes, probs: classes.map(() => 1 / width), label: classes[at % width] };
    });
    for (const record of [...events.map(predictionOf), ...events.map(labelOf).reverse()])
      pipeline.process(record);
    pipeline.finish();
    expect(summarize(pipeline.calibrator)).toMatchObject({
      labelled: events.length,
      counters: { unlistedLabels: 0 },
    });
    await pipeline.close();
  },
);

test.each([0, 5000])(
  'ids that share a hash stay apart on disk, with %i bytes of memory',
  async (memoryBytes) => {
    const [first, second] = idsThatShareAHash();
    const pipeline = new EmbeddedPipeline(resolveSettings({}), { memoryBytes });
    const filler = (prefix) => makeEvents(20, { classes: 2, prefix });
    const records = [
      { id: first, probs: [0.9, 0.1] },
      { id: second, probs: [0.2, 0.8] },
      ...filler('a'),
      { id: second, label: 1 },
      ...filler('b'),
      { id: second, label: 1 },
      { id: first, label: 0 },
    ];
    for (const record of records) pipeline.process(record);
    pipeline.finish();
    expect(summarize(pipeline.calibrator)).toMatchObject({
      labelled: 42,
      counters: { conflicts: 0, repeatedLabels: 1, waitingPredictions: 0 },
    });
    await pipeline.close();
  },
);

test('rows that went to disk score bit for bit as those that stayed in memory', async () => {
  const shapes = [
    (probs) => probs,
    (probs) => Float32Array.from(probs),
    (probs) => ({ a: probs[0], b: probs[1] }),
  ];
  const events = makeEvents(6000).map((event, i) => ({
    ...event,
    probs: shapes[i % 3](event.probs),
    group: `g${i % 4}`,
  }));
  const settings = resolveSettings({ classes: ['a', 'b', 'c', 'd', 'e'], window: 6000 });
  const states = [];
  for (const memoryBytes of [Infinity, 100_000]) {
    const pipeline = new EmbeddedPipeline(settings, { memoryBytes });
    for (const record of [...events.map(predictionOf), ...events.map(labelOf).reverse()])
      pipeline.process(record);
    states.push(pipeline.calibrator.calibrationOf('default').pooled.window.save());
    await pipeline.close();
  }
  expect(states[0].scores).toHaveLength(6000);
  expect(states[1]).toEqual(states[0]);
});

test.each([Infinity, 20_000])(
  'one far-ahead timestamp holds up no expiry and keeps its own wait, with %d bytes of memory',
  async (memoryBytes) => {
    const startMs = Date.UTC(2020, 0, 1);
    const probs = [0.9, 0.1];
    const pipeline = new EmbeddedPipeline(resolveSettings({ labelHorizon: '100s' }), { memoryBytes });
    for (let second = 0; second < 2000; second++) {
      pipeline.process({ id: second, probs, time: startMs + second * 1000 });
      if (second === 5) pipeline.process({ id: 'odd', probs, time: Date.UTC(2024, 0, 1) });
    }
    pipeline.process({ id: 'odd', label: 0 });
    pipeline.finish();
    const { labelled, counters } = summarize(pipeline.calibrator);
    expect(labelled).toBe(1);
    expect(counters.waitingPredictions + counters.expiredPredictions).toBe(2000);
    expect(counters.waitingPredictions).toBeGreaterThanOrEqual(100);
    expect(counters.waitingPredictions).toBeLessThan(230);
    await pipeline.close();
  },
);
