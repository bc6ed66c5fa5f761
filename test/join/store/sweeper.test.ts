import { expect, test } from 'vitest';
import { summarize } from '../../../src/calibrate/summarize.js';
import { EmbeddedPipeline } from '../../../src/embedded/embedded-pipeline.js';
import { resolveSettings } from '../../../src/records/settings.js';

const START_MS = Date.UTC(2020, 0, 1);
const HORIZON = 1000;
const WIDTH = 200;
const ROW_BYTES = 8 * WIDTH;
const probs = Array(WIDTH).fill(1 / WIDTH);

/** One prediction a second, and the records that `others` gives for that second. */
function run(seconds, others) {
  const settings = resolveSettings({ labelHorizon: `${HORIZON}s`, score: 'lac', alpha: 0.5 });
  const pipeline = new EmbeddedPipeline(settings, { memoryBytes: 100_000 });
  const { log } = pipeline.join.store;
  const persist = log.persist.bind(log);
  let writtenBytes = 0;
  log.persist = () => {
    for (const { batch } of log.unwritten) writtenBytes += batch.length;
    persist();
  };
  for (let second = 0; second < seconds; second++) {
    const time = START_MS + 1000 * second;
    for (const record of [{ id: second, probs }, ...others(second)]) pipeline.process({ ...record, time });
  }
  pipeline.finish();
  const keptBytes = [...log.closedPages()].reduce((sum, { batch }) => sum + batch.length, 0);
  const summary = summarize(pipeline.calibrator);
  void pipeline.close();
  // A ticket is its row, its set of every class, and a little more.
  const ticketBytes = ROW_BYTES + 2 * WIDTH + 100;
  return {
    ...summary,
    horizonsKept: keptBytes / ticketBytes / HORIZON,
    writes: writtenBytes / ticketBytes / seconds,
  };
}

test('where all labels come late, pages are kept for them, and no row is written again', () => {
  const { labelled, writes, horizonsKept } = run(4000, (second) =>
    second < 500 ? [] : [{ id: second - 500, label: 0 }],
  );
  expect(labelled).toBe(3500);
  expect(writes).toBeLessThan(1.1);
  expect(horizonsKept).toBeGreaterThan(1.4);
  expect(horizonsKept).toBeLessThan(1.75);
});

test('a few late labels keep only their own rows, which can still be corrected', () => {
  const { labelled, counters, horizonsKept } = run(4000, (second) => [
    ...(second % 50 === 0 && second >= 900 ? [{ id: second - 900, label: 0 }] : []),
    ...(second % 50 === 0 && second >= 1800 ? [{ id: second - 1800, label: 1 }] : []),
  ]);
  expect({ labelled, ...counters }).toMatchObject({ labelled: 62, correctedLabels: 44, waitingLabels: 0 });
  expect(horizonsKept).toBeLessThan(1.2);
});

test('ids that are corrected for ever do not keep the pages behind theirs', () => {
  const { labelled, counters, horizonsKept } = run(6000, (second) =>
    second % 500 === 100 ? Array.from({ length: 50 }, (_, id) => ({ id, label: (second - 100) / 500 })) : [],
  );
  expect({ labelled, ...counters }).toMatchObject({ labelled: 50, correctedLabels: 550, waitingLabels: 0 });
  expect(horizonsKept).toBeLessThan(2.3);
});
