import type { DriftState } from '../../conformal/detectors/drift.js';
export interface CohortCounts {
  /** The sequence of its first prediction. */
  from: number;
  predictions: number;
  labels: number;
  weight: number;
  /** How many of its sets have an estimate, and how many of those are expected to cover. */
  estimatedSets: number;
  estimatedCovered: number;
}

export interface SumsByNameState {
  sums: Map<string, number>;
  total: number;
  slack: number;
}

export interface LateGroupsState {
  /** The sequence that the labels must reach for a group's own to be overdue. */
  until: Map<string, number>;
  /** The same for all groups, as some had no room. */
  othersUntil: number;
}

export interface CohortsState {
  alphas: number[];
  newest: number;
  newestLabelled: number;
  nextFrom: number;
  list: {
    counts: CohortCounts;
    cells: number[];
    sums: number[];
    groupPredictions: SumsByNameState;
    groupWeights: SumsByNameState;
  }[];
  lapsed: Map<string, number>;
  lateGroups: LateGroupsState;
}

export interface LabelWeightsState {
  /** Its place in `GROUPINGS`. */
  grouping: number;
  /** For each band of cells. */
  firstCells: number[];
  factors: number[];
}

export interface ShiftWatchState {
  detector: DriftState;
  seen: number;
  openUntil: number;
}

export interface ModelTrafficState {
  /** The profiles of the latest predictions, oldest first: up to the last review, and since. */
  recent: number[];
  fresh: number[];
  reviews: number;
  scoresPaidFor: number;
  outlook: { coverage?: number; shareOutOfReach: number };
  cohorts: CohortsState;
  shift: ShiftWatchState;
  weights?: LabelWeightsState;
}
