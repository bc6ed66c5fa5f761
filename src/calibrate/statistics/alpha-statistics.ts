import { CoverageCounts, SIZE_STRATA, sizeStratum } from '../../conformal/metrics.js';
import { type Correction, type Outcome, tagOf } from '../../records/events.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { Breakdown, type RowBudget } from './breakdown.js';
import { History, type Span } from './history.js';
import type { JudgedSet } from './runs.js';
import type { AlphaStatisticsState, SpanEnd } from './state.js';

/** The figures of one model's sets at one alpha. A set counts only under the alpha that it was made at. */
export class AlphaStatistics {
  readonly counts: AlphaStatisticsState['counts'];
  readonly history: History;
  readonly byClass: Breakdown;
  readonly byGroup: Breakdown;
  readonly bySize: Breakdown;

  constructor(
    readonly alpha: number,
    budget: RowBudget,
    state?: AlphaStatisticsState,
  ) {
    this.counts = state?.counts ?? {
      warmingLabels: 0,
      lastLabel: 0,
      lastLabelAtMs: 0,
      unsizedWeight: 0,
      unsizedCoveredWeight: 0,
    };
    this.history = new History(state?.history);
    this.byClass = new Breakdown(budget, state?.byClass);
    this.byGroup = new Breakdown(budget, state?.byGroup);
    this.bySize = new Breakdown({ left: SIZE_STRATA.length }, state?.bySize);
  }

  /** `at` is this alpha's place among the outcome's own. */
  record(outcome: Outcome, at: number, atLabel: number): void {
    const { className, group, timeMs, weight } = outcome;
    const { counts } = this;
    const covered = (outcome.misses & (1 << at)) === 0;
    const setSize = at === 0 ? outcome.setSize : outcome.laterSizes.at(at - 1);
    if (setSize === undefined) {
      counts.unsizedWeight += weight;
      if (covered) counts.unsizedCoveredWeight += weight;
      return;
    }
    this.history.add(tagOf(outcome), covered, setSize, weight);
    this.byClass.row(className).add(covered, setSize, weight);
    this.bySize.row(SIZE_STRATA[sizeStratum(setSize)]).add(covered, setSize, weight);
    if (group !== undefined) this.byGroup.row(group).add(covered, setSize, weight);
    if (outcome.warming) counts.warmingLabels++;
    counts.lastLabel = atLabel;
    if (timeMs > counts.lastLabelAtMs) counts.lastLabelAtMs = timeMs;
  }

  /** False if the earlier label never counted here, as when the model has been forgotten since. */
  correct({ before, after }: Correction, at: number): boolean {
    const { history, counts, byClass } = this;
    const age = history.ageOf(tagOf(before), before.timeMs);
    if (age === undefined) return false;
    const depth = age / this.total.count;
    const leaving = judgedSet(before, at);
    const entering = after && judgedSet(after, at);
    history.exchange(age, leaving, entering);
    this.bySize.exchange(SIZE_STRATA[sizeStratum(leaving.setSize)], depth, leaving, entering);
    if (before.group !== undefined) this.byGroup.exchange(before.group, depth, leaving, entering);
    byClass.exchange(before.className, depth, leaving, undefined);
    if (after) byClass.exchange(after.className, depth, undefined, entering);
    if (!after && before.warming && counts.warmingLabels > 0) {
      counts.warmingLabels--;
      for (const { end } of history.spans)
        end.warmingLabels = Math.min(end.warmingLabels, counts.warmingLabels);
    }
    return true;
  }

  get total(): CoverageCounts {
    const total = new CoverageCounts();
    for (const row of this.bySize.rows.values()) total.merge(row.total);
    return total;
  }

  /** How things stand now. An alpha that is no longer promised has no threshold. */
  spanEnd({ pooled, settings: { missRates } }: ModelCalibration): SpanEnd {
    const { alpha, counts } = this;
    const at = missRates.findIndex((missRate) => missRate.alpha === alpha);
    return {
      atLabel: counts.lastLabel,
      timeMs: counts.lastLabelAtMs,
      warmingLabels: counts.warmingLabels,
      alpha,
      threshold: at < 0 ? Infinity : pooled.current.thresholds[at],
      plainThreshold: at < 0 ? Infinity : pooled.window.threshold(missRates[at]),
    };
  }

  /** Every label once, oldest first: the closed spans, and then the open one. */
  spans(calibration: ModelCalibration): Span[] {
    const { spans, open } = this.history;
    if (open.count === 0) return spans;
    return [
      ...spans,
      { counts: open, end: this.spanEnd(calibration), isCloseUp: spans.at(-1)?.isCloseUp ?? false },
    ];
  }

  release(): void {
    this.byClass.release();
    this.byGroup.release();
  }

  save(): AlphaStatisticsState {
    return {
      alpha: this.alpha,
      counts: this.counts,
      history: this.history.save(),
      byClass: this.byClass.save(),
      byGroup: this.byGroup.save(),
      bySize: this.bySize.save(),
    };
  }
}

function judgedSet({ misses, setSize, laterSizes, weight }: Outcome, at: number): JudgedSet {
  return { covered: (misses & (1 << at)) === 0, setSize: at === 0 ? setSize : laterSizes[at - 1], weight };
}
