import type { ByteReader, ByteWriter } from '../../codec/bytes.js';
import { remembering } from '../../codec/remembering.js';
import { readRow, writeRow } from '../../codec/stored-row.js';
import type { StoredBody } from '../../codec/tickets.js';
import { ClassList } from '../../records/class-list.js';
import { ScratchRows } from '../../records/scratch-rows.js';
import type { Prediction } from '../task.js';

const NAMED = 1;
const TIED = 2;
const PER_CLASS = 4;
const TEMPERED = 8;
const BORDERLINE = 16;

const NO_SETS: readonly number[][] = [];
const NO_LEVELS: readonly number[] = [];

const storedRows = new ScratchRows();
const readCount = (reader: ByteReader): number => reader.count();
export const readCounts = (reader: ByteReader): number[] => reader.list(readCount);
export const parseClassList = remembering((json) => new ClassList(JSON.parse(json)));

export interface ClassRow {
  /** The probabilities, as given. */
  row: Float64Array;
  classes: ClassList | undefined;
  /** The probabilities came by name, so the order of their columns means nothing. */
  named: boolean;
}

/** The body of a ticket: a row of probabilities and, once it is answered, the sets that were emitted for it. */
export class ClassPrediction implements ClassRow, Prediction {
  fingerprint = 0;
  /** Whether several classes share the highest probability. */
  isTied = false;
  /** The columns of the set at each alpha. */
  sets = NO_SETS;
  /** The guard's level at each alpha or, if `isPerClass`, that of each member of each set, less any last zeros. */
  levels = NO_LEVELS;
  isPerClass = false;
  /** A set is ranked by its tempered probabilities. NaN where that is not known. */
  temperature = 1;
  /** The column of a class that chance put in the first set or left out, or -1. Its chance is 0 in a near tie. */
  borderline = -1;
  borderlineChance = 0;

  constructor(
    readonly row: Float64Array,
    public classes: ClassList | undefined,
    public named: boolean,
  ) {}

  /** Its row is valid until the next one is read. */
  static from(body: StoredBody): ClassPrediction {
    const reader = body.open();
    const flags = reader.count();
    const classes = body.names === undefined ? undefined : parseClassList(body.names);
    const prediction = new ClassPrediction(readRow(reader, storedRows), classes, (flags & NAMED) !== 0);
    prediction.isTied = (flags & TIED) !== 0;
    prediction.isPerClass = (flags & PER_CLASS) !== 0;
    if (flags & TEMPERED) prediction.temperature = reader.float();
    if (flags & BORDERLINE) {
      prediction.borderline = reader.count();
      prediction.borderlineChance = reader.float();
    }
    prediction.sets = reader.list(hasShortColumns(prediction.row) ? readShorts : readCounts);
    prediction.levels = reader.floatList();
    return prediction;
  }

  get width(): number | undefined {
    return this.classes ? undefined : this.row.length;
  }

  get names(): string | undefined {
    return this.classes?.json;
  }

  write(writer: ByteWriter): void {
    const { named, isTied, isPerClass, temperature, sets, borderline } = this;
    const isTempered = temperature !== 1;
    writer.count(
      (named ? NAMED : 0) |
        (isTied ? TIED : 0) |
        (isPerClass ? PER_CLASS : 0) |
        (isTempered ? TEMPERED : 0) |
        (borderline < 0 ? 0 : BORDERLINE),
    );
    writeRow(writer, this.row);
    if (isTempered) writer.float(temperature);
    if (borderline >= 0) {
      writer.count(borderline);
      writer.float(this.borderlineChance);
    }
    writer.count(sets.length);
    for (const columns of sets) {
      writer.count(columns.length);
      if (hasShortColumns(this.row)) writeShorts(writer, columns);
      else for (const column of columns) writer.count(column);
    }
    writer.floatList(this.levels);
  }
}

/** Most counts would take two bytes anyway, and a set of hundreds is written far faster at a fixed width. */
function hasShortColumns({ length }: Float64Array): boolean {
  return length > 2 ** 8 && length <= 2 ** 16;
}

function writeShorts(writer: ByteWriter, columns: readonly number[]): void {
  const start = writer.take(2 * columns.length);
  const { view } = writer;
  for (let i = 0; i < columns.length; i++) view.setUint16(start + 2 * i, columns[i], true);
}

function readShorts(reader: ByteReader): number[] {
  const count = reader.count();
  const start = reader.take(2 * count);
  const columns = new Array<number>(count);
  for (let i = 0; i < count; i++) columns[i] = reader.view.getUint16(start + 2 * i, true);
  return columns;
}
