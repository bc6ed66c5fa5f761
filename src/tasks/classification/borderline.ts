import type { ScoreSettings } from '../../conformal/options.js';
import { fromUnits, toUnits } from '../../conformal/scores/mass.js';
import type { Ranking } from '../../conformal/scores/ranking.js';
import { Scorer } from '../../conformal/scores/scores.js';
import type { Judgement } from '../../records/events.js';
import type { ClassPrediction } from './class-prediction.js';

/** A class further down is too seldom the label to be worth the search. */
const LAST_RANK = { shared: 16, byClass: 4 };
/** The ratio of two probabilities that nearly tie. One that is closer still was made so, as in a top-k list. */
const NEAR_TIE = { from: 1.00001, to: 2 };

/**
 * Finds a class that chance put in the set or left out, which is an experiment on whoever gives the label. The chance is
 * the draw or, where there is none, the order of two classes that nearly tie.
 */
export class BorderlineFinder {
  private readonly scorer: Scorer;
  private readonly hasDraw: boolean;

  constructor(
    settings: ScoreSettings,
    private readonly ranking: Ranking,
  ) {
    this.scorer = new Scorer(settings);
    this.hasDraw = settings.score !== 'lac' && settings.randomized && settings.setRule !== 'crossing';
  }

  /** Notes it on a body that has its sets. `byClass` takes the place of the `shared` threshold. */
  find(body: ClassPrediction, shared: number, byClass?: Float64Array): void {
    if (this.hasDraw) this.findDrawn(body, shared, byClass);
    // A class's own threshold makes up for the model's bias against it, so its near ties are not even.
    else if (!byClass) this.findNearTie(body, body.sets[0].length);
  }

  private findDrawn(body: ClassPrediction, shared: number, byClass: Float64Array | undefined): void {
    const { ranking, scorer } = this;
    const { probabilities, columns } = ranking;
    // Under a shared threshold, all that ranks above the set's last member is in it at any draw.
    let rank = byClass ? 0 : Math.max(0, body.sets[0].length - 1);
    while (rank > 0 && probabilities[rank - 1] === probabilities[rank]) rank--;
    if (rank >= LAST_RANK.shared) return;
    rank ||= ranking.endOfBlock(0);
    let A = 0;
    for (let above = 0; above < rank; above++) A += toUnits(probabilities[above]);
    while (rank < (byClass ? LAST_RANK.byClass : LAST_RANK.shared)) {
      if (rank === ranking.length && (scorer.ofBlock(0, A, 0, rank + 1, 1) > shared || !ranking.extend()))
        return;
      const r = ranking.endOfBlock(rank);
      const T = toUnits(probabilities[rank]) * (r - rank);
      const room = (byClass ? byClass[columns[rank]] : shared) - scorer.ofBlock(0, A, T, r, 1);
      if (room <= 0 && !byClass) return;
      if (room > 0 && room < fromUnits(T)) {
        body.borderline = columns[rank];
        body.borderlineChance = room / fromUnits(T);
        return;
      }
      A += T;
      rank = r;
    }
  }

  private findNearTie(body: ClassPrediction, size: number): void {
    const { ranking } = this;
    if (size === 0) return;
    const least = ranking.probabilities[size - 1] / NEAR_TIE.to;
    if (size === ranking.length && (ranking.ceiling <= least || !ranking.extend())) return;
    if (ranking.probabilities[size] > least) body.borderline = ranking.columns[size];
  }
}

/** As in a `Judgement`, for a label in this column. */
export function borderlineOf(
  prediction: ClassPrediction,
  column: number,
  isGuessRight: boolean,
): Judgement['borderline'] {
  const { borderline, borderlineChance: chance, sets } = prediction;
  if (chance === 0 || (column !== borderline && !isGuessRight)) return undefined;
  return sets[0].includes(borderline) ? chance : -chance;
}

export function nearTieOf(
  { borderline, borderlineChance, sets, row }: ClassPrediction,
  column: number,
): Judgement['nearTie'] {
  if (borderline < 0 || borderlineChance > 0) return undefined;
  const last = sets[0][sets[0].length - 1];
  const ratio = row[last] / row[borderline];
  if (ratio < NEAR_TIE.from || (column !== last && column !== borderline)) return undefined;
  return Math.log(ratio) * (column === last ? 1 : -1);
}
