import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** `npm test` has just built the package. A test that is run by itself takes the source, which is never stale. */
const MAIN =
  process.env.npm_lifecycle_event === 'test' ? ['dist/cli/main.js'] : ['--import', 'tsx', 'src/cli/main.ts'];

export interface CliOptions {
  env?: Record<string, string>;
  /** Written to stdin, which is then closed. */
  input?: string | Buffer;
}

export interface CliResult {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface RunningCli {
  child: ChildProcessWithoutNullStreams;
  /** What has been printed so far. */
  output: { stdout: string; stderr: string };
  done: Promise<CliResult>;
}

/** Starts the command line in the repository's root. It is one process, so signals reach it. */
export function startCli(args: string[], { env, input }: CliOptions = {}): RunningCli {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('COVERSET_'));
  const child = spawn(process.execPath, [...MAIN, ...args], {
    cwd: ROOT,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  // The command may exit before it has read all of its input.
  child.stdin.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);
  const done = new Promise<CliResult>((resolve, reject) => {
    child.on('error', reject).on('close', (status) => resolve({ status, ...output }));
  });
  return { child, output, done };
}

/** Runs the command line to its end. */
export function runCli(args: string[], options: CliOptions = {}): Promise<CliResult> {
  return startCli(args, { input: '', ...options }).done;
}

export function jsonLines(text: string) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
