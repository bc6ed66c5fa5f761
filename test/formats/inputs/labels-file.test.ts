import { expect, test } from 'vitest';
import { jsonLines, runCli } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { saved } from '../support.js';

const ROWS = 'cat,dog\n0.9,0.1\n0.2,0.8\n0.7,0.3\n';

test.concurrent.each([
  ['replay', ROWS, 'label\ncat\n""\ncat\n', '3 rows of predictions and 2 of labels'],
  ['check', ROWS, 'label\ncat\n\ncat\n', '3 rows of predictions and 2 of labels'],
  ['replay', 'cat,dog\n0.9,0.1\n,\n0.2,0.8\n0.7,0.3\n', 'label\ncat\ndog\n\ncat\n', 'different places'],
  ['replay', 'id,cat,dog\na,0.9,0.1\n', 'label\ncat\n', 'those have ids'],
])('%s refuses to pair %j with %j', async (command, predictions, labels, cause) => {
  const name = `${command}-${cause}`;
  const args = [saved(`${name}-p.csv`, predictions), '--labels', saved(`${name}-l.csv`, labels)];
  const { status, stdout, stderr } = await runCli([command, ...args]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stdout).not.toContain('"set"');
});

test('predictions from a pipe are counted at their end', async () => {
  const args = ['replay', '-', '--format', 'csv', '--labels', saved('short.csv', 'label\ncat\n')];
  expect(await runCli(args, { input: ROWS })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('3 rows'),
  });
});

test('rows pair by position on a resumed state too, whatever an earlier run refused', async () => {
  const state = scratchFolder()('state');
  const labels = saved('days.csv', 'label\nNA\ndog\ncat\n');
  const day = (rows) => runCli(['replay', saved('day.csv', rows), '--labels', labels, '--state', state]);
  await day(ROWS.replace('0.9', 'x'));
  const { stdout, stderr } = await day(ROWS);
  expect(jsonLines(stdout).map(({ id }) => id)).toEqual([1, 2, 3].map((row) => `row-${row}-after-2`));
  expect(stderr).toContain('5 sets, 4 labelled');
  expect(stderr).not.toContain('different probabilities');
});

test('the closing lines point to an unread column, and repeat the commonest refusal', async () => {
  const input = `cat,dog,target\n${'0.9,0.1,cat\n'.repeat(20)}${'x,0.1,cat\n'.repeat(10)}`;
  const { stderr } = await runCli(['replay', '-', '--format', 'csv'], { input });
  expect(stderr).toMatch(/"target".*--label-column.*\n.*\(10 of 10\): the column "cat" holds "x"/);
});
