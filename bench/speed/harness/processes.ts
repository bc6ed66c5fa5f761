import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { createInterface, type Interface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface Command {
  program: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

export interface Cost {
  wallSeconds: number;
  cpuSeconds: number;
}

const TICKS_PER_SECOND = 100;
const KEPT_STDERR = 4000;
const STOP_PATIENCE_MS = 10_000;

export const node = (...args: string[]): Command => ({ program: process.execPath, args });

/** From Linux's accounts: all threads, user and system, of a process or of the children that it has waited for. */
function cpuSecondsOf(pid: number | undefined, whose: 'own' | 'children'): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  const first = whose === 'own' ? 11 : 13;
  return (Number(fields[first]) + Number(fields[first + 1])) / TICKS_PER_SECOND;
}

/** Runs a command to its end, start-up included. Its stdout is thrown away. */
export async function timeCommand({ program, args, env }: Command): Promise<Cost & { stderr: string }> {
  const sink = openSync(devNull, 'w');
  const cpuBefore = cpuSecondsOf(process.pid, 'children');
  const startMs = performance.now();
  const child = spawn(program, args, { env, stdio: ['ignore', sink, 'pipe'] });
  closeSync(sink);
  const ended = new Promise((resolve) => child.once('close', resolve));
  const stderr = await text(child.stderr as NodeJS.ReadableStream);
  if ((await ended) !== 0) throw new Error(`${args.join(' ')} failed:\n${stderr.slice(0, KEPT_STDERR)}`);
  const wallSeconds = (performance.now() - startMs) / 1000;
  return { wallSeconds, cpuSeconds: cpuSecondsOf(process.pid, 'children') - cpuBefore, stderr };
}

/** A side that stays up between its turns. */
export class SideProcess {
  private static readonly running = new Set<SideProcess>();
  readonly lines: Interface;
  stderr = '';
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ended: Promise<unknown>;

  constructor({ program, args, env }: Command) {
    this.child = spawn(program, args, { env });
    // A broken pipe means that it has ended, which `checkAlive` reports with the reason.
    this.child.stdin.on('error', () => {});
    this.lines = createInterface(this.child.stdout);
    this.child.stderr.on('data', (chunk) => {
      this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR);
    });
    this.ended = new Promise((resolve) => this.child.once('close', resolve));
    SideProcess.running.add(this);
    void this.ended.then(() => SideProcess.running.delete(this));
  }

  static killAll(): void {
    for (const { child } of SideProcess.running) child.kill('SIGKILL');
  }

  get cpuSeconds(): number {
    return cpuSecondsOf(this.child.pid, 'own');
  }

  checkAlive(): void {
    if (!SideProcess.running.has(this)) throw new Error(`A side ended early:\n${this.stderr}`);
  }

  /** One line of JSON in, and one out. */
  async ask<Answer>(request: object): Promise<Answer> {
    const answered = new Promise<string>((resolve) => this.lines.once('line', resolve));
    this.child.stdin.write(`${JSON.stringify(request)}\n`);
    const line = await Promise.race([answered, this.ended]);
    this.checkAlive();
    return JSON.parse(line as string);
  }

  /** A side that is asked questions ends with its stdin. A service needs the signal. */
  async stop(signal?: NodeJS.Signals): Promise<void> {
    if (signal) this.child.kill(signal);
    else this.child.stdin.end();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), STOP_PATIENCE_MS);
    await this.ended;
    clearTimeout(timer);
  }
}
