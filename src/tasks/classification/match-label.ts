import { RecordError } from '../../errors.js';
import type { ClassList } from '../../records/class-list.js';
import type { Truth } from '../../records/events.js';
import { quote, readLabelName } from '../../records/read-fields.js';
import { looseSpelling } from '../../records/spelling.js';
import type { ClassRow } from './class-prediction.js';

export interface LabelMatch {
  /** -1 if the label names no listed class. */
  column: number;
  className: string;
}

type Columns = Omit<ClassRow, 'row'> & { row: { length: number } };

/** Labelling tools export a list of one class, or of none. A one-hot list of two could as well be two tags. */
export function readClassTruth(label: unknown): Truth {
  if (!Array.isArray(label)) return readLabelName(label);
  if (label.length <= 1) return label.map(readLabelName);
  const [hot, rival] = label.filter((flag) => flag !== 0);
  return label.length > 2 && hot === 1 && rival === undefined
    ? [String(label.indexOf(1))]
    : readLabelName(label);
}

const isListed = (label: string, list: ClassList | undefined): boolean => (list?.find(label) ?? -1) >= 0;

/** Undefined for what stands in for a missing label: an empty list, or -1 unless a class has that name. */
export function matchTruth(
  truth: Truth,
  columns: Columns,
  configured: ClassList | undefined,
): LabelMatch | undefined {
  if (typeof truth !== 'string' && truth.length > 1)
    throw new RecordError('label must be text or a number, not a list');
  const label = typeof truth === 'string' ? truth : truth[0];
  if (label === undefined) return undefined;
  const isMinusOne = label[0] === '-' && looseSpelling(label) === '-1';
  if (isMinusOne && !isListed(label, columns.classes) && !isListed(label, configured)) return undefined;
  return matchLabel(label, columns, configured);
}

/**
 * Finds a label's column, by the one rule for files, the library and Kafka. A label is a name first: exactly, or
 * else whatever its case and spacing. It is an index only where no class name is a number, and then only into
 * an array's columns or the configured classes: the key order of named probabilities is chance.
 */
export function matchLabel(
  label: string,
  { row, classes, named }: Columns,
  configured: ClassList | undefined,
): LabelMatch {
  // Naming the classes also serves the predictions that were already waiting.
  const listed = classes ?? (configured?.names.length === row.length ? configured : undefined);
  const column = listed ? listed.columnOf(label) : -1;
  if (column >= 0) return { column, className: label };

  const mayBeIndex = !(listed?.hasNumericName || configured?.hasNumericName);
  let index = mayBeIndex ? indexIn(label) : -1;
  if (mayBeIndex && index < 0) index = indexIn(looseSpelling(label));
  if (index < 0) {
    if (listed) return matchLoosely(label, listed, configured);
    throw new RecordError(
      `label ${quote(label)} is not a column number, and the columns have no names: give them with --classes (the classes option)`,
    );
  }
  if (!named) {
    return { column: index < row.length ? index : -1, className: listed?.names[index] ?? String(index) };
  }
  if (!configured) {
    throw new RecordError(
      `label ${label} is a column number, but the probabilities come by name: give their order with --classes (the classes option)`,
    );
  }
  const className = configured.names[index] ?? label;
  return { column: (listed as ClassList).columnOf(className), className };
}

function matchLoosely(label: string, listed: ClassList, configured: ClassList | undefined): LabelMatch {
  const column = listed.find(label);
  const known = configured?.names[configured.find(label)];
  // A top-k list may hold `Cat` and leave out `cat`. Only the configured classes can show that those are two classes.
  const isOtherClass =
    column >= 0 && known !== listed.names[column] && (configured?.columnOf(listed.names[column]) ?? -1) >= 0;
  if (column < 0 || isOtherClass) return { column: -1, className: known ?? label };
  return { column, className: listed.names[column] };
}

const ZERO = '0'.charCodeAt(0);
const MOST_DIGITS = 15;

/** -1 unless the label is a whole number, written plainly. */
function indexIn(label: string): number {
  const { length } = label;
  if (length === 0 || length > MOST_DIGITS || (length > 1 && label.charCodeAt(0) === ZERO)) return -1;
  let index = 0;
  for (let at = 0; at < length; at++) {
    const digit = label.charCodeAt(at) - ZERO;
    if (digit < 0 || digit > 9) return -1;
    index = index * 10 + digit;
  }
  return index;
}
