import { createRequire } from 'node:module';
import type { Answer, IntervalAtAlpha, PredictionSet, SetAtAlpha } from '../../records/records.js';
import { type TaskOptions, tasksIn } from '../../records/task-options.js';

interface ModelOptions extends Pick<TaskOptions, 'task'> {
  auditRate?: number;
  maxError?: number;
}

/** The options that add columns which the first set may not show. */
export interface CsvOptions extends ModelOptions {
  models?: Record<string, ModelOptions>;
  passFields?: readonly string[];
}

type AtAlpha = Partial<SetAtAlpha & IntervalAtAlpha>;
/** An answer of any task, as far as a row of the table knows. */
type Row = Omit<Partial<PredictionSet>, 'more'> & AtAlpha & { more?: AtAlpha[] };
type CsvColumn = [heading: string, cell: (set: Row) => unknown];

/** Spreadsheets run a cell that starts with one of these. An apostrophe in front makes it text. */
const FORMULA = /^\s*[=+\-@\uFF1D\uFF0B\uFF0D\uFF20]|^[\t\r]/;

export function createCsvWriter(options: CsvOptions): (sets: readonly Answer[]) => string {
  const { unparse }: typeof import('papaparse') = createRequire(import.meta.url)('papaparse');
  let columns: CsvColumn[] | undefined;
  return (sets) => {
    if (sets.length === 0) return '';
    const rows: unknown[][] = [];
    if (!columns) {
      columns = csvColumns(sets[0], options);
      rows.push(columns.map(([heading]) => heading));
    }
    for (const set of sets) rows.push(columns.map(([, cell]) => toCell(cell(set))));
    // Where the list separator is a semicolon or a tab, either would start a new cell unless it is quoted.
    const quotes = (cell: unknown): boolean => typeof cell === 'string' && /[;\t]/.test(cell);
    return `${unparse(rows, { newline: '\n', escapeFormulae: FORMULA, quotes })}\n`;
  };
}

function toCell(value: unknown): unknown {
  return typeof value === 'object' && value !== null ? JSON.stringify(value) : value;
}

function csvColumns(first: Row, { models = {}, passFields = [], ...shared }: CsvOptions): CsvColumn[] {
  const everyModel = [shared, ...Object.values(models)];
  const decides = everyModel.some(({ maxError }) => maxError !== undefined);
  const audits = decides || everyModel.some(({ auditRate }) => auditRate);
  const field = (name: keyof Row): CsvColumn => [name, (set) => set[name]];
  const tasks = tasksIn({ ...shared, models });
  const ofSets = (suffix: string, of: (set: Row) => AtAlpha | undefined): CsvColumn[] => [
    [`set${suffix}`, (set) => of(set)?.set],
    [`size${suffix}`, (set) => of(set)?.set?.length],
    [`threshold${suffix}`, (set) => of(set)?.thresholds ?? of(set)?.threshold],
  ];
  const ofIntervals: typeof ofSets = (suffix, of) =>
    ['lower', 'upper'].map((end, at) => [end + suffix, (set) => of(set)?.interval?.[at]]);
  const atAlpha: typeof ofSets = (suffix, of) => [
    ...(tasks.some((task) => task !== 'regression') ? ofSets(suffix, of) : []),
    ...(tasks.includes('regression') ? ofIntervals(suffix, of) : []),
    [`status${suffix}`, (set) => of(set)?.status],
  ];
  return [
    field('id'),
    field('model'),
    field('group'),
    ...atAlpha('', (set) => set),
    field('alpha'),
    field('calibrationCount'),
    ...(first.more ?? []).flatMap(({ alpha }, index) => atAlpha(`_${alpha}`, (set) => set.more?.[index])),
    ...(decides ? [field('decision'), field('undecided')] : []),
    ...(audits ? [['audit', (set): boolean => set.audit === true] satisfies CsvColumn] : []),
    ...(first.pValues ? [field('u'), field('pValues')] : []),
    ...passFields.map(
      (name): CsvColumn => [name, ({ passed = {} }) => (Object.hasOwn(passed, name) ? passed[name] : null)],
    ),
  ];
}
