import { quote } from '../../records/read-fields.js';
import { parseNumber } from '../../records/spelling.js';
import { shellWord } from '../../shell-word.js';
import type { FileReading } from '../task.js';
import { type ClassSample, isDeniedBy, MISSES_DUE, ROWS_TO_SHOW, sumOf, topsVary } from './class-sample.js';
import { betterOrder } from './column-order.js';

/** Fewer labels than this may all be of new classes by chance. */
const LABELS_TO_SHOW_MISFIT = 10;

export function offByOne({ shape, labelled, labels, configured, columnOf }: ClassSample): string | undefined {
  if (!shape || configured) return undefined;
  const distinct = [...new Set(labels)];
  if (distinct.length < 2 || distinct.every((label) => (columnOf(label, shape) ?? -1) >= 0)) return undefined;
  const numbers = distinct.map((label) => parseNumber(label) ?? Number.NaN);
  const width = shape.row.length;
  if (width === 2 && numbers.toSorted().join() === '-1,1')
    return 'the labels are -1 and 1, and -1 would mean no label. If it is the first class, use --classes -1,1';
  const own = shape.classes?.hasNumericName ? shape.classes.names.map(Number) : [...shape.row.keys()];
  const columns = new Map(own.map((number, column) => [number, column]));
  const shift = [1, -1].find((by) => numbers.every((number) => columns.has(number - by) || number === -1));
  const fitWith = (by: number): number =>
    sumOf(labelled, ({ row, label }) => row[columns.get(Number(label) - by) ?? -1] ?? 0);
  // Labels that fit as they are have only met a new class, or -1 for none.
  if (!shift || fitWith(shift) < fitWith(0)) return undefined;
  const first = own.reduce((a, b) => Math.min(a, b));
  const from = first + shift;
  const list = width > 30 ? `$(seq -s, ${from} ${from + width - 1})` : own.map((_, at) => from + at).join();
  return `the labels are off by one: they count from ${from}, and the columns from ${first}. Name the columns with --classes ${list}`;
}

/** Beside named columns, a number is a column's place. An encoder may well have numbered the classes otherwise. */
export function otherOrder({ shape, labelled, configured }: ClassSample): string | undefined {
  const classes = shape?.classes;
  if (!classes || classes.hasNumericName || configured) return undefined;
  const byPlace = labelled.filter(({ label = '', column }) => column >= 0 && classes.find(label) < 0);
  const names = betterOrder(byPlace)?.map((column) => classes.names[column]);
  if (!names) return undefined;
  return (
    'the labels are numbers, and fit the probabilities far better in another order than that of the columns. ' +
    `List the classes in the order that the labels count them, which seems to be --classes ${shellWord(names.join())}`
  );
}

/** Without names for the columns, each label is refused by itself. */
export function noClassNamed(
  { shape, rows, labelled, labels, columnOf }: ClassSample,
  { isTable }: FileReading,
): string | undefined {
  const { classes } = rows[0];
  const columns = shape
    ? labels.flatMap((label) => columnOf(label, shape) ?? [])
    : labelled.map(({ column }) => column);
  const fewest = shape ? LABELS_TO_SHOW_MISFIT : ROWS_TO_SHOW;
  if (!classes || columns.length < fewest || columns.some((column) => column >= 0)) return undefined;
  const some = (names: readonly string[]): string => [...new Set(names)].slice(0, 5).map(quote).join(', ');
  const found = `no label names a class: the labels are such as ${some(labels)}, and the classes ${some(classes.names)}`;
  const canBeNamed = shape || (classes.hasNumericName && isTable);
  return canBeNamed ? `${found}. Name the columns in order, as the labels spell them, with --classes` : found;
}

/** A model of rare classes has rows in descending order too, so it takes labels to tell them from ranks. */
export function ranksAsClasses(
  { shape, rows, labelled }: ClassSample,
  { warn }: FileReading,
): string | undefined {
  const areDescending = rows.every(({ row }) => row.every((value, at) => !(value > row[at - 1])));
  if (!shape || rows.length < ROWS_TO_SHOW || !areDescending) return undefined;
  const found =
    'every row is in descending order, so its columns look like ranks and not classes. Save the class of each rank ' +
    'beside its probability, or a column for each class';
  const [isDenied, isWide] = [isDeniedBy(labelled, 0), shape.row.length > 2];
  if (isDenied && isWide) return found;
  if (isDenied || (isWide && labelled.length === 0 && topsVary(rows))) warn(found);
  return undefined;
}

/** One-hot labels may leave a column out, and -1 may be a class. Either way, that class's events seem unlabelled. */
export function classWithoutLabels({ shape, rows, labelled }: ClassSample, { warn }: FileReading): undefined {
  const named = new Set(labelled.map(({ column }) => column));
  const tops = rows.flatMap(({ row, top, column }) => (column === undefined ? row.indexOf(top) : []));
  const lacking = tops.filter((column) => !named.has(column));
  const isShown =
    labelled.length >= MISSES_DUE && lacking.length >= Math.max(MISSES_DUE / 3, tops.length / 2);
  if (!shape || !isShown || new Set(lacking).size > 1) return;
  const name = quote(shape.classes?.names[lacking[0]] ?? lacking[0]);
  warn(
    `no label names the class ${name}, which is the likeliest in most rows that have none. If the labels are one-hot, its column may be missing`,
  );
}
