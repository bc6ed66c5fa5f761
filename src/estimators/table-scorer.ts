import { Draw } from '../conformal/draw.js';
import { MaskWriter } from '../conformal/sets/mask.js';
import { drawAtPrediction, writeMembers } from '../conformal/sets/membership.js';
import { MOST_NARROW_CLASSES, NarrowMaskWriter } from '../conformal/sets/narrow-mask.js';
import type { ClassifierSettings } from './options.js';
import type { ProbabilityTable } from './probability-table.js';
import { asStreamSettings, type RowScorer, rowScorerFor } from './row-scores.js';

/** One threshold for each row, or one for each class. */
export type Thresholds = { ofRow(row: number): number } | { byClass: readonly number[] };

/** Scores tables and makes their sets. Each row takes the next draw of a counter that runs on across calls. */
export class TableScorer {
  private readonly scorer: RowScorer;
  private readonly draw: Draw;
  private rowsDrawn = 0;

  constructor(private readonly settings: ClassifierSettings) {
    this.scorer = rowScorerFor(settings);
    this.draw = new Draw(settings.randomState, 'u');
  }

  /** The score of each row's true class. Column -1 is a label that names no class, and scores infinity. */
  scoreLabels(table: ProbabilityTable, columns: readonly number[]): number[] {
    const scores: number[] = [];
    table.forEachRow(this.settings.temperature, (probs, row) => {
      const u = this.nextDraw();
      scores.push(columns[row] < 0 ? Infinity : this.scorer.ofClass(probs, columns[row], u));
    });
    return scores;
  }

  /** Each row's scores, as `read` turns them into a result. They are valid only during the call. */
  mapScores<Result>(table: ProbabilityTable, read: (scores: Float64Array, row: number) => Result): Result[] {
    const scores = new Float64Array(table.classCount);
    const results: Result[] = [];
    table.forEachRow(this.settings.temperature, (probs, row) => {
      this.scorer.ofAll(probs, this.nextDraw(), scores);
      results.push(read(scores, row));
    });
    return results;
  }

  /** Whether any class but the row's own could be in its set, at some draw. It takes none. */
  rivalsOf(
    table: ProbabilityTable,
    columns: readonly (number | undefined)[],
    byClass: readonly number[],
  ): boolean[] {
    const { setRule, randomized, temperature } = this.settings;
    const scores = new Float64Array(table.classCount);
    const hasRival: boolean[] = [];
    table.forEachRow(temperature, (probs, row) => {
      this.scorer.ofAll(probs, drawAtPrediction(setRule, Number(randomized)), scores);
      hasRival.push(scores.some((score, column) => column !== columns[row] && score <= byClass[column]));
    });
    return hasRival;
  }

  /** 1 for each class in its row's set, in the layout of flat probabilities. */
  maskOf(table: ProbabilityTable, thresholds: Thresholds): Uint8Array {
    const { classCount } = table;
    const mask = new Uint8Array(table.rowCount * classCount);
    const stream = asStreamSettings(this.settings);
    if (!stream || 'byClass' in thresholds) return this.writeByScores(table, thresholds, mask);
    const Writer = classCount <= MOST_NARROW_CLASSES ? NarrowMaskWriter : MaskWriter;
    const writer = new Writer(stream, classCount);
    const limits = new Float64Array(table.rowsPerBlock);
    const draws = new Float64Array(table.rowsPerBlock);
    const readyRows = (firstRow: number, count: number): void => {
      for (let row = 0; row < count; row++) {
        limits[row] = thresholds.ofRow(firstRow + row);
        draws[row] = this.nextDraw();
      }
    };
    table.forEachBlock(stream.temperature, (block, firstRow) => {
      readyRows(firstRow, block.length / classCount);
      writer.writeRows(block, limits, draws, mask.subarray(firstRow * classCount));
    });
    return mask;
  }

  /** For sets that need not be the likeliest classes, so that every class must be scored. */
  private writeByScores(table: ProbabilityTable, thresholds: Thresholds, mask: Uint8Array): Uint8Array {
    const { setRule, temperature } = this.settings;
    const { classCount } = table;
    const scores = new Float64Array(classCount);
    const limits =
      'byClass' in thresholds ? Float64Array.from(thresholds.byClass) : new Float64Array(classCount);
    const set = new Uint8Array(classCount);
    table.forEachRow(temperature, (probs, row) => {
      this.scorer.ofAll(probs, drawAtPrediction(setRule, this.nextDraw()), scores);
      if ('ofRow' in thresholds) limits.fill(thresholds.ofRow(row));
      writeMembers(probs, scores, limits, setRule, set);
      mask.set(set, row * classCount);
    });
    return mask;
  }

  private nextDraw(): number {
    return this.settings.randomized ? this.draw.forCount(this.rowsDrawn++) : 0;
  }
}
