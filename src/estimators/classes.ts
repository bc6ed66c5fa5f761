import { RecordError } from '../errors.js';
import { ClassList } from '../records/class-list.js';
import { readLabelName, readName } from '../records/read-fields.js';
import { type LabelMatch, matchLabel } from '../tasks/classification/match-label.js';
import { checkList, readEach } from './samples.js';

/** Labels are compared as text, so `1` and `"1"` are one class. */
export type ClassLabel = string | number | boolean;

export type Groups = ArrayLike<string | number>;

export function readLabels(y: ArrayLike<ClassLabel>, rowCount?: number): string[] {
  checkList(y, 'y', rowCount);
  return readEach(y, 'y', readLabelName);
}

export function readGroups(groups: Groups | undefined, rowCount: number): string[] {
  checkList(groups, 'groups', rowCount);
  return readEach(groups, 'groups', (group) => readName(group, 'a group'));
}

/** The distinct labels: by value if all are numbers, and otherwise as text. */
export function sortedClasses(y: ArrayLike<ClassLabel>): ClassLabel[] {
  const distinct = [
    ...new Map(Array.from(new Set(Array.from(y)), (label) => [String(label), label])).values(),
  ];
  const areNumbers = distinct.every((label) => typeof label === 'number');
  return areNumbers ? distinct.sort((a, b) => a - b) : distinct.sort();
}

export function checkColumnCount(classes: readonly ClassLabel[], columnCount: number): void {
  if (classes.length === columnCount) return;
  throw new RecordError(`the rows have ${columnCount} columns, but there are ${classes.length} classes`);
}

/**
 * The class of each column: those given, or else the sorted labels if there is one for each column, or else
 * the columns' own numbers if the labels are such numbers.
 */
export function classesOfColumns(
  given: readonly ClassLabel[] | undefined,
  y: ArrayLike<ClassLabel>,
  columnCount: number,
): readonly ClassLabel[] {
  if (given) checkColumnCount(given, columnCount);
  const classes = given ?? sortedClasses(y);
  if (classes.length === columnCount) return classes;
  const numbers = Array.from({ length: columnCount }, (_, column) => column);
  if (classes.every((label) => numbers[Number(label)]?.toString() === String(label))) return numbers;
  throw new RecordError(
    `the rows have ${columnCount} columns, but y has ${classes.length} distinct labels: name each column with the classes option`,
  );
}

/** Finds each label's column as a stream would. */
export function matchLabels(labels: readonly string[], classes: readonly ClassLabel[]): LabelMatch[] {
  const list = new ClassList(classes.map(String));
  const prediction = { row: new Float64Array(classes.length), classes: list, named: false };
  return labels.map((label) => matchLabel(label, prediction, list));
}
