import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Command } from './processes.js';

const PEERS = join(import.meta.dirname, '../peers');
const REQUIREMENTS = join(PEERS, 'requirements.txt');

let interpreter = process.env.BENCH_PYTHON;
let isUsed = false;

/** One of the peers' scripts. Their venv is made the first time that it is needed. */
export function python(script: string, ...args: string[]): Command {
  interpreter ??= makeVenv();
  isUsed = true;
  // Where these two are set they hold NumPy to an old, slow kernel.
  const { OPENBLAS_CORETYPE: _type, OPENBLAS_L2_SIZE: _size, ...inherited } = process.env;
  // Rates are per CPU-second, so a pool of spinning threads would only count against the peer.
  const oneThread = { OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', MKL_NUM_THREADS: '1' };
  const env = { ...inherited, ...oneThread, PYTHONDONTWRITEBYTECODE: '1' };
  return { program: interpreter, args: [join(PEERS, script), ...args], env };
}

/** Undefined if no row has used Python. */
export function pythonVersions(): string | undefined {
  if (!isUsed) return undefined;
  const { program, args, env } = python('versions.py', REQUIREMENTS);
  return execFileSync(program, args, { env }).toString().trim();
}

/** Installs one at a time, so that a library that cannot be had costs only its own figures. */
function makeVenv(): string {
  const venv = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'coverset', 'bench-venv');
  const program = join(venv, 'bin', 'python');
  const installedList = join(venv, 'installed.txt');
  const wanted = readFileSync(REQUIREMENTS, 'utf8');
  if (existsSync(installedList) && readFileSync(installedList, 'utf8') === wanted) return program;
  console.error(`Installing the peers into ${venv}. With PyTorch, that is several gigabytes.`);
  execFileSync('python3', ['-m', 'venv', venv]);
  const install = ['-m', 'pip', 'install', '--quiet', '--constraint', REQUIREMENTS];
  const installs = wanted
    .trim()
    .split('\n')
    .map((pin) => spawnSync(program, [...install, pin], { stdio: ['ignore', 2, 2] }));
  if (installs.every(({ status }) => status === 0)) writeFileSync(installedList, wanted);
  return program;
}
