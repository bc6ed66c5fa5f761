import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/folders.js';
import { blocksOf, brokenLinks, pagesOf, proseOf } from '../support/manual.js';
import { readersFolder } from '../support/readers-folder.js';

const pages = pagesOf('.');

/** Inside the package, `coverset` names the package itself, as built. */
const run = async (file) => (await promisify(execFile)(process.execPath, ['--import', 'tsx', file])).stdout;

/** Pages whose commands need a broker or a cluster, with the test that follows each. */
const FOLLOWED_ELSEWHERE = {
  'docs/tutorial.md': 'test/docs/tutorial.broker.test.ts',
  'docs/http.md': 'test/kafka/requests.broker.test.ts',
  'docs/retraining.md': 'test/kafka/service/recipes.broker.test.ts',
  'docs/kubernetes.md': 'test/long/kubernetes.ts',
};

const blocks = pages.flatMap(blocksOf);
const blocksOfKind = (wanted) => blocks.filter(({ kind }) => kind === wanted);

test('every program and command is of a kind that a test runs', () => {
  // `sh clone` installs or tests the package itself, and `ts kafka` is for kafka-programs.broker.test.ts.
  const kinds = ['ts run', 'ts kafka', 'sh', 'sh clone', 'yaml', 'json', 'csv', 'text'];
  expect(blocks.filter(({ page, kind }) => !kinds.includes(kind) && page !== 'docs/tutorial.md')).toEqual([]);
  expect(pages.filter((page) => /\n\n {4}\S/.test(proseOf(page)))).toEqual([]);
  for (const [page, file] of Object.entries(FOLLOWED_ELSEWHERE))
    expect(readFileSync(file, 'utf8')).toContain(`readFileSync('${page}'`);
});

test.each(blocksOfKind('sh').filter(({ page }) => !(page in FOLLOWED_ELSEWHERE)))(
  'command $number of $page runs, and prints what follows it',
  async ({ code, output }) => {
    expect(await readersFolder().run(code)).toEqual(output ?? expect.stringMatching(/\S/));
  },
);

test.each(blocksOfKind('yaml'))('configuration $number of $page is valid', async ({ code }) => {
  const { path, run } = readersFolder();
  path('coverset.yaml', code);
  expect(await run('coverset check --config coverset.yaml')).toContain('The configuration is valid.');
});

test.each(blocksOfKind('ts run'))(
  'example $number of $page runs, and prints what follows it',
  async ({ page, number, code, output }) => {
    const file = join('.cache', `${page}-${number}.ts`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, code);
    expect(await run(file)).toEqual(output ?? expect.stringMatching(/\S/));
  },
);

test.each(pages)('the links of %s lead to files and headings that exist', (page) => {
  expect(brokenLinks(page)).toEqual([]);
});

test('a link to a missing file or heading is found', () => {
  const path = scratchFolder();
  path('b.md', '# What `by` does\n```sh\n# A comment\n```\n');
  const page = path('a.md', '# A\n[1](#a) [2](#b) [3](b.md#what-by-does) [4](b.md#a-comment) [5](c.md)');
  expect(brokenLinks(page)).toEqual(['#b', 'b.md#a-comment', 'c.md']);
});

test('the coverage example sees the drift begin and end', async () => {
  expect(await run('examples/watch-coverage.ts')).toMatch(
    /on-target.*Alert \(drift\).*drift alert has ended.*on-target/s,
  );
});

test('the routing example keeps the promise, and reports it truly', async () => {
  const [automatic, reportedError, error, reported, actual] = (await run('examples/route.ts'))
    .match(/0\.\d+/g)
    .map(Number);
  expect(automatic).toBeGreaterThan(0.5);
  expect(error).toBeLessThan(0.055);
  expect(Math.abs(reportedError - error)).toBeLessThan(0.015);
  expect(actual).toBeGreaterThanOrEqual(0.89);
  expect(Math.abs(reported - actual)).toBeLessThan(0.015);
});
