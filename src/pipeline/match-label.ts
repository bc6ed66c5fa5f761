import { RecordError } from '../errors.js';
import type { ClassList } from './class-list.js';
import type { Prediction } from './events.js';
import { quote } from './read-fields.js';

export interface LabelMatch {
  /** -1 if the label names no listed class. */
  column: number;
  className: string;
}

/**
 * Finds a label's column. It is a name first. It is an index only where no class name is a number, and then
 * only into an array's columns or the configured classes: the key order of named probabilities is chance.
 */
export function matchLabel(
  label: string,
  { row, classes, named }: Pick<Prediction, 'row' | 'classes' | 'named'>,
  configured: ClassList | undefined,
): LabelMatch {
  // Naming the classes also serves the predictions that were already waiting.
  const listed = classes ?? (configured?.names.length === row.length ? configured : undefined);
  const column = listed ? listed.columnOf(label) : -1;
  if (column >= 0) return { column, className: label };

  const index = listed?.hasNumericName || configured?.hasNumericName ? -1 : indexIn(label);
  if (index < 0) {
    if (listed) return { column: -1, className: label };
    throw new RecordError(
      `label ${quote(label)} is not a column number, and the columns have no names: give them with --classes (the classes option)`,
    );
  }
  if (!named) return { column: index < row.length ? index : -1, className: listed?.names[index] ?? label };
  if (!configured) {
    throw new RecordError(
      `label ${label} is a column number, but the probabilities come by name: give their order with --classes (the classes option)`,
    );
  }
  const className = configured.names[index] ?? label;
  return { column: (listed as ClassList).columnOf(className), className };
}

function indexIn(label: string): number {
  const index = Number(label);
  return Number.isInteger(index) && String(index) === label ? index : -1;
}
