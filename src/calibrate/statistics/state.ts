import type { CoverageCountsState } from '../../conformal/metrics.js';
import type { LabelSums } from '../../records/summary.js';
import type { Counters, Tally } from '../../records/tally.js';
/** Each row has its earlier, previous and current counts. Null names the row for all names past the limit. */
export type BreakdownState = Map<string | null, CoverageCountsState[]>;

/** How things stood at the last label of a span. Thresholds may be infinite. */
export interface SpanEnd {
  /** How many labels had been joined, for all models. */
  atLabel: number;
  timeMs: number;
  /** How many of the model's labels so far were for warming sets. */
  warmingLabels: number;
  alpha: number;
  threshold: number;
  /** Without the guard. */
  plainThreshold: number;
}

export interface HistoryState {
  open: CoverageCountsState;
  spans: { counts: CoverageCountsState; end: SpanEnd; isCloseUp: boolean }[];
  tags: number[];
  closeUpSpansLeft: number;
  closedSinceMerge: number;
}

export interface AlphaStatisticsState {
  /** Absent where format 2 did not record the first alpha. */
  alpha?: number;
  counts: {
    warmingLabels: number;
    /** The latest label's place among the labels of all models, and its time. */
    lastLabel: number;
    lastLabelAtMs: number;
    /** At later alphas, format 2 kept no set sizes, and only these sums. */
    unsizedWeight: number;
    unsizedCoveredWeight: number;
  };
  history?: HistoryState;
  byClass?: BreakdownState;
  byGroup?: BreakdownState;
  bySize?: BreakdownState;
}

export interface DecisionStatisticsState {
  counts: {
    maxError: number;
    /** How many predictions the model had had before this limit. */
    since: number;
    decided: number;
    audited: number;
    ignoredLabels: number;
  };
  checked: CoverageCountsState[];
}

export interface ModelStatisticsState {
  counts: {
    amended: LabelSums;
    predictions: number;
    warming: number;
    setSizeSum: number;
    setSizes: number[];
    unlistedLabels: number;
  };
  /** Today's alphas, and then earlier ones. */
  byAlpha: AlphaStatisticsState[];
  decisions?: DecisionStatisticsState;
}

export interface RecentQuantilesState {
  centroids: { mean: number; n: number }[];
  fresh: number[];
}

export interface StatisticsState {
  counters: Counters;
  totals: {
    /** How many labels have been retracted from `labelled`, and how many have left `unlistedLabels`. */
    withdrawn: number;
    withdrawnUnlisted: number;
    predictions: number;
    setSizeSum: number;
    labelled: number;
    unlistedLabels: number;
    weight: number;
    coveredWeight: number;
  };
  delaysMs: RecentQuantilesState;
  models: Map<string, ModelStatisticsState>;
  comparisons: Tally['comparisons'];
}
