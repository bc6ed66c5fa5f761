import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { readInputs } from '../../../src/formats/inputs/read-inputs.js';
import { RollingConformalClassifier } from '../../../src/index.js';
import { jsonLines, runCli } from '../../support/cli.js';
import { toJsonLines } from '../../support/folders.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';
import { optionsOf, saved } from '../support.js';

const START_MS = Date.UTC(2024, 0, 1);
const HOUR_MS = 3_600_000;

/** The ids in the order in which they would reach the pipeline, with labels in capitals. */
async function orderOf(predictions, labels) {
  const warnings = [];
  const path = saved(
    'p.jsonl',
    toJsonLines(predictions.map(([id, time]) => ({ id, time: time && START_MS + time, probs: [0.5, 0.5] }))),
  );
  const options = {
    ...optionsOf(),
    labels: saved(
      'l.csv',
      `id,label,retract,time\n${labels.join('\n').replace(/(?<=,)\d+$/gm, (time) => `${START_MS + Number(time)}`)}\n`,
    ),
  };
  const records = [];
  for await (const batch of readInputs(path, options, { warn: (text) => warnings.push(text) }))
    records.push(...batch.records);
  const order = records.map(({ id, probs, retract }) =>
    probs ? id : `${retract ? '-' : ''}${id.toUpperCase()}`,
  );
  return { order: order.join(' '), warnings };
}

test('each label and retraction comes at its time, and one without a time waits for its prediction', async () => {
  const predictions = [
    ['a', 10],
    ['b', 20],
    ['c', 30],
    ['d', 40],
  ];
  const labels = ['c,0,,99', 'a,,true,35', 'b,1,false,25', 'a,0,,21', 'd,0,,'];
  expect(await orderOf(predictions, labels)).toEqual({ order: 'D a b A B c -A d C', warnings: [] });
});

test('a prediction that is out of order sees no label from its future', async () => {
  const predictions = [
    ['a', 10],
    ['b', 9000],
    ['c', 30],
    ['d', 20],
    ['e', 40],
  ];
  expect(await orderOf(predictions, ['a,0,,15', 'c,0,,31', 'd,0,,25'])).toEqual({
    order: 'a A b c d D C e',
    warnings: [expect.stringContaining('3 predictions are out of order')],
  });
});

test('labels with times beside predictions without any count at once, with a warning', async () => {
  expect(await orderOf([['a'], ['b']], ['b,0,,2', 'a,0,,1'])).toEqual({
    order: 'A B a b',
    warnings: [expect.stringContaining('--label-delay')],
  });
});

test('a backtest gives the sets of the live stream, whatever the order of the labels, and expires the late', async () => {
  const random = seedrandom('backtest');
  const events = makeEvents(1200).map((event, hour) => ({
    event,
    hour,
    delay: hour % 10 === 0 ? 200.5 : 72.5,
  }));
  const predictions = events.map(({ event, hour }) => ({
    ...predictionOf(event),
    time: START_MS + hour * HOUR_MS,
  }));
  const labels = events.map(({ event, hour, delay }) => ({
    ...labelOf(event),
    time: START_MS + (hour + delay) * HOUR_MS,
  }));
  const live = new RollingConformalClassifier();
  const expected = [...predictions, ...labels]
    .sort((a, b) => a.time - b.time)
    .flatMap((record) => ('probs' in record ? [live.predict(record)] : (live.observe(record) ?? [])));

  const shuffled = labels
    .map((label) => [random(), label])
    .sort(([a], [b]) => a - b)
    .map(([, label]) => label);
  const args = [
    saved('live.jsonl', `${toJsonLines(predictions)}null\n`),
    '--labels',
    saved('late.jsonl', toJsonLines(shuffled)),
  ];
  const { status, stdout, stderr } = await runCli(['replay', ...args]);
  expect([status, jsonLines(stdout)]).toEqual([0, expected]);
  expect(stderr).toContain('1200 sets, 1080 labelled');
});
