import { setImmediate } from 'node:timers/promises';

const FIRST_SEED = Number(process.env.FIRST_SEED ?? 101);
export const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 10) }, (_, at) => FIRST_SEED + at);

export const LABELS_LATE = 100;
export const BURST_SIZE = 1000;

/** Like `map`, but lets the event loop turn between items, which is when a finished run's memory is freed. */
export async function inTurn<Item, Result>(
  items: readonly Item[],
  run: (item: Item, at: number) => Result | Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [at, item] of items.entries()) {
    results.push(await run(item, at));
    await setImmediate();
  }
  return results;
}

export function table(title: string, header: string[], rows: (string | number)[][]): void {
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`\n### ${title}\n\n${lines.join('\n')}\n`);
}

/** A target that is missed fails the run. */
export function target(claim: string, holds: boolean): void {
  console.log(`- ${holds ? 'Holds' : '**MISSED**'}: ${claim}`);
  if (!holds) process.exitCode = 1;
}

export const percent = (share: number, digits = 1): string => `${(100 * share).toFixed(digits)}%`;
