import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { saved } from '../formats/support.js';
import { jsonLines, runCli, startCli } from '../support/cli.js';
import { scratchFolder } from '../support/folders.js';

const RECORD = '{"id":1,"probs":[0.7,0.3]}\n';

test('help lists the commands, and for each its flags, secrets and examples', async () => {
  expect((await runCli(['--help'])).stdout).toMatch(/run .*replay .*demo .*tail .*tune .*check /s);
  const { status, stdout } = await runCli(['run', '--help']);
  expect(status).toBe(0);
  expect(stdout).toMatch(/\(default:\s+predictions\)/);
  expect(stdout).toMatch(/--no-randomize.*--no-guard.*COVERSET_SASL_PASSWORD.*Examples:/s);
});

test.each([
  [['replay', '-', '--alpha', '90'], '--alpha: must lie between 0 and 1'],
  [['replay', '-', '--alhpa', '0.1'], 'Did you mean --alpha?'],
  [['replay', 'absent\u001b[2J.jsonl'], 'cannot read absent\\u001b[2J.jsonl'],
  [['replay'], "missing required argument 'file'"],
])('%j gets one message, no stack trace, and status 2', async (args, reason) => {
  const { status, stdout, stderr } = await runCli(args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
  expect(stderr).toContain(reason);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('COVERSET_CONFIG names the file, and stdin may be a gzipped table', async () => {
  const env = { COVERSET_CONFIG: saved('c.yaml', 'alpha: 0.2\nformat: csv\nappId: unused') };
  const { stdout } = await runCli(['replay', '-'], { env, input: gzipSync('id,a,b\nx,0.3,0.7\n') });
  expect(jsonLines(stdout)).toMatchObject([{ id: 'x', set: ['b', 'a'], alpha: 0.2 }]);
});

test('a closed pipe ends it quietly', async () => {
  const input = Array.from({ length: 50_000 }, (_, id) => RECORD.replace('1', `${id}`)).join('');
  const { child, done } = startCli(['replay', '-'], { input });
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await done).toMatchObject({ status: 0, stderr: '' });
});

test.each(['--state', '--report'])('a closed pipe is a failure with %s', async (flag) => {
  const path = scratchFolder()('out');
  const { child, done } = startCli(['replay', '-', flag, path]);
  child.stdout.destroy();
  child.stdin.end(RECORD);
  expect(await done).toMatchObject({ status: 141, stderr: expect.stringContaining(`Not written: ${path}`) });
  expect(existsSync(path)).toBe(false);
});

test.each([
  ['--sasl-password', 'Set COVERSET_SASL_PASSWORD'],
  ['--sasl-pasword', "unknown option '--sasl-pasword'"],
])('the value of %s is not echoed', async (flag, advice) => {
  const { status, stderr } = await runCli(['check', `${flag}=hun'ter2`]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(advice)]);
  expect(stderr).not.toMatch(/hun|ter2/);
});

test('SIGTERM stops it cleanly while stdin is open', async () => {
  const { child, done } = startCli(['replay', '-']);
  child.stdin.write(RECORD);
  await once(child.stdout, 'data');
  child.kill('SIGTERM');
  expect(await done).toMatchObject({ status: 143, stderr: expect.stringContaining('1 sets') });
});

test('a second signal ends a stop that is stuck', async () => {
  const { child, done } = startCli(['replay', '-'], { input: RECORD.repeat(200_000) });
  await once(child.stdout, 'data');
  child.stdout.pause();
  const exit = once(child, 'exit');
  await new Promise((resolve) => setTimeout(resolve, 1000));
  child.kill('SIGINT');
  child.kill('SIGTERM');
  expect([130, 143]).toContain((await exit)[0]);
  child.stdout.resume();
  await done;
});
