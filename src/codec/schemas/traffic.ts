import { list, mapOf, number, numbers, optional, struct, text, type ValueOf } from '../schema.js';
import { drift } from './alerts.js';

const cohortCounts = struct({
  /** The sequence of its first prediction. */
  from: ['from', number],
  predictions: ['predictions', number],
  labels: ['labels', number],
  weight: ['weight', number],
  /** How many of its sets have an estimate, and how many of those are expected to cover. */
  estimatedSets: ['estimatedSets', number],
  estimatedCovered: ['estimatedCovered', number],
});
export type CohortCounts = ValueOf<typeof cohortCounts>;

const sumsByName = struct({
  sums: ['sums', mapOf(text, number)],
  total: ['total', number],
  slack: ['slack', number],
});
export type SumsByNameState = ValueOf<typeof sumsByName>;

const lateGroups = struct({
  /** The sequence that the labels must reach for a group's own to be overdue. */
  until: ['until', mapOf(text, number)],
  /** The same for all groups, as some had no room. */
  othersUntil: ['othersUntil', number],
});
export type LateGroupsState = ValueOf<typeof lateGroups>;

const cohorts = struct({
  alphas: ['alphas', numbers],
  newest: ['newest', number],
  newestLabelled: ['newestLabelled', number],
  nextFrom: ['nextFrom', number],
  list: [
    'list',
    list(
      struct({
        counts: ['counts', cohortCounts],
        cells: ['cells', numbers],
        sums: ['sums', numbers],
        groupPredictions: ['groupPredictions', sumsByName],
        groupWeights: ['groupWeights', sumsByName],
      }),
    ),
  ],
  lapsed: ['lapsed', mapOf(text, number)],
  lateGroups: ['lateGroups', lateGroups],
});
export type CohortsState = ValueOf<typeof cohorts>;

const labelWeights = struct({
  /** Its place in `GROUPINGS`. */
  grouping: ['grouping', number],
  /** For each band of cells. */
  firstCells: ['firstCells', numbers],
  factors: ['factors', numbers],
});
export type LabelWeightsState = ValueOf<typeof labelWeights>;

const shiftWatch = struct({
  detector: ['detector', drift],
  seen: ['seen', number],
  openUntil: ['openUntil', number],
});
export type ShiftWatchState = ValueOf<typeof shiftWatch>;

export const modelTraffic = struct({
  /** The profiles of the latest predictions, oldest first: up to the last review, and since. */
  recent: ['recent', numbers],
  fresh: ['fresh', numbers],
  reviews: ['reviews', number],
  scoresPaidFor: ['scoresPaidFor', number],
  outlook: [
    'outlook',
    struct({ coverage: ['coverage', optional(number)], shareOutOfReach: ['shareOutOfReach', number] }),
  ],
  cohorts: ['cohorts', cohorts],
  shift: ['shift', shiftWatch],
  weights: ['weights', optional(labelWeights)],
});
export type ModelTrafficState = ValueOf<typeof modelTraffic>;
