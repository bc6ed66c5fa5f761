import { ConfigError } from '../../errors.js';
import { parseNumber } from '../../records/spelling.js';
import { foldName } from '../fold-name.js';
import type { FileOptions } from '../options.js';
import type { Fields } from '../tidy-record.js';
import type { SourceRole } from '../types.js';
import { type Cells, type Column, isFilled, listHeadings, type Rows } from './table.js';

/** The folded headings of the fields that every task has. */
const HEADINGS = {
  id: ['id', 'predictionid'],
  label: ['label', 'labels', 'truelabel', 'ytrue', 'groundtruth'],
  model: ['model'],
  group: ['group'],
  sampleRate: ['samplerate'],
  time: ['time'],
  retract: ['retract'],
};

/** What a plan is made from: the sampled columns, sorted into those of a record's fields and the rest. */
export interface Sample {
  role: SourceRole;
  hasHeader: boolean;
  fields: Partial<Record<string, Column>>;
  passed: [string, Column][];
  others: Column[];
  /** The rows from the first, for a doubt that the sample cannot settle. */
  ahead: Rows;
}

/** Reads some columns of a row into its record. */
export interface Part {
  columns: readonly Column[];
  read(cells: Cells, record: Fields): void;
}

/** How a task finds its predictions and labels in a table. A table of labels alone gets no `prediction`. */
export interface TaskColumns {
  /** The folded headings of its own fields, and any further ones for the label. */
  headings: Record<string, string[]>;
  plan(sample: Sample, options: FileOptions): Promise<{ prediction?: Part; label?: Part }>;
}

/** What pandas calls a column without a heading. */
export const UNNAMED = /^Unnamed: \d+/;

/** Whether a cell heads the ids or the labels, which marks its row as the header. A number may as well be data. */
export function keyHeadingTest(options: FileOptions): (cell: string) => boolean {
  const given = [options.idColumn, options.labelIdColumn, options.labelColumn];
  const headings = [...HEADINGS.id, ...HEADINGS.label, ...given].flatMap((name) =>
    name && parseNumber(name) === undefined ? foldName(name) : [],
  );
  return (cell) => headings.includes(foldName(cell));
}

export function sortColumns(
  all: readonly Column[],
  task: TaskColumns,
  options: FileOptions,
  role: SourceRole,
): Pick<Sample, 'fields' | 'passed' | 'others'> {
  const named = (name: string | undefined, flag: string): Column | undefined => {
    const column = name ? findColumn(all, name) : undefined;
    if (column || !name) return column;
    throw new ConfigError(`${flag} names "${name}", but the columns are ${listHeadings(all)}`);
  };
  const isLabels = role === 'labels';
  const ignored = options.ignoreColumns.map((name) => findColumn(all, name));
  const classNames = new Set(isLabels ? [] : options.classes?.map(String));
  const read = all.filter((column) => !ignored.includes(column));
  const free = read.filter(({ heading }) => !classNames.has(heading));

  const fields: Sample['fields'] = {
    // A file of labels may call its ids "id", whatever the predictions call theirs.
    id: isLabels
      ? (named(options.labelIdColumn, '--label-id-column') ?? findColumn(all, options.idColumn ?? ''))
      : named(options.idColumn, '--id-column'),
    // Beside a file of labels, --label-column is that file's.
    label: role === 'predictions' ? undefined : named(options.labelColumn, '--label-column'),
    probs: isLabels ? undefined : named(options.probsColumn, '--probs-column'),
    prediction: isLabels ? undefined : named(options.predictionColumn, '--prediction-column'),
    lower: isLabels ? undefined : named(options.lowerColumn, '--lower-column'),
    upper: isLabels ? undefined : named(options.upperColumn, '--upper-column'),
    time: options.timeColumn.flatMap((name) => findColumn(all, name) ?? [])[0],
  };
  for (const [field, headings] of [...Object.entries(HEADINGS), ...Object.entries(task.headings)]) {
    if (fields[field]) continue;
    let found = headings
      .flatMap((name) => findColumn(free, name) ?? [])
      .filter((column) => !isClassInstead(field, column, options));
    // Beside "label", "labels" may list the classes of each row.
    if (found.length > 1) found = found.filter(({ texts }) => !texts[0].startsWith('['));
    if (found.length > 1 && !(field === 'label' && role === 'predictions')) {
      const flag = isLabels && field === 'id' ? '--label-id-column' : `--${field}-column`;
      throw new ConfigError(`each of ${listHeadings(found)} could hold the ${field}s: name one with ${flag}`);
    }
    fields[field] = found[0];
  }
  const isText = (cell: string): boolean => isFilled(cell) && parseNumber(cell) === undefined;
  fields.id ??= read.find(({ heading, texts }) => heading === 'Unnamed: 0' && texts.some(isText));

  const passed = options.passFields.flatMap((name): Sample['passed'] => {
    const column = findColumn(all, name);
    return column ? [[name, column]] : [];
  });
  const taken = [...Object.values(fields), ...passed.map(([, column]) => column)];
  const isIndex = ({ heading, numbers }: Column): boolean =>
    UNNAMED.test(heading) && (!isLabels || countsRows(numbers));
  const others = read.filter(
    (each) => classNames.has(each.heading) || !(taken.includes(each) || isIndex(each)),
  );
  return { fields, passed, others };
}

/** Ids, models, groups and times are not fractions, and "time" and "id" are fine names for classes. */
function isClassInstead(field: string, column: Column, { scale = 'probabilities' }: FileOptions): boolean {
  // Ids such as 1.1 and 1.2 exist.
  const most = field === 'id' && scale === 'probabilities' ? 1 : 100;
  const isSmall = !column.numbers.some((number) => number > most);
  return ['id', 'model', 'group', 'time'].includes(field) && column.holdsFractions && isSmall;
}

/** The index that pandas starts at 0, and R at 1, for as long as the rows keep their order. */
function countsRows(numbers: readonly number[]): boolean {
  return [0, 1].some((first) => numbers.every((number, row) => number === first + row));
}

function findColumn(columns: readonly Column[], name: string): Column | undefined {
  const exact = columns.filter(({ heading }) => heading === name);
  const found =
    exact.length > 0 ? exact : columns.filter(({ heading }) => name && foldName(heading) === foldName(name));
  if (found.length > 1) throw new ConfigError(`${found.length} columns are headed "${name}"`);
  return found[0];
}
