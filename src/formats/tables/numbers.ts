import { ConfigError, RecordError } from '../../errors.js';
import { tasksIn } from '../../records/task-options.js';
import { foldName } from '../fold-name.js';
import { NUMBER_FIELDS } from '../native-record.js';
import type { FileOptions } from '../options.js';
import type { SourceRole } from '../types.js';
import type { Part, Sample, TaskColumns } from './fields.js';
import { type Column, cellText, isMissing, listHeadings, parseQuantity } from './table.js';

const endsOf = (end: string): string[] =>
  ['', 'yhat', 'y', 'ypred', 'pred', '.pred', 'prediction', 'forecast', 'obsci'].map((start) => start + end);

/** As Prophet, statsmodels, tidymodels and scikit-learn's users head them. */
const HEADINGS = {
  prediction: [
    'prediction',
    'yhat',
    'ypred',
    'pred',
    '.pred',
    'predicted',
    'predictedmean',
    'forecast',
    'yhat1',
  ],
  lower: [...endsOf('lower'), 'lowerbound'],
  upper: [...endsOf('upper'), 'upperbound'],
  label: ['y', 'actual', 'actuals', 'target', 'observed', 'truth'],
  group: ['uniqueid'],
};

/** StatsForecast heads a model's quantiles with its name: `AutoETS-lo-90`. */
const QUANTILE = /^(.+)-(lo|hi)-\d+(\.\d+)?$/;

/** How a spreadsheet begins its last row. A series may be called that too, and then has the heading of a group. */
const TOTAL = /^\s*(grand )?(totals?|sum):?\s*$/i;

/** A prediction and any quantiles, each in a column. */
export const NUMBER_COLUMNS: TaskColumns = {
  headings: HEADINGS,
  async plan(sample) {
    const { fields, others, role } = sample;
    const label = fields.label && labelPart(fields.label);
    if (role === 'labels') return { label };
    if (!NUMBER_FIELDS.some((field) => fields[field])) {
      if (label && others.length === 0) return { label };
      Object.assign(fields, unheadedForecast(sample));
    }
    return { prediction: predictionPart(fields), label };
  },
};

/** Whether a table is one of forecasts. Throws a ConfigError if it plainly is, and no model's task is regression. */
export function holdsNumbers(columns: readonly Column[], options: FileOptions, role: SourceRole): boolean {
  if (options.task === 'regression') return true;
  const forecast = columns.find(({ heading }) => HEADINGS.prediction.includes(foldName(heading)));
  if (tasksIn(options).includes('regression')) return Boolean(forecast || options.predictionColumn);
  const mayBeChances = ({ numbers, holdsFractions, texts }: Column): boolean =>
    /^[[{]/.test(texts[0]) || (holdsFractions && !numbers.some((number) => number < 0 || number > 1));
  if (role === 'labels' || options.scale || !forecast?.holdsFractions || columns.some(mayBeChances))
    return false;
  throw new ConfigError(
    `the column "${forecast.heading}" holds no probabilities. If the model predicts a number, use --task regression`,
  );
}

/** Whether JSON with these keys is a table's row, and not one of Coverset's own records. */
export function isForecastRow(keys: readonly string[], options: FileOptions): boolean {
  if (options.predictionColumn || options.lowerColumn || options.upperColumn) return true;
  const headings = { ...HEADINGS, label: options.labelColumn ? [] : [...HEADINGS.label, 'ytrue'] };
  return [...NUMBER_FIELDS, 'label' as const].some(
    (field) => !keys.includes(field) && keys.some((key) => headings[field].includes(foldName(key))),
  );
}

/** The one column of numbers that is left, with the first pair of quantiles that bear its name. */
function unheadedForecast({ others }: Sample): Sample['fields'] {
  const numeric = others.filter(({ numbers }) => numbers.some(Number.isFinite));
  const [prediction, rival] = numeric.filter(({ heading }) => !QUANTILE.test(heading));
  if (!prediction || rival) {
    const remedy = prediction ? `name one of ${listHeadings(numeric)} with --prediction-column` : 'add one';
    throw new ConfigError(
      `no column is headed "prediction" or "yhat": ${remedy}. Probabilities need another --task`,
    );
  }
  const lower = numeric.find(({ heading }) => heading.startsWith(`${prediction.heading}-lo-`));
  const upper = numeric.find(({ heading }) => heading === lower?.heading.replace(/-lo-(?=[\d.]+$)/, '-hi-'));
  return { prediction, lower, upper };
}

function predictionPart(fields: Sample['fields']): Part {
  const parts = NUMBER_FIELDS.flatMap((field) => {
    const column = fields[field];
    return column ? [{ field, column, read: numberReader(column) }] : [];
  });
  return {
    columns: parts.map(({ column }) => column),
    read(cells, record): void {
      if (fields.group?.index !== 0 && TOTAL.test(cellText(cells[0])))
        throw new RecordError('the row is a total of the others');
      for (const { field, column, read } of parts) record[field] = read(cells[column.index]);
      if (parts.every(({ field }) => record[field] === undefined))
        throw new RecordError(`the column "${parts[0].column.heading}" is empty`);
    },
  };
}

function labelPart(column: Column): Part {
  const read = numberReader(column);
  return {
    columns: [column],
    read(cells, record): void {
      const label = read(cells[column.index]);
      if (label !== undefined) record.label = label;
    },
  };
}

/** Spaces and apostrophes part only thousands. */
const SPACED_GROUPS = /(?<=\d)[\s'’](?=\d{3}(?!\d))/g;
const COMMA_GROUPS = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const POINT_GROUPS = /^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$/;

/**
 * Reads a cell as a number, as undefined if it has no value, or else as its text, which is then refused. A spreadsheet
 * may part thousands with a comma or a point, and the sample must show which of the two marks the decimals.
 */
function numberReader({ heading, texts }: Column): (cell: unknown) => unknown {
  const marksDecimals = (own: RegExp, groups: RegExp, twice: RegExp): boolean =>
    texts.some((text) => (own.test(text) && !groups.test(text.trim())) || twice.test(text));
  const hasPoints = marksDecimals(/\.\d+\s*$/, POINT_GROUPS, /,\d{3},/);
  const hasCommas = marksDecimals(/,\d+\s*$/, COMMA_GROUPS, /\.\d{3}\./);
  return (cell) => {
    if (typeof cell === 'number') return Number.isNaN(cell) ? undefined : cell;
    const text = cellText(cell).trim().replace(SPACED_GROUPS, '');
    if (isMissing(text)) return undefined;
    if (hasCommas && !hasPoints)
      return parseQuantity(POINT_GROUPS.test(text) ? text.replaceAll('.', '') : text) ?? text;
    if (!COMMA_GROUPS.test(text)) return parseQuantity(text) ?? text;
    if (hasPoints) return Number(text.replaceAll(',', ''));
    throw new RecordError(
      `the comma of ${text} in the column "${heading}" may part thousands or decimals: save plain numbers`,
    );
  };
}
