import { SIZE_STRATA, sizeStratum } from '../../conformal/metrics.js';
import { type Correction, hasScores, type Outcome } from '../../records/events.js';
import { labelsIn } from '../../records/evidence.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { Breakdown, type BreakdownRows, type RowBudget } from './breakdown.js';
import { History, type HistoryState, newHistoryState, type Span, type SpanEnd } from './history.js';

export interface AlphaStatisticsState {
  alpha: number;
  warmingLabels: number;
  /** The latest label's place among the labels of all models, and its time. */
  lastLabel: number;
  lastLabelAtMs: number;
  history: HistoryState;
  byTruth: BreakdownRows;
  byGroup: BreakdownRows;
  bySize: BreakdownRows;
  /** For tags, and by class: the sets that held each one, which miss where it was not true. */
  byMember?: BreakdownRows;
}

export function newAlphaState(alpha: number): AlphaStatisticsState {
  const breakdowns = { byTruth: new Map(), byGroup: new Map(), bySize: new Map() };
  return {
    alpha,
    warmingLabels: 0,
    lastLabel: 0,
    lastLabelAtMs: 0,
    history: newHistoryState(),
    ...breakdowns,
  };
}

/** What the charts and tables draw of one model's sets at one alpha. A set counts only under the alpha that it was made at. */
export class AlphaStatistics {
  readonly alpha: number;
  readonly history: History;
  readonly byTruth: Breakdown;
  readonly byGroup: Breakdown;
  readonly bySize: Breakdown;
  byMember: Breakdown | undefined;

  constructor(
    readonly state: AlphaStatisticsState,
    private readonly budget: RowBudget,
  ) {
    this.alpha = state.alpha;
    this.history = new History(state.history);
    this.byTruth = new Breakdown(budget, state.byTruth);
    this.byGroup = new Breakdown(budget, state.byGroup);
    this.bySize = new Breakdown({ left: SIZE_STRATA.length }, state.bySize);
    if (state.byMember) this.byMember = new Breakdown(budget, state.byMember);
  }

  /** `at` is this alpha's place among the outcome's own, and `sequence` the event's place in the ledger. */
  record(outcome: Outcome, at: number, sequence: number, atLabel: number): void {
    const { state } = this;
    this.add(outcome, at, sequence);
    state.lastLabel = atLabel;
    if (outcome.timeMs > state.lastLabelAtMs) state.lastLabelAtMs = outcome.timeMs;
  }

  /** False if the earlier label never counted here. */
  correct(correction: Correction, at: number, sequence: number): boolean {
    const { state } = this;
    const { before, after } = correction;
    if (!hasScores(before)) {
      if (state.lastLabel === 0) return false;
      this.addToRows(before, at, sequence, -1);
      if (after) this.add(after, at, sequence);
      return true;
    }
    const judged = after && hasScores(after) ? after : undefined;
    if (!this.history.correct({ before, after: judged }, at)) return false;
    this.addToRows(before, at, sequence, -1);
    if (after) this.addToRows(after, at, sequence, 1);
    if (!judged && before.warming && state.warmingLabels > 0) {
      state.warmingLabels--;
      for (const { end } of state.history.spans)
        end.warmingLabels = Math.min(end.warmingLabels, state.warmingLabels);
    }
    return true;
  }

  /** How things stand now. An alpha that is no longer promised has no threshold. */
  spanEnd(calibration: ModelCalibration): SpanEnd {
    const { pooled } = calibration;
    const { missRates } = calibration.settings;
    const { alpha, lastLabel, lastLabelAtMs, warmingLabels } = this.state;
    const at = missRates.findIndex((missRate) => missRate.alpha === alpha);
    return {
      atLabel: lastLabel,
      timeMs: lastLabelAtMs,
      warmingLabels,
      alpha,
      threshold: at < 0 ? Infinity : calibration.thresholdsOf(pooled).thresholds[at],
      plainThreshold: at < 0 ? Infinity : pooled.window.threshold(missRates[at]),
    };
  }

  /** Every label once, oldest first: the closed spans, and then the open one. */
  spans(calibration: ModelCalibration): Span[] {
    const { spans, open } = this.state.history;
    if (labelsIn(open) === 0) return spans;
    const isCloseUp = spans.at(-1)?.isCloseUp ?? false;
    return [...spans, { evidence: open, end: this.spanEnd(calibration), isCloseUp }];
  }

  release(): void {
    this.byTruth.release();
    this.byGroup.release();
    this.byMember?.release();
  }

  private add(outcome: Outcome, at: number, sequence: number): void {
    this.addToRows(outcome, at, sequence, 1);
    if (!hasScores(outcome)) return;
    this.history.add(outcome, at);
    if (outcome.warming) this.state.warmingLabels++;
  }

  private addToRows(outcome: Outcome, at: number, sequence: number, sign: number): void {
    const { truths, group, ranking, members } = outcome;
    const loss = outcome.losses[at];
    const size = outcome.sizes[at];
    if (ranking || (members && at === 0)) this.addMembers(outcome, size, sequence, sign);
    if (!hasScores(outcome)) return;
    for (let i = 0; i < truths.length; i++)
      this.byTruth.add(
        truths[i],
        outcome,
        ranking ? Number(ranking.places[i] >= size) : loss,
        size,
        sequence,
        sign,
      );
    if (group !== undefined) this.byGroup.add(group, outcome, loss, size, sequence, sign);
    if (at < outcome.sizes.length)
      this.bySize.add(SIZE_STRATA[sizeStratum(size)], outcome, loss, size, sequence, sign);
  }

  private addMembers(outcome: Outcome, size: number, sequence: number, sign: number): void {
    const { members = [], truths, ranking } = outcome;
    const { names, places } = ranking ?? { names: members, places: [members.indexOf(truths[0])] };
    this.state.byMember ??= new Map();
    this.byMember ??= new Breakdown(this.budget, this.state.byMember);
    for (let place = 0; place < Math.min(size, names.length); place++)
      this.byMember.add(names[place], outcome, Number(!places.includes(place)), size, sequence, sign);
  }
}
