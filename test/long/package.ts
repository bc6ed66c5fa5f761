// Installs the package as a user would, from its tarball and from a git URL, and uses each part of it there.
import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { startBroker } from '../../scripts/broker/local-broker.js';
import { freePort } from '../../scripts/broker/ports.js';
import { brokenLinks, pagesOf } from '../support/manual.js';

const root = process.cwd();
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'coverset-package-'));
// Without what `npm run` adds, so that nothing is found in the checkout.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('npm_'))),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.startsWith(root))
    .join(':'),
};

const warningsFile = join(scratch, 'warnings');
const NOTING_WARNINGS = { NODE_OPTIONS: `--redirect-warnings=${warningsFile}` };

function run(cwd: string, command: string, args: string[], { input = '', variables = {} } = {}) {
  return execFileSync(command, args, {
    cwd,
    input,
    env: { ...env, ...variables },
    encoding: 'utf8',
    stdio: 'pipe',
    timeout: 300_000,
  });
}

async function eventually(what: string, holds: () => Promise<boolean>) {
  for (const deadlineMs = Date.now() + 90_000; !(await holds().catch(() => false)); await sleep(250)) {
    assert.ok(Date.now() < deadlineMs, `Timed out waiting until ${what}`);
  }
}

function checkEveryDependencyIsUsed() {
  const files = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.ts'),
  );
  const source = files.map((name) => readFileSync(join('src', name), 'utf8')).join('\n');
  const unused = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }).filter(
    (name) => !new RegExp(`'${name}['/]`).test(source),
  );
  assert.deepEqual(unused, []);
}

function install(name: string, spec: string) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{"type": "module", "private": true}');
  const tools = ['typescript', '@types/node', '@types/seedrandom'].map(
    (tool) => `${tool}@${manifest.devDependencies[tool]}`,
  );
  run(folder, 'npm', ['install', '--engine-strict', spec, ...tools]);
  return folder;
}

/** From here on, commands run on that version of Node. */
function switchToNode(major: number) {
  const folder = join(scratch, `node-${major}`);
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{"private": true}');
  run(folder, 'npm', ['install', `node@${major}`]);
  env.PATH = `${join(folder, 'node_modules/.bin')}:${env.PATH}`;
  assert.match(run(folder, 'node', ['--version']), new RegExp(`^v${major}\\.`));
}

function checkManual(folder: string) {
  const pages = pagesOf(join(folder, 'node_modules/coverset'));
  assert.equal(pages.length, pagesOf(root).length);
  for (const page of pages) assert.deepEqual(brokenLinks(page), [], `${page} links to what was not packed`);
}

function checkCommands(folder: string) {
  const coverset = (args: string[], input = '') =>
    run(folder, join(folder, 'node_modules/.bin/coverset'), args, { input, variables: NOTING_WARNINGS });
  assert.match(coverset(['demo', '--events', '1500', '--rate', '5000', '--port', '0']), /coverage/i);
  const response =
    '{"id":"r1","model_name":"m","outputs":[{"name":"predict_proba","shape":[1,2],"datatype":"FP32","data":[0.3,0.7]}]}';
  const set = JSON.parse(
    coverset(['replay', '-', '--preset', 'open-inference', '--report', 'report.html'], response),
  );
  assert.deepEqual([set.id, set.set], ['r1', [1, 0]]);
  assert.match(readFileSync(join(folder, 'report.html'), 'utf8'), /What the words mean/);
}

/** The examples use the class, the operator and `subscribeToSets`. Our declarations are checked with them. */
function compileExamples(folder: string) {
  cpSync(join(folder, 'node_modules/coverset/examples'), join(folder, 'examples'), { recursive: true });
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    target: 'es2022',
    types: ['node'],
    skipLibCheck: false,
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['examples'] }));
  run(folder, 'npx', ['--no', '--', 'tsc']);
  assert.match(run(folder, 'node', ['examples/watch-coverage.js']), /Alert \(drift\)/);
}

async function checkService(folder: string, brokers: string, appId: string) {
  const inputs = ['--brokers', brokers, '--predictions-topic', `${appId}-p`, '--labels-topic', `${appId}-l`];
  const flags = [...inputs, '--app-id', appId, '--sets-topic', `${appId}-s`];
  const bin = join(folder, 'node_modules/.bin/coverset');
  run(folder, bin, ['demo', '--traffic-only', '--events', '2000', '--rate', '10000', ...inputs]);
  const port = await freePort();
  const service: ChildProcess = spawn(bin, ['run', '--port', String(port), '--log-level', 'warn', ...flags], {
    cwd: folder,
    env: { ...env, ...NOTING_WARNINGS },
    stdio: 'inherit',
  });
  const exited = once(service, 'exit');
  try {
    const get = (path: string) => fetch(`http://127.0.0.1:${port}${path}`);
    await eventually(
      'every label has joined',
      async () => (await (await get('/api/summary')).json()).labelled === 2000,
    );
    assert.match(await (await get('/')).text(), /What the words mean/);
    const variables = { KAFKA_BROKERS: brokers, SETS_TOPIC: `${appId}-s` };
    assert.equal(
      run(folder, 'node', ['examples/subscribe.js'], { variables }).match(/is one of/g)?.length,
      10,
    );
  } finally {
    service.kill('SIGTERM');
  }
  assert.deepEqual(await exited, [0, null]);
}

const broker = await startBroker();
try {
  checkEveryDependencyIsUsed();
  const tarball = join(scratch, run(root, 'npm', ['pack', '--silent', '--pack-destination', scratch]).trim());
  run(root, 'npx', ['--no', '--', 'publint', 'run', tarball, '--strict']);
  writeFileSync(warningsFile, '');
  for (const [name, spec, nodeMajor] of [
    ['tarball', tarball],
    ['git', `git+${pathToFileURL(root)}`],
    ['tarball-24', tarball, 24],
  ] as const) {
    if (nodeMajor) switchToNode(nodeMajor);
    const folder = install(name, spec);
    checkManual(folder);
    checkCommands(folder);
    compileExamples(folder);
    await checkService(folder, broker.address, name);
    assert.equal(readFileSync(warningsFile, 'utf8'), '');
    const version = run(folder, 'node', ['--version']).trim();
    console.log(
      `The package works on Node ${version}, installed from its ${name === 'git' ? 'git URL' : 'tarball'}.`,
    );
  }
} finally {
  await broker.remove();
  rmSync(scratch, { recursive: true, force: true });
}
