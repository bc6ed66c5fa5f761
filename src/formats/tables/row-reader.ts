import { ConfigError, RecordError } from '../../errors.js';
import { ClassList } from '../../records/class-list.js';
import { DEFAULT_MODEL } from '../../records/record-reader.js';
import type { ClassName, InputRecord } from '../../records/records.js';
import { rowId } from '../files/batch.js';
import { foldName } from '../fold-name.js';
import { parseJson } from '../json.js';
import type { FileOptions } from '../options.js';
import { type Fields, tidyRecord } from '../tidy-record.js';
import type { LineRefusal, SourceRole } from '../types.js';
import { cellText, isFilled, isMissing, parseQuantity, type Row } from './cells.js';
import { findClassColumns } from './class-columns.js';
import { columnsNamed, namesOf } from './class-names.js';
import { type Column, listHeadings, sortColumns } from './columns.js';
import { columnsReader, type ProbabilityReader, wholeRowReader } from './probability-reader.js';
import type { Table } from './read-table.js';

type Cells = Row['cells'];

export interface RowReader {
  /** A row's record, or undefined for a row of labels whose label is not filled in yet. */
  read(cells: Cells, row: number): InputRecord | undefined;
  /** The cells that are no part of the record, by heading. */
  unreadOf(cells: Cells): Fields;
  hasIds: boolean;
  labelHeading: string | undefined;
  possibleLabelColumns: string | undefined;
}

/** `rows` starts at the first, and is read only if the sample cannot show which columns are classes. */
export async function createRowReader(
  table: Table,
  sample: readonly Row[],
  rows: AsyncIterable<(Row | LineRefusal)[]>,
  options: FileOptions,
  role: SourceRole,
): Promise<RowReader> {
  const sorted = sortColumns(table, sample, options, role);
  const { id, label, probs, retract } = sorted.fields;
  const isLabels = role === 'labels' || (label !== undefined && !probs && sorted.others.length === 0);
  const labels = options.knownLabels ?? [...new Set(label?.sample.filter((cell) => !isMissing(cell)))];
  const isWhole = probs?.sample.every((cell) => parseQuantity(cell) === undefined);
  const columns = isLabels || isWhole ? [] : await findClassColumns(sorted, labels, rows, options);
  const isNamed = columns.length > 1 && table.hasHeader;
  const classes = options.classes ?? (isNamed ? styled(namesOf(columns, labels), label, labels) : undefined);
  const classList = classes && new ClassList(classes.map(String));
  // Whole rows may each come in an order of their own, as top-k lists do.
  const ownNames = isWhole ? sorted.others.find(({ heading }) => foldName(heading) === 'classes') : undefined;
  const classColumns = new Set(ownNames ? [ownNames] : columns);
  const readers = new Map<unknown, { read: ProbabilityReader; classes: typeof classes }>();
  if (!isLabels) {
    const read = isWhole ? wholeRowReader(probs as Column, options) : columnsReader(columns, options);
    readers.set(undefined, { read, classes });
    for (const [model, own] of Object.entries(options.models ?? {})) {
      if (!own.classes) continue;
      const named = isNamed ? columnsNamed(own.classes.map(String), sorted.others) : undefined;
      readers.set(model, { read: named ? columnsReader(named, options) : read, classes: own.classes });
      for (const column of named ?? []) classColumns.add(column);
    }
  }
  const optional = (['model', 'group', 'sampleRate', 'time', 'retract'] as const).flatMap((field) => {
    const column = sorted.fields[field];
    const isRead =
      column && !classColumns.has(column) && !(isLabels && (field === 'model' || field === 'group'));
    return isRead ? [[field, column.index] as const] : [];
  });
  const width = table.headings.length;

  /** `None` and `NA` mean no label, unless a class is called that. */
  function isLabel(cell: string): boolean {
    if (!isMissing(cell)) return true;
    return classList ? classList.find(cell) >= 0 : cell.toLowerCase() === 'none';
  }

  function read(cells: Cells, row: number): InputRecord | undefined {
    if (cells.length > width && cells.slice(width).some((cell) => isFilled(cellText(cell))))
      throw new RecordError(`the row has ${cells.length} cells, but the header has ${width}`);
    const record: Fields = { id: undefined };
    const truth = label && role !== 'predictions' ? cellText(cells[label.index]).trim() : '';
    if (isLabel(truth)) record.label = truth;
    for (const [field, index] of optional) {
      const text = cellText(cells[index]).trim();
      // A region may well be called NA.
      if (field === 'model' || field === 'group' ? text !== '' : !isMissing(text))
        record[field] = field === 'sampleRate' || field === 'time' ? (parseQuantity(text) ?? text) : text;
    }
    if (retract) tidyRecord(record);
    const reader = readers.get(record.model ?? DEFAULT_MODEL) ?? readers.get(undefined);
    if (reader) {
      record.probs = reader.read(cells);
      record.classes = (ownNames && namesIn(cells[ownNames.index])) ?? reader.classes;
    } else if (!('label' in record || 'retract' in record)) {
      return undefined;
    }
    // After the probabilities, so that a row of totals is refused as that, and not for its lack of an id.
    record.id = id ? readIdCell(cellText(cells[id.index])) : rowId(row, options.idsAfter);
    if (reader && sorted.passed.length > 0)
      record.passed = Object.fromEntries(
        sorted.passed.map(([name, { index }]) => [name, cells[index] ?? '']),
      );
    return record as unknown as InputRecord;
  }

  if (isLabels && !label) {
    throw new ConfigError(
      sorted.others.length > 0
        ? `no column is headed "label": name one of ${listHeadings(sorted.others)} with --label-column`
        : 'there is no column of labels. A file of labels is headed id,label',
    );
  }
  const unread = sorted.others.filter((column) => !classColumns.has(column));
  return {
    read,
    unreadOf: (cells) => Object.fromEntries(unread.map(({ heading, index }) => [heading, cells[index]])),
    hasIds: id !== undefined,
    labelHeading: label?.heading,
    possibleLabelColumns: label ? undefined : listHeadings(unread) || undefined,
  };
}

/** Headings styled as LABEL and CAT, over labels such as cat, mean the classes as the labels spell them. */
function styled(names: string[], label: Column | undefined, labels: readonly string[]): ClassName[] {
  const isLowerCase = (text: string): boolean => text === text.toLowerCase();
  const lowered = names.map((name) => name.toLowerCase());
  const isStyled =
    !isLowerCase(label?.heading ?? '') &&
    labels.some((each) => lowered.includes(each)) &&
    labels.every((each) => isLowerCase(each) && !names.includes(each));
  return isStyled && new Set(lowered).size === names.length ? lowered : names;
}

/** A list, or its text as JSON or Python writes it. */
function namesIn(cell: unknown): unknown {
  if (typeof cell !== 'string') return cell;
  if (isMissing(cell)) return undefined;
  return parseJson(cell.includes('"') ? cell : cell.replaceAll("'", '"'));
}

function readIdCell(cell: string): string {
  const id = cell.trim();
  if (id === '') throw new RecordError('the id is empty');
  if (/^\d[.,]\d+e\+\d+$/i.test(id)) {
    throw new RecordError(`the id ${id} was rounded when the file was saved: store ids as text`);
  }
  // pandas turns a column of integers into floats as soon as one is missing.
  return id.replace(/^(\d{1,15})[.,]0$/, '$1');
}
