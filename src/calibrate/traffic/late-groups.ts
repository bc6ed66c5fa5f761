import type { LateGroupsState } from './state.js';
import { keepLargest } from './sums-by-name.js';

/** A group's next labels may be this many times as late as its last. */
const PATIENCE = 2;
/** One label adds at most the time of this many other labels, so a straggler cannot excuse a group that has stopped. */
const MOST_LABELS_EARNED = 1000;

/**
 * How long to wait for groups whose labels come later than other labels do, such as in a nightly batch. Time is told by
 * `reached`, the highest sequence that any label has had.
 */
export class LateGroups {
  state: LateGroupsState = { until: new Map(), othersUntil: 0 };

  noteLabel(group: string, sequence: number, reached: number, predictionsPerLabel: number): void {
    const { state } = this;
    const before = Math.max(reached, state.until.get(group) ?? 0);
    const until = Math.min(
      reached + PATIENCE * (reached - sequence),
      before + MOST_LABELS_EARNED * predictionsPerLabel,
    );
    if (until <= before) return;
    state.until.set(group, until);
    state.othersUntil = Math.max(state.othersUntil, keepLargest(state.until));
  }

  isAwaited(group: string, reached: number): boolean {
    return reached < Math.max(this.state.until.get(group) ?? 0, this.state.othersUntil);
  }
}
