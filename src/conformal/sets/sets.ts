import type { ScoreSettings, SetRule } from '../options.js';
import { toUnits } from '../scores/mass.js';
import { Ranking } from '../scores/ranking.js';
import { Scorer } from '../scores/scores.js';
import { drawAtPrediction, mayBeEmpty } from './membership.js';

const STRIDE = 8;

function unitsOfFour(values: Float64Array, at: number): number {
  return toUnits(values[at]) + toUnits(values[at + 1]) + (toUnits(values[at + 2]) + toUnits(values[at + 3]));
}

/**
 * Finds a set by walking down the ranking, and stops at the first class past the threshold.
 * Call `start` with a row, then any of the other methods as often as needed.
 */
export class SetSelector {
  readonly ranking = new Ranking();
  private readonly scorer: Scorer;
  private readonly rule: SetRule;

  constructor(settings: Pick<ScoreSettings, 'score' | 'lambda' | 'kReg' | 'setRule'>) {
    this.scorer = new Scorer(settings);
    this.rule = settings.setRule;
  }

  start(row: Float64Array): void {
    this.ranking.start(row);
  }

  drawAtPrediction(u: number): number {
    return drawAtPrediction(this.rule, u);
  }

  /** Scores never fall down the ranking, so a set is the first so many of `ranking.columns`. */
  sizeAt(threshold: number, u: number): number {
    if (threshold === Infinity) {
      this.ranking.complete();
      return this.ranking.length;
    }
    const size = this.walk(threshold, this.drawAtPrediction(u));
    return size > 0 || mayBeEmpty(this.rule) ? size : this.ranking.endOfBlock(0);
  }

  leadingColumns(size: number): number[] {
    const { columns } = this.ranking;
    const members = new Array<number>(size);
    for (let rank = 0; rank < size; rank++) members[rank] = columns[rank];
    return members;
  }

  /** Writes every class's score into `scores`, by column. */
  scoreAll(u: number, scores: Float64Array): void {
    this.ranking.complete();
    this.scoreRanked(u, scores);
  }

  /** The same for the classes that are ranked so far. Returns a score that no other class is below. */
  scoreRanked(u: number, scores: Float64Array): number {
    const { ranking, scorer } = this;
    let A = 0;
    for (let rank = 0; rank < ranking.length; ) {
      const probability = ranking.probabilities[rank];
      const r = ranking.endOfBlock(rank);
      const T = toUnits(probability) * (r - rank);
      const score = scorer.ofBlock(probability, A, T, r, u);
      while (rank < r) scores[ranking.columns[rank++]] = score;
      A += T;
    }
    return scorer.ofBlock(ranking.ceiling, A, 0, ranking.length + 1, u);
  }

  /** Goes down the ranking, one block of ties at a time, and counts the classes within the threshold. */
  private walk(threshold: number, u: number): number {
    const { ranking, scorer } = this;
    const { probabilities } = ranking;
    let A = 0;
    let size = 0;
    let mayStride = true;
    for (;;) {
      if (size === ranking.length) {
        const lowestNextScore = size > 0 ? scorer.ofBlock(ranking.ceiling, A, 0, size + 1, u) : -Infinity;
        if (lowestNextScore > threshold || !ranking.extend()) return size;
      }
      if (mayStride && size + STRIDE < ranking.length) {
        const r = size + STRIDE;
        const last = probabilities[r - 1];
        if (last !== probabilities[r]) {
          // A run of classes that ends a block is within the threshold if its whole mass is.
          const mass = A + unitsOfFour(probabilities, size) + unitsOfFour(probabilities, size + 4);
          mayStride = scorer.ofBlock(last, mass, 0, r, u) <= threshold;
          if (mayStride) {
            A = mass;
            size = r;
            continue;
          }
        }
      }
      const probability = probabilities[size];
      const r = ranking.endOfBlock(size);
      const T = toUnits(probability) * (r - size);
      if (scorer.ofBlock(probability, A, T, r, u) > threshold) return size;
      A += T;
      size = r;
    }
  }
}
