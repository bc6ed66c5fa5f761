export type Target = { atLeast: number } | { atMost: number };

export interface Figures {
  name: string;
  samples: number[];
}

export interface Comparison {
  input: string;
  ours: number[];
  peer: Figures;
  /** For the ratio of our median to the peer's. */
  target?: Target;
}

const misses: { what: string; isInTable: boolean }[] = [];
const tables: string[] = [];

export function quantile(samples: readonly number[], share: number): number {
  const sorted = Float64Array.from(samples).sort();
  const place = share * (sorted.length - 1);
  const below = sorted[Math.floor(place)];
  return below + (place % 1) * (sorted[Math.ceil(place)] - below);
}

export const median = (samples: readonly number[]): number => quantile(samples, 0.5);
export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const compact = (value: number): string => COMPACT.format(value).replace('K', 'k');

/** The median, and the range of the rounds. */
export function spread(samples: readonly number[]): string {
  const range = `${compact(Math.min(...samples))} to ${compact(Math.max(...samples))}`;
  return samples.length > 1 ? `${compact(median(samples))} (${range})` : compact(samples[0]);
}

export function printTable(title: string, note: string, header: string[], rows: string[][]): void {
  if (rows.length === 0) return;
  const lines = [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  tables.push(`\n### ${title}\n\n${note}\n\n${lines.join('\n')}`);
  console.log(tables.at(-1));
}

/** Runs a row, and gives its tables and the misses that they do not show, as Markdown. */
export async function transcribe(row: () => Promise<void>): Promise<string> {
  const [firstTable, firstMiss] = [tables.length, misses.length];
  await row();
  const missed = misses
    .slice(firstMiss)
    .flatMap(({ what, isInTable }) => (isInTable ? [] : `- **Missed:** ${what}`));
  return [...tables.slice(firstTable), '', ...missed].join('\n');
}

/** The cells for a ratio, its target and whether it holds. */
export function judge(what: string, ratio: number, target?: Target): string[] {
  const shown = `${compact(ratio)}x`;
  if (!target) return [shown, '', ''];
  const [holds, wanted] =
    'atLeast' in target
      ? [ratio >= target.atLeast, `at least ${compact(target.atLeast)}x`]
      : [ratio <= target.atMost, `at most ${compact(target.atMost)}x`];
  if (!holds) noteMiss(`${what}: ${shown}, wanted ${wanted}`, { isInTable: true });
  return [shown, wanted, holds ? 'yes' : '**no**'];
}

export function printComparisons(title: string, note: string, comparisons: Comparison[]): void {
  const rows = comparisons.map(({ input, ours, peer, target }) => [
    ...[input, spread(ours), peer.name, spread(peer.samples)],
    ...judge(`${title}, ${input}, beside ${peer.name}`, median(ours) / median(peer.samples), target),
  ]);
  printTable(title, note, ['Input', 'Coverset', 'Beside', 'Its figure', 'Ratio', 'Target', 'Holds'], rows);
}

/** A missed target or a failed check fails the run, after the other rows have had their turn. */
export function noteMiss(what: string, { isInTable = false } = {}): void {
  misses.push({ what, isInTable });
  process.exitCode = 1;
}

export function printMisses(): void {
  const list = misses.map(({ what }) => `- ${what}`).join('\n');
  console.log(`\n### Missed\n\n${list || 'Nothing, among the rows that ran.'}`);
}
