import { quote } from '../../records/read-fields.js';
import { shellWord } from '../../shell-word.js';
import type { ClassSample } from './class-sample.js';

/** A row of probabilities, and the column that its label names. */
export type PlacedRow = { row: ArrayLike<number>; column: number };

/** The sums take the square of the width. */
const MOST_CLASSES = 200;

/** In standard errors. */
const FAR_BETTER = 4;

/** The rows that count are those with the first one's columns. */
export function describeBetterOrder({ rows: [first], labelled }: ClassSample): string | undefined {
  const { classes } = first;
  const rows = labelled.filter(
    (each) =>
      each.column >= 0 && each.row.length === first.row.length && each.classes?.json === classes?.json,
  );
  const order = betterOrder(rows);
  if (!order) return undefined;
  const nameOf = (column: number): string => classes?.names[column] ?? String(column);
  const names = order.map((_, column) => nameOf(order.indexOf(column)));
  // The option cannot rename columns that bring their own names, nor help labels that are places.
  const areByName = rows.every(({ label = '' }) => !classes || classes.find(label) >= 0);
  if (areByName && !first.named && first.record.classes == null)
    return `Another order of the columns fits far better: --classes ${shellWord(names.join())}`;
  const moves = names.flatMap((name, column) =>
    name === nameOf(column) ? [] : `${quote(nameOf(column))} holds ${quote(name)}`,
  );
  return `Another order of the columns fits far better, in which ${moves.slice(0, 10).join(', ')}. Mend it at the source`;
}

/**
 * For each column that labels name, the one that fits those labels, if that order fits far better than the rows' own.
 * Some order always fits noise, so the one from half of the rows must gain on the other half.
 */
export function betterOrder(rows: readonly PlacedRow[]): number[] | undefined {
  const width = rows[0]?.row.length;
  if (!(width <= MOST_CLASSES)) return undefined;
  const means = new Float64Array(width);
  for (const { row } of rows) for (let at = 0; at < width; at++) means[at] += row[at] / rows.length;
  const [trial, tested] = [0, 1].map((half) => rows.filter((_, at) => at % 2 === half));
  const order = bestOrder(trial, means);
  const gains = tested.map(
    ({ row, column }) => row[order[column]] - means[order[column]] - (row[column] - means[column]),
  );
  const gain = gains.reduce((sum, each) => sum + each, 0);
  return gain > FAR_BETTER * Math.sqrt(gains.reduce((sum, each) => sum + each * each, 1e-9))
    ? bestOrder(rows, means)
    : undefined;
}

/** Pairs labels with columns greedily, by how far above its mean the column is under that label. */
function bestOrder(rows: readonly PlacedRow[], means: Float64Array): number[] {
  const sums = Array.from(means, () => new Float64Array(means.length));
  for (const { row, column } of rows)
    for (let at = 0; at < means.length; at++) sums[column][at] += row[at] - means[at];
  // In a tie, a column stays where it is.
  const pairs = sums.flatMap((sum, label) =>
    Array.from(sum, (lift, column) => ({ label, column, lift: lift + (label === column ? 1e-6 : 0) })),
  );
  const order: number[] = [];
  const taken = new Set<number>();
  for (const { label, column } of pairs.sort((a, b) => b.lift - a.lift)) {
    if (order[label] !== undefined || taken.has(column)) continue;
    order[label] = column;
    taken.add(column);
  }
  return order;
}
