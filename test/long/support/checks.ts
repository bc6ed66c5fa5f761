import { basename } from 'node:path';
import { record } from '../../../bench/measurements.js';

export interface Check {
  name: string;
  found: unknown;
  holds: boolean;
  /** A part that can be run alone has its own section in docs/measurements.md. */
  part?: string;
}

export function equal(name: string, found: unknown, expected: unknown): Check {
  const holds = found === expected;
  return { name, found: holds ? found : `${found}, not ${expected}`, holds };
}

export function atMost(name: string, found: number, limit: number): Check {
  const rounded = (value: number) => Number(value.toPrecision(4));
  return { name, found: `${rounded(found)} (at most ${rounded(limit)})`, holds: found <= limit };
}

export function say(text: string) {
  console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${text}`);
}

function recordChecks(checks: Check[], isWhole: boolean) {
  const test = basename(process.argv[1], '.ts');
  const args = process.argv.slice(2).join(' ');
  for (const part of new Set(checks.map((check) => check.part))) {
    const rows = checks
      .filter((check) => check.part === part)
      .map(({ name, found, holds }) => [name, found, holds ? 'yes' : '**no**']);
    const lines = [['Check', 'Found', 'Holds'], ['---', '---', '---'], ...rows].map(
      (cells) =>
        `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`,
    );
    record({
      heading: `Long runs: ${test}${part ? `, ${part}` : ''}`,
      command: `npm run test:${test}${args && ` -- ${args}`}`,
      body: lines.join('\n'),
      isWhole,
    });
  }
}

/** Runs a long test as a program, whose exit status is its verdict. A whole one's checks go in the manual. */
export async function conclude(run: () => Promise<Check[]>, isWhole = process.argv.length === 2) {
  // Exiting, unlike dying of the signal, ends the broker and the instances too.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  const checks = await run();
  for (const { name, found, holds, part } of checks)
    say(`${holds ? 'ok    ' : 'FAILED'} ${part ? `${part}, ` : ''}${name}: ${found}`);
  recordChecks(checks, isWhole);
  process.exit(checks.every(({ holds }) => holds) ? 0 : 1);
}
