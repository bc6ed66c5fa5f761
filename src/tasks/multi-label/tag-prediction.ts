import type { ByteWriter } from '../../codec/bytes.js';
import { readRow, writeRow } from '../../codec/stored-row.js';
import type { StoredBody } from '../../codec/tickets.js';
import { sortLikeliestFirst } from '../../conformal/scores/sort-likeliest-first.js';
import { LIMITS } from '../../limits.js';
import { ClassList } from '../../records/class-list.js';
import { ScratchRows } from '../../records/scratch-rows.js';
import { type ClassRow, parseClassList } from '../classification/class-prediction.js';
import type { Prediction } from '../task.js';

const NAMED = 1;
const OWN_NAMES = 2;

const storedRows = new ScratchRows();
// Shared by every row. Pages that are never touched take no memory.
const ranked = new Int32Array(LIMITS.classes);
const rankedProbabilities = new Float64Array(LIMITS.classes);

/** A set holds the tags whose scores are within its threshold. */
export const scoreOf = (probability: number): number => 1 - probability;

/** The body of a ticket: each tag's own probability and, once it is answered, what its sets were made at. */
export class TagPrediction implements ClassRow, Prediction {
  fingerprint = 0;
  /** One of each for each alpha. */
  thresholds: readonly number[] = [];
  levels: readonly number[] = [];

  constructor(
    readonly row: Float64Array,
    readonly classes: ClassList | undefined,
    readonly named: boolean,
    /** Its names are not those of the row before it, so a batch would gain nothing by sharing them. */
    private readonly hasOwnNames = false,
  ) {}

  /** Its row is valid until the next one is read. */
  static from(body: StoredBody): TagPrediction {
    const reader = body.open();
    const flags = reader.count();
    const shared = body.names === undefined ? undefined : parseClassList(body.names);
    const classes = flags & OWN_NAMES ? new ClassList(JSON.parse(reader.text())) : shared;
    const prediction = new TagPrediction(readRow(reader, storedRows), classes, (flags & NAMED) !== 0);
    prediction.thresholds = reader.floatList();
    prediction.levels = reader.floatList();
    return prediction;
  }

  get width(): number | undefined {
    return this.classes ? undefined : this.row.length;
  }

  get names(): string | undefined {
    return this.hasOwnNames ? undefined : this.classes?.json;
  }

  get highest(): number {
    const { row } = this;
    let highest = 0;
    for (let column = 0; column < row.length; column++) if (row[column] > highest) highest = row[column];
    return highest;
  }

  nameOf(column: number): string {
    return this.classes ? this.classes.names[column] : String(column);
  }

  /** The columns of the widest set, likeliest first, and how many of them each alpha's set has. */
  rank(): { columns: number[]; sizes: number[] } {
    const { row, thresholds } = this;
    const widest = Math.max(...thresholds);
    let count = 0;
    for (let column = 0; column < row.length; column++)
      if (scoreOf(row[column]) <= widest) ranked[count++] = column;
    sortLikeliestFirst(row, ranked, rankedProbabilities, 0, count);
    const columns = new Array<number>(count);
    for (let place = 0; place < count; place++) columns[place] = ranked[place];
    const sizes = thresholds.map((threshold) => {
      let size = count;
      while (size > 0 && scoreOf(rankedProbabilities[size - 1]) > threshold) size--;
      return size;
    });
    return { columns, sizes };
  }

  write(writer: ByteWriter): void {
    const { hasOwnNames, classes } = this;
    writer.count((this.named ? NAMED : 0) | (hasOwnNames ? OWN_NAMES : 0));
    if (hasOwnNames && classes) writer.text(classes.json);
    writeRow(writer, this.row);
    writer.floatList(this.thresholds);
    writer.floatList(this.levels);
  }
}
