import { LIMITS } from '../../limits.js';
import type { ScoreSettings } from '../options.js';
import { Scorer } from '../scores/scores.js';
import { sortLikeliestFirst } from '../scores/sort-likeliest-first.js';
import type { SetSelector } from './sets.js';

/** Scoring a class alone takes a pass over the row. For more classes than this, it is cheaper to rank further. */
const MOST_SCORED_ALONE = 2;

/** Shared by every selector. Pages that are never touched take no memory. */
const WORKSPACE = {
  scores: new Float64Array(LIMITS.classes),
  /** The classes that are not ranked, and may be members. */
  candidates: new Int32Array(LIMITS.classes),
};

/**
 * Makes sets where each class has a threshold of its own. Any class may be a member, however unlikely. But scores never
 * fall down the ranking, so the row is ranked only until few of the other classes have a threshold that is high enough.
 */
export class ClassThresholdSelector {
  private readonly scorer: Scorer;
  private candidateCount = 0;

  constructor(
    settings: Pick<ScoreSettings, 'score' | 'lambda' | 'kReg'>,
    private readonly selector: SetSelector,
  ) {
    this.scorer = new Scorer(settings);
  }

  /** The set's columns, likeliest first. The selector has been started on `row`. */
  select(row: Float64Array, thresholds: Float64Array, eventDraw: number): number[] {
    const { scores, candidates } = WORKSPACE;
    const { selector, scorer } = this;
    const { ranking } = selector;
    const u = selector.drawAtPrediction(eventDraw);
    if (ranking.length === 0) ranking.extend();
    let lowestScore = selector.scoreRanked(u, scores);
    this.gather(thresholds, row.length, lowestScore);
    while (this.narrow(thresholds, lowestScore) > MOST_SCORED_ALONE && ranking.extend())
      lowestScore = selector.scoreRanked(u, scores);

    const count = this.candidateCount;
    const members = new Array<number>(ranking.length + count);
    let size = 0;
    for (let rank = 0; rank < ranking.length; rank++) {
      const column = ranking.columns[rank];
      if (scores[column] <= thresholds[column]) members[size++] = column;
    }
    sortLikeliestFirst(row, candidates, scores, 0, count);
    for (let i = 0; i < count; i++) {
      const column = candidates[i];
      const threshold = thresholds[column];
      if (threshold === Infinity || scorer.ofClass(row, column, u) <= threshold) members[size++] = column;
    }
    members.length = size;
    return size > 0 ? members : selector.leadingColumns(selector.sizeAt(-Infinity, u));
  }

  /** Finds the classes whose thresholds reach this score. It counts with arithmetic, as a branch would be mispredicted. */
  private gather(thresholds: Float64Array, width: number, score: number): void {
    const { candidates } = WORKSPACE;
    const lowest = +score;
    let count = 0;
    for (let column = 0; column < width; column++) {
      candidates[count] = column;
      count = (count + Number(thresholds[column] >= lowest)) | 0;
    }
    this.candidateCount = count;
  }

  /** Drops the candidates that have been ranked, or cannot reach this score. Returns how many others need a score. */
  private narrow(thresholds: Float64Array, lowestScore: number): number {
    const { candidates } = WORKSPACE;
    const { row, ceiling } = this.selector.ranking;
    let count = 0;
    let doubtful = 0;
    for (let i = 0; i < this.candidateCount; i++) {
      const column = candidates[i];
      const isKept = Number(thresholds[column] >= lowestScore) & Number(row[column] < ceiling);
      candidates[count] = column;
      count += isKept;
      doubtful += isKept & Number(thresholds[column] < Infinity);
    }
    this.candidateCount = count;
    return doubtful;
  }
}

/** Sorts in place. Tied classes stay in column order. */
export function likeliestFirst(columns: number[], row: Float64Array): number[] {
  return columns.sort((a, b) => row[b] - row[a] || a - b);
}
