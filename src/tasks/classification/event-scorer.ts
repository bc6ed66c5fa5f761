import { Draw } from '../../conformal/draw.js';
import type { ScoreSettings, Seed } from '../../conformal/options.js';
import { Scorer } from '../../conformal/scores/scores.js';
import { applyTemperature } from '../../conformal/scores/temperature.js';
import type { ClassPrediction } from './class-prediction.js';

/** The steps that a set and its label's score must share, to agree bit for bit. */
export class EventScorer {
  private readonly scorer: Scorer;
  private readonly draw: Draw;
  private scratch = new Float64Array(0);

  constructor(private readonly settings: ScoreSettings & { seed: Seed }) {
    this.scorer = new Scorer(settings);
    this.draw = new Draw(settings.seed, 'u');
  }

  uForId(idHash: number): number {
    return this.settings.randomized ? this.draw.forId(idHash) : 0;
  }

  /** For a row that has no id. */
  uForCount(count: number): number {
    return this.settings.randomized ? this.draw.forCount(count) : 0;
  }

  /** Valid until the next call. */
  tempered(row: Float64Array): Float64Array {
    const { temperature } = this.settings;
    if (temperature === 1) return row;
    if (this.scratch.length !== row.length) this.scratch = new Float64Array(row.length);
    applyTemperature(row, temperature, this.scratch);
    return this.scratch;
  }

  /** A label that names no listed class has column -1, and scores infinity. */
  score(row: Float64Array, column: number, u: number): number {
    return column < 0 ? Infinity : this.scorer.ofClass(this.tempered(row), column, u);
  }

  /** The same for a prediction whose label is at `place` in its first set, or -1. The set saves a pass over the row. */
  scoreAnswered(
    { row, sets, isPerClass, temperature }: ClassPrediction,
    idHash: number,
    column: number,
    place: number,
  ): number {
    const u = this.uForId(idHash);
    const isRanked = place >= 0 && !isPerClass && temperature === this.settings.temperature;
    return isRanked
      ? this.scorer.ofRanked(this.tempered(row), sets[0], place, u)
      : this.score(row, column, u);
  }
}
