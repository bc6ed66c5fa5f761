import { ConfigError } from '../../errors.js';
import { foldName } from '../fold-name.js';
import type { FileOptions } from '../options.js';
import { isFilled, parseNumber } from './cells.js';
import type { TableStart } from './find-header.js';

export interface Column {
  index: number;
  heading: string;
  /** Its cells in the first rows. */
  sample: string[];
}

/** The headings of each field, folded, the plainest first. */
const HEADINGS = {
  id: ['id', 'predictionid'],
  label: ['label', 'labels', 'truelabel', 'ytrue', 'groundtruth'],
  probs: ['probs'],
  model: ['model'],
  group: ['group'],
  sampleRate: ['samplerate'],
  time: ['time'],
};

type Field = keyof typeof HEADINGS;

export interface Columns {
  fields: Partial<Record<Field, Column>>;
  passed: [string, Column][];
  /** Those that may be classes. */
  others: Column[];
}

/** What pandas calls a column without a heading. */
const UNNAMED = /^Unnamed: \d+/;

/** Whether a cell heads the ids or the labels, which marks its row as the header. */
export function keyHeadingTest({ idColumn, labelColumn }: FileOptions): (cell: string) => boolean {
  const headings = [...HEADINGS.id, ...HEADINGS.label, idColumn, labelColumn].flatMap((name) =>
    name ? foldName(name) : [],
  );
  return (cell) => headings.includes(foldName(cell));
}

/** Sorts a table's columns into those of a record's fields and the rest. */
export function sortColumns({ header, sample }: TableStart, options: FileOptions): Columns {
  const all = header.cells.map((cell, index) => ({
    index,
    heading: cell.trim() || `Unnamed: ${index}`,
    sample: sample.map(({ cells }) => cells[index] ?? ''),
  }));
  const named = (name: string, flag: string): Column => {
    const column = findColumn(all, name);
    if (column) return column;
    throw new ConfigError(`${flag} names "${name}", but the columns are ${listHeadings(all)}`);
  };
  const ignored = options.ignoreColumns.map((name) => findColumn(all, name));
  const classNames = new Set(options.classes?.map(String));
  const read = all.filter((column) => !ignored.includes(column));
  const free = read.filter(({ heading }) => !classNames.has(heading));

  const fields: Columns['fields'] = {};
  for (const [field, headings] of Object.entries(HEADINGS) as [Field, string[]][]) {
    const column = headings.map((name) => findColumn(free, name)).find(Boolean);
    // Models, groups and times are not fractions, and "time" is a fine name for a class.
    if (!(['model', 'group', 'time'].includes(field) && column && holdsFractions(column)))
      fields[field] = column;
  }
  if (options.idColumn) fields.id = named(options.idColumn, '--id-column');
  if (options.labelColumn) fields.label = named(options.labelColumn, '--label-column');
  if (UNNAMED.test(read[0]?.heading) && read[0].sample.some(isText)) fields.id ??= read[0];

  const passed = options.passFields.flatMap((name): Columns['passed'] => {
    const column = findColumn(all, name);
    return column ? [[name, column]] : [];
  });
  const taken = [...Object.values(fields), ...passed.map(([, column]) => column)];
  const isOther = (column: Column): boolean =>
    classNames.has(column.heading) || !(taken.includes(column) || UNNAMED.test(column.heading));
  return { fields, passed, others: read.filter(isOther) };
}

function findColumn(columns: readonly Column[], name: string): Column | undefined {
  const exact = columns.filter(({ heading }) => heading === name);
  const found =
    exact.length > 0 ? exact : columns.filter(({ heading }) => foldName(heading) === foldName(name));
  if (found.length > 1) throw new ConfigError(`${found.length} columns are headed "${name}"`);
  return found[0];
}

function isText(cell: string): boolean {
  return isFilled(cell) && parseNumber(cell) === undefined;
}

function holdsFractions({ sample }: Column): boolean {
  const numbers = sample.map((cell) => parseNumber(cell) ?? 0);
  return numbers.every((number) => number <= 100) && numbers.some((number) => number % 1 !== 0);
}

const HEADINGS_SHOWN = 12;

export function listHeadings(columns: readonly Column[]): string {
  const shown = columns.slice(0, HEADINGS_SHOWN).map(({ heading }) => `"${heading.slice(0, 40)}"`);
  return (
    shown.join(', ') + (columns.length > HEADINGS_SHOWN ? ` and ${columns.length - HEADINGS_SHOWN} more` : '')
  );
}
