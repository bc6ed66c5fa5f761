import { ConfigError, RecordError } from '../../errors.js';
import { ClassList } from '../../records/class-list.js';
import { quote, readLabelName } from '../../records/read-fields.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import { parseNumber } from '../../records/spelling.js';
import { matchLabel } from '../../tasks/classification/match-label.js';
import { PredictionReader } from '../../tasks/classification/prediction-reader.js';
import { foldName } from '../fold-name.js';
import type { FileOptions } from '../options.js';
import { shellWord } from '../shell-word.js';
import type { RecordBatch } from '../types.js';
import { LabelOrder } from './label-order.js';

/** The sample ends at whichever comes first. */
export const JUDGED_RECORDS = 10_000;
const MOST_VALUES = 2_000_000;

/** How many rows have their other columns looked at. */
const ROWS_WITH_COLUMNS = 200;

const RECORD_FIELD = /^(id|probs|label|model|group|classes|samplerate|time|passed)$/;
const GUESS_HEADING = /pred|guess|scored/i;
const TRUTH_HEADING = /target|tru[et]|actual|gold|outcome|class|^y$/i;

/** A label that is never wrong is taken for a guess once it has this many rows, and this many misses were due. */
const ROWS_TO_SHOW_GUESS = 100;
const MISSES_DUE = 15;

/** Fewer labels than this may all be of new classes by chance. */
const LABELS_TO_SHOW_MISFIT = 10;

interface Seen {
  /** The top probability, and that of the last class. */
  top: number;
  last: number;
  /** Undefined without a label, and -1 for one that names no class. */
  column: number | undefined;
  chance: number;
}

/** What one column beside the label has held. */
interface OtherColumn {
  columns: Set<number>;
  values: Set<string>;
  isNumeric: boolean;
  /** The labelled rows in which it names the label's class, and another. */
  agreements: number;
  differences: number;
}

/**
 * Looks at a file's first rows for the mistakes that no single row shows, and that would give wrong figures in
 * silence: a guess read as the truth, labels that do not fit the classes, and a score of no fixed class.
 */
export class FirstRows {
  private readonly configured = new Map<string | undefined, ClassList>();
  private readonly reader: PredictionReader;
  private readonly rows: Seen[] = [];
  private readonly others = new Map<string, OtherColumn>();
  private readonly labels: Set<string>;
  private readonly order = new LabelOrder();
  private labelHeading: string | undefined;
  /** The classes that all rows have, or null if they differ or are top-k lists. */
  private shape: { width: number; classes: ClassList | undefined } | null | undefined;
  private records = 0;
  private values = 0;

  constructor(
    private readonly name: string,
    private readonly options: FileOptions,
    /** Counts those of a second file too, whose names are `options.knownLabels`. */
    private labelCount = 0,
    private readonly labelsById?: ReadonlyMap<string, string>,
  ) {
    for (const [model, { classes }] of [
      [undefined, options] as const,
      ...Object.entries(options.models ?? {}),
    ]) {
      if (classes) this.configured.set(model, new ClassList(classes.map(String)));
    }
    this.reader = new PredictionReader((model) => this.classesOf(model));
    this.labels = new Set(options.knownLabels);
  }

  get isFull(): boolean {
    return this.records >= JUDGED_RECORDS || this.values >= MOST_VALUES;
  }

  add({ records, unread, labelHeading }: RecordBatch): void {
    this.labelHeading ??= labelHeading;
    for (let index = 0; index < records.length && !this.isFull; index++) {
      this.records++;
      try {
        this.addRecord(records[index], unread ? unread[index] : records[index]);
      } catch (error) {
        // The pipeline will refuse it, and say why.
        if (!(error instanceof RecordError)) throw error;
      }
    }
  }

  /** Throws a ConfigError that names the mistake and its remedy. */
  judge(): void {
    const mistake = this.scoreOfGuess() ?? this.misfit() ?? this.misorder() ?? this.guessAsLabel();
    if (mistake) throw new ConfigError(`${this.name}: ${mistake}`);
  }

  private classesOf(model: string): ClassList | undefined {
    return this.configured.get(model) ?? this.configured.get(undefined);
  }

  private addRecord(record: UncheckedRecord, fields: object = {}): void {
    const label = record.label == null ? undefined : readLabelName(record.label);
    if (label !== undefined) this.labels.add(label);
    if (label !== undefined) this.labelCount++;
    if (record.probs == null) return;
    const prediction = this.reader.peek(record);
    const { row, classes, named } = prediction;
    this.values += row.length;
    if (this.shape === undefined) this.shape = { width: row.length, classes };
    if (named || this.shape?.width !== row.length || this.shape.classes !== classes) this.shape = null;
    const columnOf = (name: string): number =>
      columnOrNone(name, prediction, this.classesOf(prediction.model));
    const column = label === undefined ? undefined : columnOf(label);
    const place = parseNumber(label ?? this.labelsById?.get(String(record.id)) ?? '');
    if (this.shape?.classes && this.configured.size === 0 && place !== undefined) this.order.add(place, row);
    let top = 0;
    for (let at = 0; at < row.length; at++) if (row[at] > top) top = row[at];
    this.rows.push({ top, last: row[row.length - 1], column, chance: row[column ?? -1] ?? 0 });
    for (const [heading, cell] of this.rows.length <= ROWS_WITH_COLUMNS ? Object.entries(fields) : []) {
      if (
        typeof cell === 'object' ||
        cell === undefined ||
        cell === '' ||
        RECORD_FIELD.test(foldName(heading))
      )
        continue;
      const other = this.others.get(heading) ?? {
        columns: new Set(),
        values: new Set(),
        isNumeric: true,
        agreements: 0,
        differences: 0,
      };
      this.others.set(heading, other);
      const named = columnOf(String(cell));
      other.columns.add(named);
      other.values.add(String(cell));
      other.isNumeric &&= parseNumber(String(cell)) !== undefined;
      if (column !== undefined) other[named === column ? 'agreements' : 'differences']++;
    }
  }

  private guessAsLabel(): string | undefined {
    const { labelColumn, labelFrom } = this.options;
    const rows = this.rows.filter(({ column }) => column !== undefined);
    if (labelColumn || (labelFrom && !this.labelHeading) || rows.length === 0) return undefined;
    const isTop = rows.every(({ top, chance }) => chance === top);
    if (!isTop && !(this.shape?.width === 2 && followsCut(rows))) return undefined;
    const heading = this.labelHeading ?? 'label';
    const missesDue = rows.reduce((sum, { chance }) => sum + 1 - chance, 0);
    const isShown = rows.length >= ROWS_TO_SHOW_GUESS && missesDue >= MISSES_DUE;
    // A column of numbers may be any flag, unless its heading says otherwise or the model mostly foretells it.
    const [rival] = [...this.others]
      .filter(
        ([name, { columns, differences }]) =>
          differences > 0 && !columns.has(-1) && !GUESS_HEADING.test(name),
      )
      .filter(
        ([name, { columns, isNumeric, agreements, differences }]) =>
          !isNumeric ||
          TRUTH_HEADING.test(name) ||
          (missesDue >= MISSES_DUE / 3 && columns.size > 1 && agreements > 1.5 * differences),
      )
      .sort(([, a], [, b]) => b.agreements - a.agreements)
      .map(([name]) => name);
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

  private misfit(): string | undefined {
    const { shape } = this;
    if (!shape || this.labels.size === 0) return undefined;
    const prediction = { row: new Float64Array(shape.width), classes: shape.classes, named: false };
    const labels = [...this.labels];
    const unlisted = labels.filter((label) => columnOrNone(label, prediction, undefined) < 0);
    if (unlisted.length === 0) return undefined;
    const { classes, width } = shape;
    const numbers = labels.map((label) => parseNumber(label) ?? Number.NaN);
    const own = classes?.hasNumericName
      ? classes.names.map(Number)
      : Array.from({ length: width }, (_, column) => column);
    const shift = [1, -1].find((by) => {
      const shifted = new Set(own.map((number) => number + by));
      return numbers.every((number) => shifted.has(number));
    });
    if (shift && labels.length > 1 && this.configured.size === 0) {
      const first = own.reduce((a, b) => Math.min(a, b));
      const [from, to] = [first + shift, first + shift + width - 1];
      const list = width > 30 ? `$(seq -s, ${from} ${to})` : own.map((_, column) => from + column).join();
      return `the labels are off by one: they count from ${from}, and the columns from ${first}. Name the columns with --classes ${list}`;
    }
    // Without names for the columns, each label is refused by itself.
    if (!classes || unlisted.length < labels.length || this.labelCount < LABELS_TO_SHOW_MISFIT)
      return undefined;
    const some = (names: readonly string[]): string => names.slice(0, 5).map(quote).join(', ');
    return (
      `no label names a class: the labels are such as ${some(labels)}, and the classes ${some(classes.names)}. ` +
      'Name the columns in order, as the labels spell them, with --classes'
    );
  }

  /** Beside named columns, a number is a column's place. An encoder may well have numbered the classes otherwise. */
  private misorder(): string | undefined {
    const classes = this.shape?.classes;
    const names =
      classes && !classes.hasNumericName && this.order.better()?.map((column) => classes.names[column]);
    if (!names) return undefined;
    return (
      'the labels are numbers, and fit the probabilities far better in another order than that of the columns. ' +
      `List the classes in the order that the labels count them, which seems to be --classes ${shellWord(names.join())}`
    );
  }

  /** Some tools give only their guess and its probability, which for two classes is never under one half. */
  private scoreOfGuess(): string | undefined {
    const { scale, probsColumn } = this.options;
    const { rows } = this;
    if (
      !(scale === 'binary' || probsColumn) ||
      this.shape?.width !== 2 ||
      rows.some(({ last }) => last < 0.5)
    )
      return undefined;
    const guessesFirst = [...this.others].some(
      ([name, { columns, values }]) =>
        GUESS_HEADING.test(name) &&
        (columns.has(0) || (values.size === 2 && !/prob|score$|id|time/i.test(name))),
    );
    const labelled = rows.filter(({ column }) => column !== undefined);
    const missesDue = labelled.reduce((sum, { last }) => sum + 1 - last, 0);
    const isUnlikely =
      labelled.length > 0
        ? labelled.filter(({ column }) => column === 0).length > 2 * missesDue + MISSES_DUE
        : rows.length >= ROWS_TO_SHOW_GUESS &&
          new Set(rows.map(({ last }) => last)).size > LABELS_TO_SHOW_MISFIT;
    if (!guessesFirst && (!isUnlikely || probsColumn)) return undefined;
    return (
      'no score is under 0.5, so it is the probability of whichever class was guessed, not the chance of one fixed ' +
      'class. Save a column for each class instead, as raw_score=True does in PyCaret' +
      (guessesFirst
        ? ''
        : '. If it is the chance of the second class, confirm its column with --probs-column')
    );
  }
}

function columnOrNone(...match: Parameters<typeof matchLabel>): number {
  try {
    return matchLabel(...match).column;
  } catch (error) {
    if (error instanceof RecordError) return -1;
    throw error;
  }
}

/** Whether one cut of a binary model's probability gives every label, as where a tool tunes its threshold. */
function followsCut(rows: readonly Seen[]): boolean {
  const [first, second] = [0, 1].map((each) =>
    rows.filter(({ column }) => column === each).map(({ last }) => last),
  );
  const isWhole = first.length > 0 && second.length > 0 && first.length + second.length === rows.length;
  return isWhole && Math.max(...first) < Math.min(...second);
}
