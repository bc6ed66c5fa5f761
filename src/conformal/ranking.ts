import { sortLikeliestFirst } from './sort-likeliest-first.js';

const TIER_RATIO = 1 / 32;
const LOWEST_FLOOR = 1e-9;

/**
 * Ranks a row's classes, likeliest first, only as far as they are asked for. Each `extend` sorts the next
 * tier: the classes between two probability floors. Tied classes always share a tier, in column order.
 */
export class Ranking {
  /** The first `length` entries of these two are ranked. */
  columns = new Int32Array(0);
  probabilities = new Float64Array(0);
  length = 0;
  /** Every class not yet ranked is less likely than this. */
  ceiling = Infinity;

  private row: Float64Array = new Float64Array(0);
  private tiers = 0;
  // Drifts to where most rows need one short tier. It changes the cost, never the result.
  private firstFloor = 1 / 32;

  start(row: Float64Array): void {
    if (row.length >= this.columns.length) {
      this.columns = new Int32Array(row.length + 1);
      this.probabilities = new Float64Array(row.length + 1);
    }
    this.firstFloor =
      this.tiers > 1 ? Math.max(this.firstFloor * 0.9, LOWEST_FLOOR) : Math.min(this.firstFloor * 1.01, 0.25);
    this.row = row;
    this.length = 0;
    this.tiers = 0;
    this.ceiling = Infinity;
  }

  /** Ranks at least one more class. False if none is left. */
  extend(): boolean {
    const before = this.length;
    while (this.length === before && before < this.row.length && this.ceiling > 0) {
      if (this.tiers === 0) this.rankDownTo(this.firstFloor);
      else this.rankDownTo(this.tiers < 3 ? this.ceiling * TIER_RATIO : 0);
      this.tiers++;
    }
    return this.length > before;
  }

  complete(): void {
    if (this.length < this.row.length) this.rankDownTo(0);
  }

  private rankDownTo(floor: number): void {
    const { row, columns, probabilities, ceiling, length: start } = this;
    let end = start;
    for (let column = 0; column < row.length; column++) {
      const p = row[column];
      if (p >= floor && p < ceiling) {
        columns[end] = column;
        probabilities[end++] = p;
      }
    }
    if (end - start > 1) sortLikeliestFirst(probabilities, columns, start, end);
    this.length = end;
    this.ceiling = floor;
  }
}
