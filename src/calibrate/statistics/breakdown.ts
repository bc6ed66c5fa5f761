import { CoverageCounts, type CoverageCountsState } from '../../conformal/metrics.js';
import { exchangeSet, type JudgedSet } from './runs.js';
import type { BreakdownState } from './state.js';

/** A row's recent figures rest on one to two times this many of its own labels, however rare it is. */
const LABELS_PER_GENERATION = 200;
const MOST_ROWS = 2000;

/** The rows that all breakdowns of one Statistics may still add. */
export interface RowBudget {
  left: number;
}

export class BreakdownRow {
  private readonly earlier: CoverageCounts;
  private previous: CoverageCounts;
  private current: CoverageCounts;

  constructor(state?: CoverageCountsState[]) {
    [this.earlier, this.previous, this.current] = [0, 1, 2].map((i) =>
      state ? CoverageCounts.restore(state[i]) : new CoverageCounts(),
    );
  }

  add(covered: boolean, setSize: number, weight: number): void {
    this.current.add(covered, setSize, weight);
    if (this.current.count < LABELS_PER_GENERATION) return;
    this.earlier.merge(this.previous);
    this.previous = this.current;
    this.current = new CoverageCounts();
  }

  /** `depth` is the share of the model's labels that came after this one. The row's own are taken to be spread alike. */
  exchange(depth: number, leaving: JudgedSet | undefined, entering: JudgedSet | undefined): void {
    const { current, previous, earlier } = this;
    const runs = [current, previous, earlier].filter((run) => run === current || run.count > 0);
    exchangeSet(runs, depth * this.count, leaving, entering);
  }

  get count(): number {
    return this.current.count + this.previous.count + this.earlier.count;
  }

  /** The earlier labels stand in if all recent ones have been withdrawn. */
  get recent(): CoverageCounts {
    const recent = new CoverageCounts().merge(this.previous).merge(this.current);
    return recent.count > 0 ? recent : this.total;
  }

  get total(): CoverageCounts {
    return new CoverageCounts().merge(this.previous).merge(this.current).merge(this.earlier);
  }

  save(): CoverageCountsState[] {
    return [this.earlier.save(), this.previous.save(), this.current.save()];
  }
}

/** Coverage by class, by group or by set size. */
export class Breakdown {
  readonly rows = new Map<string | null, BreakdownRow>();

  constructor(
    private readonly budget: RowBudget,
    state: BreakdownState = new Map(),
  ) {
    for (const [name, row] of state) this.rows.set(name, new BreakdownRow(row));
    budget.left -= state.size;
  }

  row(name: string): BreakdownRow {
    const known = this.rows.get(name);
    if (known) return known;
    const key = this.budget.left > 0 && this.rows.size < MOST_ROWS ? name : null;
    let row = this.rows.get(key);
    if (!row) {
      row = new BreakdownRow();
      this.rows.set(key, row);
      this.budget.left--;
    }
    return row;
  }

  /** Changes the row of this name, which goes once its last label has. */
  exchange(
    name: string,
    depth: number,
    leaving: JudgedSet | undefined,
    entering: JudgedSet | undefined,
  ): void {
    const { rows } = this;
    const row = leaving ? (rows.get(name) ?? rows.get(null)) : this.row(name);
    row?.exchange(depth, leaving, entering);
    if (row?.count !== 0) return;
    rows.delete(rows.has(name) ? name : null);
    this.budget.left++;
  }

  /** Gives its rows back to the budget. */
  release(): void {
    this.budget.left += this.rows.size;
  }

  save(): BreakdownState {
    return new Map(Array.from(this.rows, ([name, row]) => [name, row.save()]));
  }
}
