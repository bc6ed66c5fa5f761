import { ConfigError, RecordError } from '../../errors.js';
import type { InputRecord } from '../../records/records.js';
import { shellWord } from '../../shell-word.js';
import { rowId } from '../files/batch.js';
import type { FileOptions } from '../options.js';
import { type Fields, tidyRecord } from '../tidy-record.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { CLASS_COLUMNS } from './classes/plan-classes.js';
import { type Sample, sortColumns, UNNAMED } from './fields.js';
import { holdsNumbers, NUMBER_COLUMNS } from './numbers.js';
import {
  type Cells,
  type Column,
  cellText,
  isFilled,
  isMissing,
  listHeadings,
  parseQuantity,
  type Row,
  type Rows,
  sampleColumns,
  type Table,
} from './table.js';
import { TAG_COLUMNS } from './tags.js';

/** How every row of a table is read. Nothing in it changes once the first row has been. */
export interface Plan {
  /** A row's record, or undefined for a row of labels whose label is not filled in yet. */
  read(cells: Cells, row: number): InputRecord | undefined;
  /** The cells that are no part of the record, by heading. */
  unreadOf(cells: Cells): Fields;
  hasIds: boolean;
  labelColumns: Pick<RecordBatch, 'labelHeading' | 'possibleLabelColumns'>;
}

export async function planTable(
  { headings, hasHeader }: Table,
  rows: readonly Row[],
  ahead: Rows,
  options: FileOptions,
  role: SourceRole,
): Promise<Plan> {
  const columns = sampleColumns(headings, rows, options.scale);
  const ofProbabilities = options.task === 'multi-label' ? TAG_COLUMNS : CLASS_COLUMNS;
  const task = holdsNumbers(columns, options, role) ? NUMBER_COLUMNS : ofProbabilities;
  const sorted = sortColumns(columns, task, options, role);
  const sample: Sample = { ...sorted, role, hasHeader, ahead };
  const { fields, passed } = sample;
  if (role === 'labels' && !hasHeader && sample.others.length === 1) fields.label ??= sample.others.pop();
  const { prediction, label } = await task.plan(sample, options);
  const used = new Set([prediction, label].flatMap((part) => part?.columns ?? []));
  const unread = sample.others.filter((column) => !used.has(column));
  if (!prediction && !label) throw noLabelColumn(unread);
  if (role === 'labels' && !fields.id && unread.length > 0) throw unnamedIds(unread);

  const optional = [...(prediction ? ['model', 'group'] : []), 'sampleRate', 'time', 'retract'].flatMap(
    (field) => {
      const column = fields[field];
      return column && !used.has(column) ? [[field, column.index] as const] : [];
    },
  );
  const width = headings.length;

  function read(cells: Cells, row: number): InputRecord | undefined {
    if (cells.length > width && cells.slice(width).some((cell) => isFilled(cellText(cell))))
      throw new RecordError(`the row has ${cells.length} cells, but the header has ${width}`);
    const record: Fields = { id: undefined };
    if (role !== 'predictions') label?.read(cells, record);
    for (const [field, index] of optional) {
      const text = cellText(cells[index]).trim();
      // A region may well be called NA.
      if (field === 'model' || field === 'group' ? text !== '' : !isMissing(text))
        record[field] = field === 'sampleRate' || field === 'time' ? (parseQuantity(text) ?? text) : text;
    }
    if (fields.retract) tidyRecord(record);
    if (prediction) prediction.read(cells, record);
    else if (!('label' in record || 'retract' in record)) return undefined;
    // After the prediction, so that a row of totals is refused as that, and not for its lack of an id.
    record.id = fields.id ? readIdCell(cellText(cells[fields.id.index])) : rowId(row, options.idsAfter);
    if (prediction && passed.length > 0)
      record.passed = Object.fromEntries(passed.map(([name, { index }]) => [name, cells[index] ?? '']));
    return record as unknown as InputRecord;
  }

  return {
    read,
    unreadOf: (cells) => Object.fromEntries(unread.map(({ heading, index }) => [heading, cells[index]])),
    hasIds: fields.id !== undefined,
    labelColumns: label
      ? { labelHeading: label.columns[0].heading }
      : { possibleLabelColumns: listHeadings(unread) || undefined },
  };
}

function noLabelColumn(unread: readonly Column[]): ConfigError {
  const named = unread.filter(({ heading }) => !UNNAMED.test(heading));
  return new ConfigError(
    named.length > 0
      ? `no column is headed "label": name one of ${listHeadings(named)} with --label-column`
      : 'there is no column of labels. A file of labels is headed id,label',
  );
}

function readIdCell(cell: string): string {
  const id = cell.trim();
  if (id === '') throw new RecordError('the id is empty');
  if (/^\d[.,]\d+e\+\d+$/i.test(id))
    throw new RecordError(`the id ${id} was rounded when the file was saved: store ids as text`);
  // pandas turns a column of integers into floats as soon as one is missing.
  return id.replace(/^(\d{1,15})[.,]0$/, '$1');
}

/** Labels without ids pair with predictions by position, which is wrong if a column says otherwise. */
function unnamedIds(doubtful: readonly Column[]): ConfigError {
  const headings = shellWord(doubtful.map(({ heading }) => heading).join());
  const remedies = [
    'To join by id, name the ids with --id-column, or with --label-id-column if only this file calls them so',
    `If the rows of both files are in the same order, pair them by position with --ignore-columns ${headings}`,
  ];
  // Labels keep pandas' index through a shuffle, and an array of predictions does not.
  if (doubtful.every(({ heading }) => UNNAMED.test(heading))) remedies.reverse();
  const [{ heading, texts }, rival] = doubtful;
  const areUnique = !rival && !UNNAMED.test(heading) && new Set(texts).size === texts.length;
  const message = `no column is headed "id", but ${listHeadings(doubtful)} may hold ids. ${remedies.join('. ')}`;
  return Object.assign(new ConfigError(message), { likelyIds: areUnique ? heading : undefined });
}
