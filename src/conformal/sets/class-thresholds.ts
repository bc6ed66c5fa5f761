import { LIMITS } from '../../limits.js';
import type { ScoreSettings } from '../options.js';
import { Scorer } from '../scores/scores.js';
import { sortLikeliestFirst } from '../scores/sort-likeliest-first.js';
import type { SetSelector } from './sets.js';

/** Scoring a class alone takes a pass over the row. For more classes than this, it is cheaper to rank further. */
const MOST_SCORED_ALONE = 3;

// Shared by every selector. Pages that are never touched take no memory.
const scores = new Float64Array(LIMITS.classes);
const unranked = new Int32Array(LIMITS.classes);

/**
 * Makes sets where each class has a threshold of its own. Any class may be a member, however unlikely. But scores never
 * fall down the ranking, so the row is ranked only until few of the other classes have a threshold that is high enough.
 */
export class ClassThresholdSelector {
  private readonly scorer: Scorer;
  /** Of the classes in `unranked`, how many have a finite threshold. */
  private doubtful = 0;

  constructor(
    settings: Pick<ScoreSettings, 'score' | 'lambda' | 'kReg'>,
    private readonly selector: SetSelector,
  ) {
    this.scorer = new Scorer(settings);
  }

  /** The set's columns, likeliest first. The selector has been started on `row`. */
  select(row: Float64Array, thresholds: ArrayLike<number>, eventDraw: number): number[] {
    const { selector, scorer } = this;
    const { ranking } = selector;
    const u = selector.drawAtPrediction(eventDraw);
    if (ranking.length === 0) ranking.extend();
    let count = 0;
    do count = this.gatherUnranked(thresholds, selector.scoreRanked(u, scores));
    while (this.doubtful > MOST_SCORED_ALONE && ranking.extend());

    const members: number[] = [];
    for (let rank = 0; rank < ranking.length; rank++) {
      const column = ranking.columns[rank];
      if (scores[column] <= thresholds[column]) members.push(column);
    }
    sortLikeliestFirst(row, unranked, scores, 0, count);
    for (let i = 0; i < count; i++) {
      const column = unranked[i];
      const threshold = thresholds[column];
      if (threshold === Infinity || scorer.ofClass(row, column, u) <= threshold) members.push(column);
    }
    return members.length > 0 ? members : selector.leadingColumns(selector.sizeAt(-Infinity, u));
  }

  /** Collects the unranked classes whose thresholds reach the lowest score that they can have. Returns how many. */
  private gatherUnranked(thresholds: ArrayLike<number>, lowestScore: number): number {
    const { row, ceiling } = this.selector.ranking;
    let count = 0;
    let doubtful = 0;
    for (let column = 0; column < row.length; column++) {
      if (thresholds[column] < lowestScore || row[column] >= ceiling) continue;
      unranked[count++] = column;
      doubtful += Number(thresholds[column] < Infinity);
    }
    this.doubtful = doubtful;
    return count;
  }
}

/** Sorts in place. Tied classes stay in column order. */
export function likeliestFirst(columns: number[], row: Float64Array): number[] {
  return columns.sort((a, b) => row[b] - row[a] || a - b);
}
