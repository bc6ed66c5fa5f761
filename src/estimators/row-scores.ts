import type { ScoreSettings } from '../conformal/options.js';
import { Ranking } from '../conformal/scores/ranking.js';
import { Scorer } from '../conformal/scores/scores.js';
import { SetSelector } from '../conformal/sets/sets.js';
import { RecordError } from '../errors.js';
import type { ClassifierSettings, ScoreFunction } from './options.js';
import { isList } from './samples.js';

export interface RowScorer {
  ofClass(row: Float64Array, column: number, u: number): number;
  ofAll(row: Float64Array, u: number, scores: Float64Array): void;
}

/** The same settings, if their score is one that streams have too. */
export function asStreamSettings(settings: ClassifierSettings): ScoreSettings | undefined {
  const { score, lambda, kReg, temperature, randomized, setRule } = settings;
  if (score !== 'aps' && score !== 'raps' && score !== 'lac') return undefined;
  return { score, lambda, kReg, temperature, randomized, setRule };
}

export function rowScorerFor(settings: ClassifierSettings): RowScorer {
  const stream = asStreamSettings(settings);
  if (stream) return streamScorer(stream);
  const { score, sapsWeight } = settings;
  const ofAll = typeof score === 'function' ? checked(score) : score === 'saps' ? saps(sapsWeight) : margin;
  let scores = new Float64Array(0);
  return {
    ofAll,
    ofClass(row, column, u): number {
      if (scores.length !== row.length) scores = new Float64Array(row.length);
      ofAll(row, u, scores);
      return scores[column];
    },
  };
}

function streamScorer(settings: ScoreSettings): RowScorer {
  const scorer = new Scorer(settings);
  const selector = new SetSelector(settings);
  return {
    ofClass: (row, column, u) => scorer.ofClass(row, column, u),
    ofAll(row, u, scores): void {
      if (settings.score === 'lac') {
        for (let column = 0; column < row.length; column++) scores[column] = scorer.ofClass(row, column, u);
      } else {
        selector.start(row);
        selector.scoreAll(u, scores);
      }
    },
  };
}

/** The highest probability among the other classes, less the class's own. */
function margin(row: Float64Array, _u: number, scores: Float64Array): void {
  let highest = 0;
  let second = 0;
  for (const p of row) {
    if (p <= second) continue;
    second = Math.min(p, highest);
    highest = Math.max(p, highest);
  }
  for (let column = 0; column < row.length; column++) {
    scores[column] = (row[column] === highest ? second : highest) - row[column];
  }
}

/** APS with every probability but the highest replaced by `weight` (Huang et al. 2024). Ties move as a block. */
function saps(weight: number): RowScorer['ofAll'] {
  const ranking = new Ranking();
  return (row, u, scores) => {
    ranking.start(row);
    ranking.complete();
    const { columns, probabilities } = ranking;
    for (let start = 0, A = 0; start < row.length; ) {
      const r = ranking.endOfBlock(start);
      const throughBlock = probabilities[0] + weight * (r - 1);
      while (start < r) scores[columns[start++]] = throughBlock - u * (throughBlock - A);
      A = throughBlock;
    }
  };
}

function checked(scoreRow: ScoreFunction): RowScorer['ofAll'] {
  let copy = new Float64Array(0);
  return (row, u, scores) => {
    // The function may sort its argument, and the row is read again afterwards.
    if (copy.length !== row.length) copy = new Float64Array(row.length);
    copy.set(row);
    const given = scoreRow(copy, u);
    if (!isList(given) || given.length !== row.length) {
      throw new RecordError(
        `the score function must return a list of ${row.length} scores, one for each class`,
      );
    }
    for (let column = 0; column < row.length; column++) {
      const score = given[column];
      if (typeof score !== 'number' || Number.isNaN(score)) {
        throw new RecordError(`the score function gave ${score} for column ${column}, which is not a number`);
      }
      scores[column] = score;
    }
  };
}
