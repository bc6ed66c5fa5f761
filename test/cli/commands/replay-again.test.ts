import { expect, test } from 'vitest';
import { saved } from '../../formats/support.js';
import { jsonLines, runCli, startCli } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

function replayer() {
  const state = scratchFolder()('state');
  return async (...args) => {
    const input = args[0] === '-' ? args.pop() : '';
    const { stdout, stderr } = await runCli(['replay', ...args, '--state', state], { input });
    return [jsonLines(stdout)[0].id, Number(/(\d+) labelled/.exec(stderr)?.[1])];
  };
}

test('the labels of a file without ids count once, under any name, and those of another file count too', async () => {
  const replay = replayer();
  const monday = 'cat,dog,label\n0.9,0.1,cat\n0.2,0.8,dog\n0.7,0.3,dog\n';
  const tuesday = monday.replace('0.7,0.3', '0.6,0.4');
  expect(await replay(saved('day.csv', monday))).toEqual(['row-1', 3]);
  expect(await replay(saved('day.csv', tuesday))).toEqual(['row-1-after-3', 6]);
  expect(await replay(saved('copy.csv', monday))).toEqual(['row-1', 6]);
  expect(await replay(saved('day.csv', tuesday))).toEqual(['row-1-after-3', 6]);
}, 60_000);

test('labels that pair by position can come in a later run, and again', async () => {
  const replay = replayer();
  const predictions = saved('unlabelled.csv', 'cat,dog\n0.9,0.1\n0.2,0.8\n');
  const labels = saved('later.csv', 'label\ncat\ndog\n');
  await replay(predictions);
  expect(await replay(predictions, '--labels', labels)).toEqual(['row-1', 2]);
  expect(await replay(predictions, '--labels', labels)).toEqual(['row-1', 2]);
}, 60_000);

test('a file whose probabilities are read from another column is new', async () => {
  const replay = replayer();
  const file = saved('two-models.csv', 'old,new,label\n0.9,0.8,1\n0.2,0.3,0\n');
  expect(await replay(file, '--probs-column', 'old')).toEqual(['row-1', 2]);
  expect(await replay(file, '--probs-column', 'new')).toEqual(['row-1-after-2', 4]);
  expect(await replay(file, '--probs-column', 'old')).toEqual(['row-1', 4]);
}, 60_000);

test('a file that is piped, or has grown, counts only its new rows', async () => {
  const replay = replayer();
  const rows = (from, to) =>
    Array.from({ length: to - from }, (_, at) => `${(from + at) / 1e4},${1 - (from + at) / 1e4},cat\n`).join(
      '',
    );
  const start = `cat,dog,label\n${rows(0, 300)}`;
  const pipe = (text) => replay('-', '--format', 'csv', text);
  expect(await pipe(start)).toEqual(['row-1', 300]);
  expect(await replay(saved('grown.csv', start + rows(300, 400)))).toEqual(['row-1', 400]);
  expect(await pipe(start)).toEqual(['row-1', 400]);
  expect(await pipe(start + rows(300, 900))).toEqual(['row-1', 900]);
  // Its later rows are others than those that have these ids.
  expect(await pipe(start + rows(1000, 1010))).toEqual([expect.stringMatching(/^row-1-after-/), 1210]);
}, 60_000);

test('a live pipe that differs from every known file is answered before it ends', async () => {
  const state = scratchFolder()('state');
  const linesOf = (p, count) => `{"probs": [${p}, ${1 - p}], "label": 0}\n`.repeat(count);
  await runCli(['replay', '-', '--state', state], { input: linesOf(0.25, 1000) });
  const { child, output, done } = startCli(['replay', '-', '--state', state]);
  child.stdin.write(linesOf(0.75, 3));
  await expect.poll(() => output.stdout, { timeout: 30_000 }).toContain('row-3-after-1000');
  child.kill('SIGINT');
  expect((await done).status).toBe(130);
}, 60_000);
