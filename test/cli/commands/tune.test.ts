import { readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { tune } from '../../../src/estimators/index.js';
import { calibratedRows } from '../../estimators/synthetic.js';
import { runCli } from '../../support/cli.js';
import { scratchFolder, toJsonLines } from '../../support/folders.js';
import { generate, randomFor } from '../../support/rows.js';
import { longTailed } from '../../support/simulator/rare-classes.js';

const { probs, y } = calibratedRows('tune command', 300, 4);
const expected = tune(probs, y);
const records = probs.map((row, id) => ({ id, probs: row, label: y[id] }));

async function tuneFile(name, text, ...flags) {
  const file = scratchFolder();
  const [path, reportPath] = [file(name, text), file('report.json')];
  const result = await runCli(['tune', path, '--report', reportPath, ...flags]);
  return { ...result, path, report: JSON.parse(readFileSync(reportPath, 'utf8')) };
}

it("prints the library's result as a table and a configuration that replay takes", async () => {
  const { status, stdout, report, path } = await tuneFile(
    'no-ids.jsonl',
    toJsonLines(records.map(({ id, ...row }) => row)),
  );
  expect(status).toBe(0);
  expect(report).toMatchObject(JSON.parse(JSON.stringify(expected)));
  expect(stdout).toMatch(new RegExp(`tuned .* ${expected.comparison[0].averageSetSize.toFixed(2)} `));
  expect(parse(stdout)).toMatchObject({ score: 'raps', ...expected.best });
  writeFileSync(`${path}.yaml`, stdout);
  expect(
    await runCli(['replay', '-', '--config', `${path}.yaml`], { input: toJsonLines(records) }),
  ).toMatchObject({ status: 0 });
});

it('points to pooling where classes have a long tail', async () => {
  const rows = longTailed(generate(2000, 30, randomFor('tail')), 600, randomFor('tune'));
  const { stdout } = await tuneFile('tail.jsonl', toJsonLines(rows));
  expect(stdout).toMatch(/^# 2\d classes have under 20 labels.*"rareClasses: pool"/);
  expect(parse(stdout).score).toBe('raps');
});

it('joins labels by id in any order, and counts what it leaves out', async () => {
  const labels = records.map(({ id, label }) => ({ id: `${id}`, label })).reverse();
  const predictions = records.map(({ label, ...prediction }) => prediction);
  const extras = [
    predictions[0],
    { id: 1, label: y[1] },
    { id: 'unlabelled', probs: probs[0] },
    { id: 'twice', probs: probs[0], label: 0 },
    { id: 'twice', probs: probs[1] },
    { id: 'logits', probs: [3, -1, 0, 2] },
  ];
  const text = toJsonLines([
    ...labels.slice(0, 150),
    ...predictions,
    ...labels.slice(150).map((label) => (label.id === '1' ? { id: 1, label: (y[1] + 1) % 4 } : label)),
    ...extras,
  ]);
  const { status, stderr, report } = await tuneFile('apart.jsonl', text);
  expect(report).toMatchObject({
    ...JSON.parse(JSON.stringify(expected)),
    unlabelled: 1,
    conflicts: 1,
    refused: 1,
  });
  expect(stderr).toMatch(/line 606: .*logits/);
  expect(status).toBe(1);
});

it('takes labels from a second file', async () => {
  const labels = scratchFolder()(
    'labels.jsonl',
    toJsonLines(records.map(({ id, label }) => ({ id, label })).reverse()),
  );
  const predictions = toJsonLines(records.map(({ label, ...prediction }) => prediction));
  const { report } = await tuneFile('predictions.jsonl', predictions, '--labels', labels);
  expect(report).toMatchObject(JSON.parse(JSON.stringify(expected)));
});

it('reads a table with named classes', async () => {
  const rows = records.map(({ id, probs: row, label }) => [id, ...row, 'wxyz'[label]].join());
  const { report } = await tuneFile('table.csv', ['id,w,x,y,z,label', ...rows].join('\r\n'));
  expect(report.comparison).toEqual(JSON.parse(JSON.stringify(expected.comparison)));
});

it('counts a label cut from a top-k list as a miss', async () => {
  const cut = records.map(({ id }) => ({
    id,
    probs: { [`a${id % 7}`]: 0.8 },
    label: id % 2 ? `a${id % 7}` : 'b',
  }));
  const { report, stderr } = await tuneFile('top-k.jsonl', toJsonLines(cut));
  expect(stderr).toMatch(/such as "b", count as misses: 150/);
  expect(Math.abs(report.comparison[0].coverage - 0.5)).toBeLessThan(0.12);
});

it('tunes one model at a time', async () => {
  const input = toJsonLines(
    records.flatMap((record) => [record, { ...record, model: 'v2', probs: probs[0] }]),
  );
  expect(await runCli(['tune', '-'], { input })).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--model.*"v2"/),
  });
  const { report, stdout } = await tuneFile('models.jsonl', input, '--model', 'default');
  expect(report.best).toEqual(expected.best);
  expect(parse(stdout)).toEqual({ models: { default: expect.objectContaining(expected.best) } });
});

it("reads labels by the chosen model's own classes", async () => {
  const classes = ['a', 'b', 'c', 'd'];
  const input = toJsonLines(
    records.map((record) => ({ ...record, model: 'v2', label: classes[record.label] })),
  );
  const config = scratchFolder()(
    'models.yaml',
    `classes: [d, c, b, a]\nmodels: { v2: { classes: [${classes}] } }`,
  );
  const { status, report } = await tuneFile('own.jsonl', input, '--model', 'v2', '--config', config);
  expect(status).toBe(0);
  expect(report.comparison).toEqual(JSON.parse(JSON.stringify(expected.comparison)));
});

it.each([
  ['is chosen', ['--model', 'v2'], 0.2],
  ['is the only one', [], 0.2],
  ['has several alphas', [], [0.2, 0.05]],
])("tunes at a model's own alpha and set rule, where it %s", async (_, flags, alpha) => {
  const input = toJsonLines(records.map((record) => ({ ...record, model: 'v2' })));
  const own = { alpha, setRule: 'exact', randomized: false };
  const config = scratchFolder()('models.yaml', JSON.stringify({ alpha: 0.1, models: { v2: own } }));
  const { report, stdout } = await tuneFile('own.jsonl', input, '--config', config, ...flags);
  const atOwn = tune(probs, y, { ...own, alpha: 0.2 });
  expect(report).toMatchObject(JSON.parse(JSON.stringify(atOwn)));
  expect(parse(stdout)).toEqual({ models: { v2: { ...own, score: 'raps', ...atOwn.best } } });
});
