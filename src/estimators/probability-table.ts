import { type Guess, guessOf } from '../conformal/decisions/guess.js';
import { findFault } from '../conformal/scores/probabilities.js';
import { applyTemperature } from '../conformal/scores/temperature.js';
import { BLOCK_VALUES } from '../conformal/sets/mask.js';
import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { checkList, widthOf } from './samples.js';

/** Rows of probabilities, one after another. */
export type FlatProbabilities = Float64Array | Float32Array;

export type ProbabilityRows = ArrayLike<ArrayLike<number>>;

/** Samples by classes, in any layout. It is read a block at a time, so the caller's data is never copied whole. */
export class ProbabilityTable {
  private constructor(
    readonly rowCount: number,
    readonly classCount: number,
    private readonly copyRows: (firstRow: number, block: Float64Array) => void,
    /** The caller's own array, where it can be read in place. */
    private readonly flat?: Float64Array,
  ) {
    if (classCount > LIMITS.classes) {
      throw new RecordError(`the rows have ${classCount} classes; the limit is ${LIMITS.classes}`);
    }
  }

  static fromRows(rows: ProbabilityRows, name: string): ProbabilityTable {
    const classCount = widthOf(rows, name);
    return new ProbabilityTable(rows.length, classCount, (firstRow, block) => {
      for (let at = 0, next = firstRow; at < block.length; next++) {
        const row = rows[next];
        for (let column = 0; column < classCount; column++) {
          const value = row[column];
          // A plain copy would read null as 0 and "0.5" as 0.5.
          block[at++] = typeof value === 'number' ? value : Number.NaN;
        }
      }
    });
  }

  static fromFlat(
    values: FlatProbabilities,
    shape: { rowCount: number } | { classCount: number },
  ): ProbabilityTable {
    if (!/^Float(32|64)Array$/.test(values?.[Symbol.toStringTag])) {
      throw new RecordError('flat probabilities must be a Float32Array or a Float64Array');
    }
    checkList(values, 'the array of probabilities');
    const classCount = 'classCount' in shape ? shape.classCount : values.length / shape.rowCount;
    const rowCount = values.length / classCount;
    if (!Number.isInteger(classCount) || !Number.isInteger(rowCount)) {
      const wanted = 'classCount' in shape ? `rows of ${classCount} classes` : `${shape.rowCount} equal rows`;
      throw new RecordError(`${values.length} probabilities do not divide into ${wanted}`);
    }
    const copyRows = (firstRow: number, block: Float64Array): void =>
      block.set(values.subarray(firstRow * classCount, firstRow * classCount + block.length));
    const flat = values instanceof Float64Array ? values : undefined;
    return new ProbabilityTable(rowCount, classCount, copyRows, flat);
  }

  get rowsPerBlock(): number {
    return Math.min(this.rowCount, Math.ceil(BLOCK_VALUES / this.classCount));
  }

  /** A wider table, which has this one's columns at the given places and zeros at the others. */
  spread(places: readonly number[], classCount: number): ProbabilityTable {
    return new ProbabilityTable(this.rowCount, classCount, (firstRow, block) => {
      const narrow = new Float64Array((block.length / classCount) * places.length);
      this.copyRows(firstRow, narrow);
      block.fill(0);
      for (let at = 0, start = 0; at < narrow.length; start += classCount) {
        for (const place of places) block[start + place] = narrow[at++];
      }
    });
  }

  /** Visits whole rows, checked and tempered. A block is only to be read, and only during its visit. */
  forEachBlock(temperature: number, visit: (block: Float64Array, firstRow: number) => void): void {
    const { rowCount, classCount, rowsPerBlock } = this;
    const inPlace = temperature === 1 ? this.flat : undefined;
    const source = inPlace ?? new Float64Array(rowsPerBlock * classCount);
    for (let firstRow = 0; firstRow < rowCount; firstRow += rowsPerBlock) {
      const start = inPlace ? firstRow * classCount : 0;
      const block = source.subarray(start, start + Math.min(rowsPerBlock, rowCount - firstRow) * classCount);
      if (!inPlace) this.copyRows(firstRow, block);
      this.prepare(block, firstRow, temperature);
      visit(block, firstRow);
    }
  }

  forEachRow(temperature: number, visit: (probs: Float64Array, row: number) => void): void {
    const { classCount } = this;
    this.forEachBlock(temperature, (block, firstRow) => {
      for (let start = 0, row = firstRow; start < block.length; start += classCount) {
        visit(block.subarray(start, start + classCount), row++);
      }
    });
  }

  guesses(): Guess[] {
    const guesses: Guess[] = [];
    this.forEachRow(1, (probs) => guesses.push(guessOf(probs)));
    return guesses;
  }

  private prepare(block: Float64Array, firstRow: number, temperature: number): void {
    const { classCount } = this;
    for (let start = 0; start < block.length; start += classCount) {
      const fault = findFault(block, start, start + classCount, false);
      if (fault) throw new RecordError(`row ${firstRow + start / classCount}: ${fault.reason}`);
      if (temperature === 1) continue;
      const row = block.subarray(start, start + classCount);
      applyTemperature(row, temperature, row);
    }
  }
}
