import { ConfigError, orRefusal, RecordError } from '../../errors.js';
import { ClassList } from '../../records/class-list.js';
import { quote } from '../../records/read-fields.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import { parseNumber } from '../../records/spelling.js';
import { shellWord } from '../../shell-word.js';
import type { ClassRow } from '../../tasks/classification/class-prediction.js';
import { betterOrder } from '../../tasks/classification/column-order.js';
import { matchTruth, readClassTruth } from '../../tasks/classification/match-label.js';
import { PredictionReader } from '../../tasks/classification/prediction-reader.js';
import { foldName } from '../fold-name.js';
import type { FileOptions } from '../options.js';
import { SAMPLE_ROWS } from '../tables/table.js';
import type { RecordBatch } from '../types.js';
import { checkTimeUnit } from './label-schedule.js';

/** The sample ends at whichever comes first. */
export const JUDGED_RECORDS = 10_000;
const MOST_VALUES = 2_000_000;

const RECORD_FIELD = /^(id|probs|label|model|group|classes|samplerate|time|passed)$/;
const GUESS_HEADING = /pred|guess|scored/i;
const TRUTH_HEADING = /target|tru[et]|actual|gold|outcome|class|^y$/i;

/** A pattern is no chance once it has this many rows, and this many misses were due. */
const ROWS_TO_SHOW = 100;
const MISSES_DUE = 15;

/** Fewer labels than this may all be of new classes by chance. */
const LABELS_TO_SHOW_MISFIT = 10;

interface Seen extends ClassRow {
  top: number;
  label: string | undefined;
  /** Of the label, which may be in a second file. Undefined without one, and -1 for one that names no class. */
  column: number | undefined;
  /** What the other fields of the first rows hold, and the column that each would name. */
  others: Map<string, { text: string; column: number | undefined }> | undefined;
}

type Labelled = Seen & { column: number };

const sumOf = <Item>(items: readonly Item[], part: (item: Item) => number): number =>
  items.reduce((sum, item) => sum + part(item), 0);

/** Looks at a file's first rows for the mistakes that no single row shows, and that would give wrong figures in silence. */
export class FirstRows {
  private readonly configured = new Map<string | undefined, ClassList>();
  private readonly reader = new PredictionReader((model) => this.classesOf(model));
  private readonly rows: Seen[] = [];
  private readonly times: unknown[] = [];
  private readonly labels: string[];
  private labelHeading: string | undefined;
  private isTable = false;
  private values = 0;

  /** `second` has the first labels of a second file, by id. */
  constructor(
    private readonly name: string,
    private readonly options: FileOptions,
    private readonly second?: ReadonlyMap<string, string>,
  ) {
    for (const [model, { classes }] of [
      [undefined, options] as const,
      ...Object.entries(options.models ?? {}),
    ])
      if (classes) this.configured.set(model, new ClassList(classes.map(String)));
    this.labels = [...(second?.values() ?? [])];
  }

  get isFull(): boolean {
    return this.times.length >= JUDGED_RECORDS || this.values >= MOST_VALUES;
  }

  add({ records, unread, labelHeading }: RecordBatch): void {
    this.labelHeading ??= labelHeading;
    this.isTable = unread !== undefined;
    // The pipeline will refuse a bad record, and say why.
    for (const [index, record] of records.entries())
      if (!this.isFull) orRefusal(() => this.addRecord(record, unread ? unread[index] : record));
  }

  /** Throws a ConfigError that names the mistake and its remedy. */
  judge(warn: (message: string) => void): void {
    checkTimeUnit(this.name, this.times, this.options);
    const { rows } = this;
    const labelled = rows.filter((row): row is Labelled => row.column !== undefined);
    // Top-k lists, and rows of several models, have no columns in common.
    const shape = rows.every(
      ({ named, row, classes }) =>
        !named && row.length === rows[0].row.length && classes?.json === rows[0].classes?.json,
    )
      ? rows[0]
      : undefined;
    const mistake =
      (shape &&
        (this.scoreOfGuess(shape, labelled) ??
          this.offByOne(shape, labelled) ??
          this.misorder(shape, labelled))) ??
      this.misfit(shape, labelled) ??
      (shape && this.ranks(shape, labelled, warn)) ??
      this.guessAsLabel(shape, labelled);
    if (mistake) throw new ConfigError(`${this.name}: ${mistake}`);
  }

  private classesOf(model: string): ClassList | undefined {
    return this.configured.get(model) ?? this.configured.get(undefined);
  }

  private addRecord(record: UncheckedRecord, fields: object = {}): void {
    this.times.push(record.time);
    const own = record.label == null ? undefined : `${readClassTruth(record.label)}` || undefined;
    if (own !== undefined) this.labels.push(own);
    if (record.probs == null) return;
    const { row, classes, named, model } = this.reader.peek(record);
    this.values += row.length;
    const label = own ?? this.second?.get(String(record.id));
    const columnOf = (name: string): number | undefined =>
      columnOrNone(name, { row, classes, named }, this.classesOf(model));
    const others = this.rows.length < SAMPLE_ROWS ? new Map() : undefined;
    for (const [heading, cell] of others ? Object.entries(fields) : []) {
      if (typeof cell !== 'object' && (cell ?? '') !== '' && !RECORD_FIELD.test(foldName(heading)))
        others?.set(heading, { text: String(cell), column: columnOf(String(cell)) });
    }
    const top = row.reduce((a, b) => Math.max(a, b));
    this.rows.push({
      row: row.slice(),
      classes,
      named,
      top,
      label,
      column: label ? columnOf(label) : undefined,
      others,
    });
  }

  /** Each other field, with what it holds beside each row's label. */
  private otherFields(): [string, { text: string; column?: number; truth?: number }[]][] {
    const rows = this.rows.slice(0, SAMPLE_ROWS);
    return [...new Set(rows.flatMap(({ others }) => [...(others?.keys() ?? [])]))].map((heading) => [
      heading,
      rows.flatMap(({ others, column }) =>
        [others?.get(heading) ?? []].flat().map((cell) => ({ ...cell, truth: column })),
      ),
    ]);
  }

  private guessAsLabel(shape: Seen | undefined, rows: readonly Labelled[]): string | undefined {
    const { labelColumn, labelFrom } = this.options;
    if (this.second || labelColumn || (labelFrom && !this.labelHeading) || rows.length === 0)
      return undefined;
    const isTop = rows.every(({ row, top, column }) => row[column] === top);
    if (!isTop && !(shape?.row.length === 2 && followsCut(rows))) return undefined;
    const heading = this.labelHeading ?? 'label';
    const missesDue = sumOf(rows, ({ row, column }) => 1 - row[column]);
    const isShown = rows.length >= ROWS_TO_SHOW && missesDue >= MISSES_DUE;
    const rivals = this.otherFields().flatMap(([name, cells]) => {
      const agreements = cells.filter(({ column, truth }) => truth !== undefined && column === truth).length;
      const differences = cells.filter(({ truth }) => truth !== undefined).length - agreements;
      const columns = new Set(cells.map(({ column }) => column));
      // A column of numbers may be any flag, unless its heading says otherwise or the model mostly foretells it.
      const isForetold = missesDue >= MISSES_DUE / 3 && columns.size > 1 && agreements > 1.5 * differences;
      const mayBeTruth =
        isForetold || TRUTH_HEADING.test(name) || cells.some(({ text }) => parseNumber(text) === undefined);
      return mayBeTruth && differences > 0 && !columns.has(-1) && !GUESS_HEADING.test(name)
        ? [{ name, agreements }]
        : [];
    });
    const rival = rivals.sort((a, b) => b.agreements - a.agreements)[0]?.name;
    if (rival && (isShown || (isTop && /^labels?$/i.test(heading)))) {
      return (
        `the labels are ambiguous: ${quote(rival)} names classes too, and ${quote(heading)} always agrees with the ` +
        `model, as its own guess would. If the truth is in ${quote(rival)}, use --label-column ${shellWord(rival)}, ` +
        `or else --label-column ${shellWord(heading)}`
      );
    }
    if (!isShown) return undefined;
    return (
      `${quote(heading)} agrees with the model in all of ${rows.length} rows, where about ${Math.round(missesDue)} misses ` +
      `were due, so it looks like the model's own guess. If it is the truth, confirm it with --label-column ` +
      `${shellWord(heading)}. If not, name the true column, or give the truth with --labels`
    );
  }

  private offByOne(shape: Seen, rows: readonly Labelled[]): string | undefined {
    const { classes, row } = shape;
    const labels = [...new Set(this.labels)];
    if (
      this.configured.size > 0 ||
      labels.length < 2 ||
      labels.every((label) => (columnOrNone(label, shape) ?? -1) >= 0)
    )
      return undefined;
    const numbers = new Set(labels.map(parseNumber));
    if (row.length === 2 && numbers.size === 2 && numbers.has(-1) && numbers.has(1))
      return 'the labels are -1 and 1, and -1 would mean no label. If it is the first class, use --classes -1,1';
    const own = classes?.hasNumericName ? classes.names.map(Number) : [...row.keys()];
    const shift = [1, -1].find((by) =>
      [...numbers].every((number = Number.NaN) => own.includes(number - by) || number === -1),
    );
    // Labels that fit as they are have only met a new class, or -1 for none.
    if (
      !shift ||
      sumOf(
        rows,
        ({ row, label }) =>
          (row[own.indexOf(Number(label) - shift)] ?? 0) - (row[own.indexOf(Number(label))] ?? 0),
      ) < 0
    )
      return undefined;
    const first = own.reduce((a, b) => Math.min(a, b));
    const from = first + shift;
    const list =
      row.length > 30
        ? `$(seq -s, ${from} ${from + row.length - 1})`
        : own.map((_, column) => from + column).join();
    return `the labels are off by one: they count from ${from}, and the columns from ${first}. Name the columns with --classes ${list}`;
  }

  /** Without names for the columns, each label is refused by itself. */
  private misfit(shape: Seen | undefined, rows: readonly Labelled[]): string | undefined {
    const { labels } = this;
    const columns = shape
      ? labels.flatMap((label) => columnOrNone(label, shape) ?? [])
      : rows.map(({ column }) => column);
    const classes = this.rows[0]?.classes;
    if (
      !classes ||
      columns.length < (shape ? LABELS_TO_SHOW_MISFIT : ROWS_TO_SHOW) ||
      columns.some((column) => column >= 0)
    )
      return undefined;
    const some = (names: readonly string[]): string => [...new Set(names)].slice(0, 5).map(quote).join(', ');
    const advice =
      shape || (classes.hasNumericName && this.isTable)
        ? '. Name the columns in order, as the labels spell them, with --classes'
        : '';
    return `no label names a class: the labels are such as ${some(labels)}, and the classes ${some(classes.names)}${advice}`;
  }

  /** Beside named columns, a number is a column's place. An encoder may well have numbered the classes otherwise. */
  private misorder({ classes }: Seen, rows: readonly Labelled[]): string | undefined {
    if (!classes || classes.hasNumericName || this.configured.size > 0) return undefined;
    const order = betterOrder(
      rows.filter(({ label = '', column }) => column >= 0 && classes.find(label) < 0),
    );
    return (
      order &&
      'the labels are numbers, and fit the probabilities far better in another order than that of the columns. ' +
        `List the classes in the order that the labels count them, which seems to be --classes ${shellWord(order.map((column) => classes.names[column]).join())}`
    );
  }

  /** A model of rare classes has rows in descending order too, so it takes labels to tell them from ranks. */
  private ranks(
    { row: { length } }: Seen,
    labelled: readonly Labelled[],
    warn: (message: string) => void,
  ): string | undefined {
    const { rows } = this;
    if (
      rows.length < ROWS_TO_SHOW ||
      !rows.every(({ row }) => row.every((value, at) => !(value > row[at - 1])))
    )
      return undefined;
    const found =
      'every row is in descending order, so its columns look like ranks and not classes. Save the class of each rank ' +
      'beside its probability, or a column for each class';
    const isDenied = isDeniedBy(labelled, 0);
    if (isDenied && length > 2) return found;
    if (
      isDenied ||
      (labelled.length === 0 &&
        length > 2 &&
        new Set(rows.map(({ top }) => top)).size > LABELS_TO_SHOW_MISFIT)
    )
      warn(`${this.name}: ${found}.`);
    return undefined;
  }

  /** Some tools give only their guess and its probability, which for two classes is never under one half. */
  private scoreOfGuess(shape: Seen, labelled: readonly Labelled[]): string | undefined {
    const { scale, probsColumn } = this.options;
    const { rows } = this;
    if (
      !(scale === 'binary' || probsColumn) ||
      shape.row.length !== 2 ||
      rows.some(({ row }) => row[1] < 0.5)
    )
      return undefined;
    const guessesFirst = this.otherFields().some(([name, cells]) => {
      const isFlag = new Set(cells.map(({ text }) => text)).size === 2 && !/prob|score$|id|time/i.test(name);
      return GUESS_HEADING.test(name) && (isFlag || cells.some(({ column }) => column === 0));
    });
    const varies =
      rows.length >= ROWS_TO_SHOW && new Set(rows.map(({ top }) => top)).size > LABELS_TO_SHOW_MISFIT;
    if (!guessesFirst && (probsColumn || !(labelled.length > 0 ? isDeniedBy(labelled, 1) : varies)))
      return undefined;
    return (
      'no score is under 0.5, so it is the probability of whichever class was guessed, not the chance of one fixed ' +
      'class. Save a column for each class instead, as raw_score=True does in PyCaret' +
      (guessesFirst
        ? ''
        : '. If it is the chance of the second class, confirm its column with --probs-column')
    );
  }
}

function columnOrNone(label: string, row: ClassRow, configured?: ClassList): number | undefined {
  const match = orRefusal(() => matchTruth(label, row, configured));
  return match instanceof RecordError ? -1 : match?.column;
}

/** Whether a column that is always on top is wrong far more often than it says. */
function isDeniedBy(rows: readonly Labelled[], first: number): boolean {
  const misses = rows.filter(({ column }) => column !== first).length;
  return misses > 1.5 * sumOf(rows, ({ top }) => 1 - top) + MISSES_DUE;
}

/** Whether one cut of a binary model's probability gives every label, as where a tool tunes its threshold. */
function followsCut(rows: readonly Labelled[]): boolean {
  const [first, second] = [0, 1].map((each) =>
    rows.flatMap(({ row, column }) => (column === each ? row[1] : [])),
  );
  const isWhole = first.length > 0 && second.length > 0 && first.length + second.length === rows.length;
  return isWhole && Math.max(...first) < Math.min(...second);
}
