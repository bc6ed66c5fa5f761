import type { ScoreSettings } from '../options.js';
import { gatherAtLeast } from './gather.js';
import { fromUnits, toUnits } from './mass.js';
import { MAJORITY } from './probabilities.js';

/**
 * The conformity scores. For a class, `A` is the mass of the likelier classes, `T` the mass of those tied
 * with it (itself included) and `r` the number of classes at least as likely.
 *
 * - `aps` is `A + T - u*T` (Romano, Sesia and Candès 2020).
 * - `raps` is `aps + lambda * max(0, r - kReg)` (Angelopoulos, Bates, Malik and Jordan 2021).
 * - `lac` is `1 - p` (Sadinle, Lei and Wasserman 2019).
 */
export class Scorer {
  private readonly isLac: boolean;
  private readonly lambda: number;
  private readonly kReg: number;
  private gathered = new Int32Array(0);

  constructor({ score, lambda, kReg }: Pick<ScoreSettings, 'score' | 'lambda' | 'kReg'>) {
    this.isLac = score === 'lac';
    this.lambda = score === 'raps' ? lambda : 0;
    this.kReg = kReg;
  }

  /** The score shared by a block of tied classes. `A` and `T` are in the units of `mass.ts`. */
  ofBlock(probability: number, A: number, T: number, r: number, u: number): number {
    if (this.isLac) return 1 - probability;
    const aps = fromUnits(A + T - u * T);
    return r > this.kReg ? aps + this.lambda * (r - this.kReg) : aps;
  }

  /** One class's score, in at most one pass over an unsorted row that has been checked. */
  ofClass(row: Float64Array, column: number, u: number): number {
    const probability = row[column];
    if (this.isLac || probability > MAJORITY) return this.ofBlock(probability, 0, toUnits(probability), 1, u);
    if (row.length >= this.gathered.length) this.gathered = new Int32Array(row.length + 1);
    const { gathered } = this;
    const r = gatherAtLeast(row, probability, gathered);
    let mass = 0;
    let tied = 0;
    for (let i = 0; i < r; i++) {
      const p = row[gathered[i]];
      mass += toUnits(p);
      if (p === probability) tied++;
    }
    const T = toUnits(probability) * tied;
    return this.ofBlock(probability, mass - T, T, r, u);
  }

  /** The same with no pass over the row, given its likeliest columns in order, down to all that tie with this one. */
  ofRanked(row: Float64Array, ranked: readonly number[], place: number, u: number): number {
    const probability = row[ranked[place]];
    let above = place;
    let r = place + 1;
    while (above > 0 && row[ranked[above - 1]] === probability) above--;
    while (r < ranked.length && row[ranked[r]] === probability) r++;
    let A = 0;
    for (let rank = 0; rank < above; rank++) A += toUnits(row[ranked[rank]]);
    return this.ofBlock(probability, A, toUnits(probability) * (r - above), r, u);
  }
}
