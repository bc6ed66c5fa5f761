import type { Outcome } from '../../records/events.js';
import { addEvidence, addLabel, type Evidence, labelsIn, newEvidence } from '../../records/evidence.js';

/** A row's recent figures rest on at least this many of its own labels, however rare it is. */
const LABELS_PER_GENERATION = 200;
const MOST_ROWS = 2000;
/** Names that differ on every event fill their rows at once, and must leave room for other models. */
const MOST_TAG_ROWS = 500;

/** The rows that all breakdowns of one Statistics may still add. */
export interface RowBudget {
  left: number;
}

/** The labels of one name, in three periods of its own. Like the ledger's, they go by the order of the predictions. */
export interface BreakdownRow {
  earlier: Evidence;
  previous: Evidence;
  current: Evidence;
  previousFrom: number;
  currentFrom: number;
  newest: number;
}

/** Null names the row for all names past the limit. */
export type BreakdownRows = Map<string | null, BreakdownRow>;

/** Coverage by truth, by group or by size. */
export class Breakdown {
  constructor(
    private readonly budget: RowBudget,
    readonly rows: BreakdownRows,
  ) {
    budget.left -= rows.size;
  }

  /** Counts one of the outcome's sets, or takes it back. A row goes with its last label. */
  add(name: string, outcome: Outcome, loss: number, size: number, sequence: number, sign: number): void {
    const { rows } = this;
    const row = rows.get(name) ?? (sign > 0 ? this.open(name, outcome) : rows.get(null));
    if (!row) return;
    const { earlier, previous, current } = row;
    const evidence =
      sequence >= row.currentFrom ? current : sequence >= row.previousFrom ? previous : earlier;
    addLabel(evidence, 0, outcome, loss, size, sign);
    if (sequence > row.newest) row.newest = sequence;
    if (labelsIn(current) >= LABELS_PER_GENERATION) {
      addEvidence(earlier, previous);
      row.previous = current;
      row.current = newEvidence();
      row.previousFrom = row.currentFrom;
      row.currentFrom = row.newest + 1;
    } else if (sign < 0 && labelsIn(earlier) + labelsIn(previous) + labelsIn(current) <= 0) {
      rows.delete(rows.has(name) ? name : null);
      this.budget.left++;
    }
  }

  /** Gives its rows back to the budget. */
  release(): void {
    this.budget.left += this.rows.size;
  }

  private open(name: string, { ranking }: Outcome): BreakdownRow {
    const key = this.budget.left > 0 && this.rows.size < (ranking ? MOST_TAG_ROWS : MOST_ROWS) ? name : null;
    let row = this.rows.get(key);
    if (!row) {
      const [earlier, previous, current] = [newEvidence(), newEvidence(), newEvidence()];
      row = { earlier, previous, current, previousFrom: 0, currentFrom: 0, newest: 0 };
      this.rows.set(key, row);
      this.budget.left--;
    }
    return row;
  }
}
