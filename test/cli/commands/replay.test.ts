import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { RollingConformalClassifier } from '../../../src/index.js';
import { jsonLines, runCli, startCli } from '../../support/cli.js';
import { scratchFolder, toJsonLines } from '../../support/folders.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const events = makeEvents(1500);

function expectedSets(delay) {
  const model = new RollingConformalClassifier();
  return events.map((event, i) => {
    const set = model.predict(predictionOf(event));
    if (i >= delay) model.observe(labelOf(events[i - delay]));
    return set;
  });
}

async function setsOf(args, options) {
  const { status, stdout, stderr } = await runCli(['replay', ...args], options);
  expect(status, stderr).toBe(0);
  return jsonLines(stdout);
}

test('a gzipped file and stdin give the sets of the library, and the report agrees with them', async () => {
  const folder = scratchFolder();
  const input = toJsonLines(events);
  const sets = await setsOf([folder('in.jsonl.gz', gzipSync(input)), '--report', folder('report.json')]);
  expect(sets).toEqual(expectedSets(0));
  expect(await setsOf(['-'], { input })).toEqual(sets);
  expect(JSON.parse(readFileSync(folder('report.json'), 'utf8'))).toMatchObject({
    predictions: 1500,
    labelled: 1500,
    refused: 0,
    coverage: expect.closeTo(coverageOf(sets, events), 10),
    meanSetSize: expect.closeTo(sets.reduce((sum, { set }) => sum + set.length, 0) / 1500, 10),
    alerts: [],
  });
});

test('--label-delay delays labels on their predictions, on their own lines and in a second file', async () => {
  const folder = scratchFolder();
  const apart = events.flatMap((event) => [predictionOf(event), labelOf(event)]);
  const inputs = [
    [folder('both.jsonl', toJsonLines(events))],
    [folder('apart.jsonl', toJsonLines(apart))],
    [
      folder('p.jsonl', toJsonLines(events.map(predictionOf))),
      '--labels',
      folder('l.jsonl', toJsonLines(events.map(labelOf).reverse())),
    ],
  ];
  for (const input of inputs) {
    expect(await setsOf([...input, '--label-delay', '100', '--report', folder('r.json')])).toEqual(
      expectedSets(100),
    );
    expect(JSON.parse(readFileSync(folder('r.json'), 'utf8')).labelled).toBe(1500);
  }
});

test('labels in a second file are read as people spell them', async () => {
  const folder = scratchFolder();
  const predictions = folder('p.csv', 'id,cat,dog\na,0.9,0.1\nb,0.2,0.8\n');
  await setsOf([
    predictions,
    '--labels',
    folder('l.csv', 'id,label\na,Cat \nb,DOG\n'),
    '--report',
    folder('r.json'),
  ]);
  expect(JSON.parse(readFileSync(folder('r.json'), 'utf8'))).toMatchObject({ labelled: 2, coverage: 1 });
});

test('names each refused line, answers the rest, and exits with 1', async () => {
  const [a, b] = events.map((event) => JSON.stringify(predictionOf(event)));
  const input = [a, '{"id": ', '', '{"id": "x", "probs": [3, -1]}', '{"id": "e0", "label": "cat"}', b].join(
    '\n',
  );
  const { status, stdout, stderr } = await runCli(['replay', '-'], { input });
  expect(status).toBe(1);
  expect(jsonLines(stdout).map(({ id }) => id)).toEqual(['e0', 'e1']);
  expect(stderr).toMatch(/line 2: .*JSON.*\n.*line 4: .*logits.*\n.*line 5: .*--classes.*\n.*3 refused/);
});

test('--state resumes where it stopped, and --calibration counts once across runs', async () => {
  const folder = scratchFolder();
  const calibration = [
    '--calibration',
    folder('held.jsonl', toJsonLines(makeEvents(100, { prefix: 'held' }))),
  ];
  const records = events.flatMap((event, i) => [
    predictionOf(event),
    ...(i < 50 ? [] : [labelOf(events[i - 50])]),
  ]);
  const whole = await setsOf(['-', ...calibration], { input: toJsonLines(records) });
  const resumed = [];
  for (const part of [records.slice(0, 1001), records.slice(1001)]) {
    resumed.push(
      ...(await setsOf(['-', ...calibration, '--state', folder('state')], { input: toJsonLines(part) })),
    );
  }
  expect(whole[0]).toMatchObject({ status: 'calibrated', calibrationCount: 100 });
  expect(resumed).toEqual(whole);
});

test('SIGTERM on an open pipe saves the state', async () => {
  const state = scratchFolder()('state');
  const { child, output, done } = startCli(['replay', '-', '--state', state]);
  child.stdin.write(toJsonLines(events.slice(0, 20)));
  await expect.poll(() => jsonLines(output.stdout).length, { timeout: 30_000 }).toBe(20);
  child.kill('SIGTERM');
  expect((await done).stderr).toContain('Stopped early');
  expect(RollingConformalClassifier.resume(state).summary().labelled).toBe(20);
});

test('refuses, with status 2, to touch a corrupt state or to overwrite its input', async () => {
  const folder = scratchFolder();
  const input = folder('in.json', toJsonLines(events.slice(0, 2)));
  const state = folder('state', 'not a state file');
  for (const [flag, path, cause] of [
    ['--state', state, 'not a Coverset state file'],
    ['--report', input, 'would overwrite'],
    ['--report', folder('no/such.json'), 'folder is missing'],
  ]) {
    expect(await runCli(['replay', input, flag, path])).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
  }
  expect(readFileSync(state, 'utf8')).toBe('not a state file');
});

test('a short file whose ids never meet raises an alert', async () => {
  const records = events
    .slice(0, 300)
    .flatMap((event) => [predictionOf(event), { id: `other-${event.id}`, label: 0 }]);
  const { stderr } = await runCli(['replay', '-'], { input: toJsonLines(records) });
  expect(stderr).toMatch(/Alert \(labels-unmatched\).*\n.*300 labels with no prediction/);
});

test('a bad group among the first rows costs only its own row', async () => {
  const rows = events
    .slice(0, 3)
    .map((event, at) => (at === 1 ? { ...event, group: 'g'.repeat(1025) } : event));
  const { status, stdout, stderr } = await runCli(['replay', '-'], { input: toJsonLines(rows) });
  expect([status, jsonLines(stdout).map(({ id }) => id)]).toEqual([1, ['e0', 'e2']]);
  expect(stderr).toContain('line 2: group has 1025 characters');
});
