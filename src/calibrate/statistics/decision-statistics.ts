import { type Correction, isWouldBeDecision, type Outcome } from '../../records/events.js';
import type { Traffic } from '../../records/tally.js';
import { BreakdownRow } from './breakdown.js';
import type { JudgedSet } from './runs.js';
import type { DecisionStatisticsState } from './state.js';

/** The figures of one model's decisions under one limit. A checked decision is judged as a set of one class. */
export class DecisionStatistics {
  readonly counts: DecisionStatisticsState['counts'];
  readonly checked: BreakdownRow;

  /** `since` is the model's count of predictions. Figures that were saved under another limit start afresh. */
  constructor(maxError: number, since: number, state?: DecisionStatisticsState) {
    const kept = state?.counts.maxError === maxError ? state : undefined;
    this.counts = kept?.counts ?? { maxError, since, decided: 0, audited: 0, ignoredLabels: 0 };
    this.checked = new BreakdownRow(kept?.checked);
  }

  record(outcome: Outcome): void {
    if (!this.concerns(outcome)) return;
    if (outcome.weight > 0) this.checked.add(outcome.isTopClass, 1, outcome.weight);
    else this.counts.ignoredLabels++;
  }

  /** `predictions` is the model's count now, which says about how far back the label lies. */
  correct({ before, after }: Correction, predictions: number): void {
    if (!this.concerns(before)) return;
    const depth = Math.max(0, predictions - before.sequence) / Math.max(1, predictions - this.counts.since);
    this.checked.exchange(depth, asSet(before), after && asSet(after));
  }

  absorb({ decided, audited }: Traffic): void {
    this.counts.decided += decided;
    this.counts.audited += audited;
  }

  save(): DecisionStatisticsState {
    return { counts: this.counts, checked: this.checked.save() };
  }

  private concerns(outcome: Outcome): boolean {
    return isWouldBeDecision(outcome) && outcome.sequence > this.counts.since;
  }
}

function asSet({ isTopClass, weight }: Outcome): JudgedSet {
  return { covered: isTopClass, setSize: 1, weight };
}
