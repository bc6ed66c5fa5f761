import type { Outcome } from '../../records/events.js';
import { PREDICTIONS_PER_REVIEW } from '../../records/tally.js';
import { NO_GROUP } from '../../records/thresholds.js';
import { CellTable } from './cell-table.js';
import { LateGroups } from './late-groups.js';
import type { CohortCounts, CohortsState } from './state.js';
import { keepLargest, SumsByName } from './sums-by-name.js';
import { lapsesInOldest } from './unlabelled-groups.js';

/** Cohorts start short, so that a skew is seen early, and grow to this many predictions. */
const LONGEST_NEW_COHORT = 1024;
const MOST_COHORTS = 12;
/** The cohorts that hold the last so many labels are the recent ones. */
const RECENT_LABELS = 2000;

/** The predictions from one sequence up to the next cohort's, and their labels, whenever those came. */
export interface Cohort extends CohortCounts {
  table: CellTable;
  /** Of the events that have a group. The two are kept apart, so that it does not matter which is counted first. */
  groupPredictions: SumsByName;
  groupWeights: SumsByName;
}

/**
 * One model's predictions and labels, kept by when the prediction was made. Labels are compared only with the
 * predictions of their own cohort, so neither lateness nor the order of a burst looks like a skew.
 */
export class Cohorts {
  /** Oldest first. The first holds all that is not recent, and the last is open. */
  list: Cohort[];
  /**
   * By group, the predictions of the first cohort that date from while the group got no labels. Merging would hide
   * them among those that had labels. A label for that cohort shows that the group is only slow, and clears its count.
   */
  lapsed = new Map<string, number>();
  /** The highest sequences that have been seen on a prediction, and on a label. */
  private newest = 0;
  private newestLabelled = 0;
  private nextFrom = 0;
  private readonly lateGroups = new LateGroups();

  constructor(private readonly alphas: readonly number[]) {
    this.list = [this.newCohort(0)];
  }

  addPrediction(sequence: number, profile: number, group: string): void {
    const cohort = this.cohortOf(sequence);
    cohort.predictions++;
    cohort.table.addPrediction(profile);
    if (group !== NO_GROUP) cohort.groupPredictions.add(group, 1);
    if (sequence > this.newest) this.newest = sequence;
  }

  /** `times` is -1 to take a label back. */
  addLabel(outcome: Outcome, times: 1 | -1): void {
    if (!this.isAt(outcome.alphas)) return;
    const cohort = this.cohortOf(outcome.sequence);
    cohort.labels += times;
    cohort.weight += times * outcome.weight;
    cohort.table.addLabel(outcome, times);
    if (outcome.sequence > this.newestLabelled) this.newestLabelled = outcome.sequence;
    if (outcome.group !== undefined) cohort.groupWeights.add(outcome.group, times * outcome.weight);
  }

  /** After `addLabel`, for an event's first label. A correction says nothing of how late its group's labels come. */
  noteDelay({ alphas, group = NO_GROUP, sequence }: Outcome): void {
    if (!this.isAt(alphas)) return;
    const cohort = this.cohortOf(sequence);
    if (cohort.groupWeights.state.total <= 0) return;
    const labels = this.list.reduce((sum, each) => sum + each.labels, 0);
    this.lateGroups.noteLabel(
      group,
      sequence,
      this.newestLabelled,
      this.newestLabelled / Math.max(1, labels),
    );
    if (cohort === this.list[0]) this.lapsed.delete(group);
  }

  /** Whether the group's labels have lately been so far behind the others that more may yet come. */
  isAwaited(group: string): boolean {
    return this.lateGroups.isAwaited(group, this.newestLabelled);
  }

  /** Notes the coverage that is expected of this many sets, which were made up to that sequence. */
  addEstimate(sequence: number, sets: number, coverage: number): void {
    const cohort = this.cohortOf(sequence);
    cohort.estimatedSets += sets;
    cohort.estimatedCovered += sets * coverage;
  }

  /** How many cohorts, from the oldest, the labels have passed. In later ones they are still coming. */
  get passedCount(): number {
    const reached = Math.min(this.newest, this.newestLabelled);
    return Math.max(
      0,
      this.list.findLastIndex(({ from }) => from - 1 <= reached),
    );
  }

  /** How many sets were made after the newest one with a label. */
  get setsAfterLabels(): number {
    return Math.max(0, this.newest - this.newestLabelled);
  }

  /** The coverage that is expected of the sets that were made after the newest one with a label. */
  get estimatedCoverage(): number | undefined {
    let sets = 0;
    let covered = 0;
    for (const [at, { from, estimatedSets, estimatedCovered }] of this.list.entries()) {
      const last = (this.list[at + 1]?.from ?? this.newest + 1) - 1;
      if (last <= this.newestLabelled) continue;
      const waitingShare = Math.min(1, (last - this.newestLabelled) / (last + 1 - from));
      sets += waitingShare * estimatedSets;
      covered += waitingShare * estimatedCovered;
    }
    return sets > 0 ? covered / sets : undefined;
  }

  /** Keeps the room bounded. */
  tidy(): void {
    const { list, lapsed } = this;
    const labelsAfter = (at: number): number =>
      list.slice(at + 1, this.passedCount).reduce((sum, { labels }) => sum + labels, 0);
    while (labelsAfter(1) >= RECENT_LABELS) {
      for (const [group, predictions] of lapsesInOldest(list.slice(0, this.passedCount)))
        lapsed.set(group, (lapsed.get(group) ?? 0) + predictions);
      keepLargest(lapsed);
      this.mergeWithNext(0);
    }
    while (list.length > MOST_COHORTS) {
      const pairs = list.slice(1, -2).map(({ from }, at) => list[at + 3].from - from);
      this.mergeWithNext(1 + pairs.indexOf(Math.min(...pairs)));
    }
  }

  save(): CohortsState {
    const { alphas, newest, newestLabelled, nextFrom, lapsed } = this;
    const list = this.list.map(({ table, groupPredictions, groupWeights, ...counts }) => ({
      counts,
      cells: table.cells,
      sums: table.sums,
      groupPredictions: groupPredictions.state,
      groupWeights: groupWeights.state,
    }));
    return {
      alphas: [...alphas],
      newest,
      newestLabelled,
      nextFrom,
      list,
      lapsed,
      lateGroups: this.lateGroups.state,
    };
  }

  /** On a new one, which stays empty if the alphas have changed. */
  restore({ alphas, list, lapsed, lateGroups, ...sequences }: CohortsState): void {
    if (!this.isAt(alphas)) return;
    Object.assign(this, sequences);
    this.lapsed = new Map(lapsed);
    this.lateGroups.state = { ...lateGroups, until: new Map(lateGroups.until) };
    this.list = list.map(({ counts, cells, sums, groupPredictions, groupWeights }) => ({
      ...counts,
      table: new CellTable(alphas.length, [...cells], [...sums]),
      groupPredictions: new SumsByName(groupPredictions),
      groupWeights: new SumsByName(groupWeights),
    }));
  }

  private isAt(alphas: readonly number[]): boolean {
    return (
      alphas === this.alphas ||
      (alphas.length === this.alphas.length && alphas.every((alpha, i) => alpha === this.alphas[i]))
    );
  }

  /** Cohorts begin on a fixed grid, so it does not matter whether a label or its prediction is counted first. */
  private cohortOf(sequence: number): Cohort {
    const { list } = this;
    if (sequence >= this.nextFrom) {
      let length = PREDICTIONS_PER_REVIEW;
      while (length < LONGEST_NEW_COHORT && 8 * length < sequence) length *= 2;
      const from = Math.floor((sequence - 1) / length) * length + 1;
      list.push(this.newCohort(from));
      this.nextFrom = from + length;
    }
    let at = list.length - 1;
    while (list[at].from > sequence) at--;
    return list[at];
  }

  private mergeWithNext(at: number): void {
    const cohort = this.list[at];
    const [next] = this.list.splice(at + 1, 1);
    cohort.predictions += next.predictions;
    cohort.labels += next.labels;
    cohort.weight += next.weight;
    cohort.estimatedSets += next.estimatedSets;
    cohort.estimatedCovered += next.estimatedCovered;
    cohort.table.merge(next.table);
    cohort.groupPredictions.merge(next.groupPredictions);
    cohort.groupWeights.merge(next.groupWeights);
  }

  private newCohort(from: number): Cohort {
    const table = new CellTable(this.alphas.length);
    return {
      from,
      predictions: 0,
      labels: 0,
      weight: 0,
      estimatedSets: 0,
      estimatedCovered: 0,
      table,
      groupPredictions: new SumsByName(),
      groupWeights: new SumsByName(),
    };
  }
}
