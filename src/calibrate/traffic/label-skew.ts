import { CoverageCounts } from '../../conformal/metrics.js';
import { MOST_UNVERIFIED_SHARE } from '../../records/summary.js';
import { CellCounts, countCells } from './cell-counts.js';
import {
  COVERED_SQUARED_WEIGHT,
  COVERED_WEIGHT,
  columnOfAlpha,
  LABELS,
  SQUARED_WEIGHT,
  WEIGHT,
  WEIGHTED_SIZE,
} from './cell-table.js';
import { BY_DIFFICULTY, GROUPINGS, type Grouping } from './cells.js';
import type { Cohort } from './cohorts.js';
import { findGaps } from './gaps.js';
import { LabelWeights } from './label-weights.js';
import { skewEvidence } from './skew-test.js';

/** The cells of one grouping that no labels speak for. */
export interface Gaps {
  grouping: Grouping;
  runs: CellCounts[][];
  /** Of the predictions that were compared. */
  share: number;
}

export type Standing = 'fair' | 'weighted' | 'unverified';

/** How the labelled events of some cohorts differ from all of their events. */
export class LabelSkew {
  private constructor(
    private readonly cohorts: readonly Cohort[],
    private readonly passed: readonly Cohort[],
    readonly weights: LabelWeights,
    /** In the grouping where they are largest. */
    readonly gaps: Gaps,
    private readonly predictionsPerWeight: number,
  ) {}

  /** Compares the first `passedCount` cohorts. Undefined if their labels are a fair sample, as far as can be told. */
  static of(cohorts: readonly Cohort[], passedCount: number): LabelSkew | undefined {
    const passed = cohorts.slice(0, passedCount).filter(({ predictions }) => predictions > 0);
    const isPartial = ({ labels, weight, predictions }: Cohort): boolean =>
      labels > 0 && (labels < predictions || weight > labels);
    if (!passed.some(isPartial)) return undefined;
    const views = GROUPINGS.map((grouping) => {
      const cells = countCells(passed, grouping);
      // A few labels from before the rule for labelling changed do not speak for what came after.
      const later = countCells(passed.slice(passed.length >> 1), grouping);
      const gaps = largest([gapsIn(cells, grouping), gapsIn(later, grouping)]);
      return { ...gaps, cells, evidence: skewEvidence(cells, grouping) };
    });
    const gaps = largest(views);
    const clearest = views.reduce((best, view) => (view.evidence > best.evidence ? view : best), gaps);
    if (clearest.evidence === 0 && gaps.share === 0) return undefined;
    const unverified = new Set(clearest.runs.flat().map(({ cell }) => cell));
    const verified = clearest.cells.filter(({ cell }) => !unverified.has(cell));
    const { predictions, weight } = CellCounts.sum(verified);
    return new LabelSkew(
      cohorts,
      passed,
      LabelWeights.learn(verified, clearest.grouping),
      gaps,
      predictions / weight,
    );
  }

  /**
   * What the labels are worth for the events in some cells of `BY_DIFFICULTY`: they are a fair sample of those, or
   * weights make them one, or neither. Weights by answer cannot be applied to a part of the cells by difficulty.
   */
  standingIn(isIncluded: (cell: number) => boolean): Standing {
    const { gaps, weights, passed } = this;
    if (weights.grouping !== BY_DIFFICULTY) return 'unverified';
    const cellsOf = (cohorts: readonly Cohort[]): CellCounts[] =>
      countCells(cohorts, BY_DIFFICULTY).filter(({ cell }) => isIncluded(cell));
    // These cells may be labelled more or less often than the rest, as long as they are labelled alike.
    const cells = cellsOf(
      passed.map((cohort) => {
        const { weight, predictions } = CellCounts.sum(cellsOf([cohort]));
        return { ...cohort, weight, predictions: Math.max(1, predictions) };
      }),
    );
    const all = CellCounts.sum(cells);
    const inGaps = CellCounts.sum(gaps.runs.flat().filter(({ cell }) => isIncluded(cell)));
    const unverifiedShare =
      gaps.grouping === BY_DIFFICULTY ? inGaps.predictions / all.predictions : gaps.share;
    if (unverifiedShare > MOST_UNVERIFIED_SHARE) return 'unverified';
    return all.labels > 0 && skewEvidence(cells, BY_DIFFICULTY) > 0 ? 'weighted' : 'fair';
  }

  /** The sets at one alpha, each label weighted by the predictions that it stands for. */
  counts(placeOfAlpha: number, isIncluded: (cell: number) => boolean = () => true): CoverageCounts {
    const { weights, predictionsPerWeight } = this;
    const { first, end } = weights.grouping;
    const total = new CoverageCounts().save();
    for (const { cells, sums, width } of this.cohorts.map(({ table }) => table)) {
      for (const [row, cell] of cells.entries()) {
        const start = row * width;
        if (cell < first || cell >= end || !isIncluded(cell) || sums[start + LABELS] === 0) continue;
        const factor = weights.factorOfCell(cell) * predictionsPerWeight;
        const atAlpha = start + columnOfAlpha(placeOfAlpha);
        total.count += sums[start + LABELS];
        total.weight += factor * sums[start + WEIGHT];
        total.squaredWeight += factor ** 2 * sums[start + SQUARED_WEIGHT];
        total.coveredWeight += factor * sums[atAlpha + COVERED_WEIGHT];
        total.coveredSquaredWeight += factor ** 2 * sums[atAlpha + COVERED_SQUARED_WEIGHT];
        total.weightedSize += factor * sums[atAlpha + WEIGHTED_SIZE];
      }
    }
    return CoverageCounts.restore(total);
  }
}

function gapsIn(cells: readonly CellCounts[], grouping: Grouping): Gaps {
  const runs = findGaps(cells, grouping);
  return {
    grouping,
    runs,
    share: CellCounts.sum(runs.flat()).predictions / CellCounts.sum(cells).predictions,
  };
}

function largest<Found extends Gaps>(found: readonly Found[]): Found {
  return found.reduce((best, each) => (each.share > best.share ? each : best));
}
