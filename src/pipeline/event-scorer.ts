import { Draw } from '../conformal/draw.js';
import { Scorer } from '../conformal/scores.js';
import { applyTemperature } from '../conformal/temperature.js';
import type { Settings } from './settings.js';

/** The steps that a set and its label's score must share, to agree bit for bit. */
export class EventScorer {
  private readonly scorer: Scorer;
  private readonly draw: Draw;
  private scratch = new Float64Array(0);

  constructor(private readonly settings: Settings) {
    this.scorer = new Scorer(settings);
    this.draw = new Draw(settings.seed, 'u');
  }

  /** `event` is an id, or the number of a row that has none. */
  u(event: string | number): number {
    if (!this.settings.randomized) return 0;
    return typeof event === 'string' ? this.draw.forId(event) : this.draw.forCount(event);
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
  score(event: string | number, row: Float64Array, column: number): number {
    return column < 0 ? Infinity : this.scorer.ofClass(this.tempered(row), column, this.u(event));
  }
}
