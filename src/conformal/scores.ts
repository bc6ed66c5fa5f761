import { toUnits, UNITS_PER_ONE } from './mass.js';
import type { ScoreSettings } from './options.js';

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

  constructor({ score, lambda, kReg }: Pick<ScoreSettings, 'score' | 'lambda' | 'kReg'>) {
    this.isLac = score === 'lac';
    this.lambda = score === 'raps' ? lambda : 0;
    this.kReg = kReg;
  }

  /** The score shared by a block of tied classes. `A` and `T` are in the units of `mass.ts`. */
  ofBlock(probability: number, A: number, T: number, r: number, u: number): number {
    if (this.isLac) return 1 - probability;
    const aps = (A + T - u * T) / UNITS_PER_ONE;
    return r > this.kReg ? aps + this.lambda * (r - this.kReg) : aps;
  }

  /** One class's score, in a single pass over an unsorted row. */
  ofClass(row: Float64Array, column: number, u: number): number {
    const probability = row[column];
    let A = 0;
    let T = 0;
    let r = 0;
    for (let other = 0, end = this.isLac ? 0 : row.length; other < end; other++) {
      const p = row[other];
      if (p < probability) continue;
      r++;
      if (p === probability) T += toUnits(p);
      else A += toUnits(p);
    }
    return this.ofBlock(probability, A, T, r, u);
  }
}
