import type { CoverageCounts } from '../../conformal/metrics.js';
import { addWeights, EvidenceSum, labelsIn } from '../../records/evidence.js';
import { type DuePeriod, duesOf } from './due.js';
import { asAudited, BY_GROUP, FACETS, facetOf } from './kinds.js';
import type { Ledger } from './ledger.js';
import { type LabelTable, TOP_ANSWER } from './period.js';
import { type Cell, type Pooling, poolCells } from './pools.js';
import type { Doubt } from './reviewers.js';

/** Picks events by their kind, and by the first sequence of their period. */
export type Filter = (kind: number, from: number) => boolean;
/** Picks a block of each row, or -1 for none. */
export type BlockOf = (table: LabelTable) => number;

export interface Range {
  /** It reaches back from the newest period until it has this many labels. */
  labels: number;
  /** Only the periods that have labels for sets at this alpha. */
  alpha?: number;
  facets?: readonly number[];
  /** Labels are known to have stopped, so none is awaited. */
  haveStopped?: boolean;
  /** Young periods stay even if they show a gap. */
  keepsYoung?: boolean;
  /** In the place of the ledger's own. */
  doubt?: Doubt;
}

/** Some of a range's events, as their labels show them. */
export interface Estimate {
  /** Each label is weighted by the predictions that it stands for. */
  counts: CoverageCounts;
  /** The same labels with only their own weights. */
  asLabelled: CoverageCounts;
  /** Those that are not awaited, and the share of them that no labels speak for. */
  predictions: number;
  unverifiedShare: number;
  /** The share of the labels that the figure is about. It leaves out those with no true tag, for one. */
  judgedShare: number;
}

const ALL: Filter = () => true;

/**
 * What a range of the ledger says of its traffic. Cells that get labels alike are pooled, and each pool's labels stand
 * for its predictions. Where all events are labelled, or a fair sample is, there is one pool and no weight.
 */
export class Reading {
  /** The facet that best explains which events have labels. */
  readonly pooling: Pooling;
  readonly poolings: Pooling[];
  /** Whether some labels stand for more predictions than others do. */
  isWeighted: boolean;
  /** Which events have labels is known to hang on something that the ledger does not hold. */
  isUnexplained = false;
  private readonly cells: Map<number, Cell>[][] = [];

  private constructor(
    readonly periods: readonly DuePeriod[],
    readonly auditsOnly: boolean,
    /** How many of the newest predictions should have had labels by now. */
    readonly overdue: number,
    /** The labels that depended on the answers are left out. */
    readonly doubt: Doubt,
    facets: readonly number[],
  ) {
    const isComplete = periods.every(({ period, due }) => labelsIn(period.labels) >= due);
    this.poolings = (isComplete ? [BY_GROUP] : facets).map((facet) => {
      this.cells[facet] = periods.map((each, at) => this.cellsOf(each, at, facet));
      const cells: Cell[] = [];
      for (const ofPeriod of this.cells[facet]) for (const cell of ofPeriod.values()) cells.push(cell);
      return poolCells(facet, cells);
    });
    this.pooling = this.poolings.reduce((best, each) => (each.gain > best.gain + 1 ? each : best));
    this.isWeighted = this.pooling.pools.filter(({ isUnverified }) => !isUnverified).length > 1;
  }

  static of(
    ledger: Ledger,
    {
      labels,
      alpha,
      facets = FACETS,
      haveStopped = false,
      keepsYoung,
      doubt = ledger.state.reviewers,
    }: Range,
  ): Reading {
    const auditsOnly =
      doubt.trusted === 'audits' || ledger.decidedLabels(labels === Infinity ? 'all' : 'latest') !== 'alike';
    const { periods, overdue } = duesOf(ledger, auditsOnly, haveStopped, doubt);
    const read = (candidates: DuePeriod[]): Reading => {
      let first = candidates.length;
      for (let count = 0; first > 0 && count < labels; ) {
        const { period } = candidates[--first];
        count += new EvidenceSum(auditsOnly).add(period.labels).labels - (period.emptyLabels ?? 0);
      }
      return new Reading(candidates.slice(first), auditsOnly, overdue, doubt, facets);
    };
    const atAlpha = periods.filter(
      ({ period }) => alpha === undefined || period.tables.some(({ alphas }) => alphas.includes(alpha)),
    );
    const reading = read(atAlpha);
    if (keepsYoung) return reading;
    // The labels of some kinds of event may only be slower than the rest, so a young period cannot show a gap.
    const isYoung = ({ at }: Cell): boolean => reading.periods[at].isYoung;
    const mature = atAlpha.filter((each) => !each.isYoung);
    const hasYoungGap = reading.poolings.some(({ pools }) =>
      pools.some(({ isUnverified, cells }) => isUnverified && cells.some(isYoung)),
    );
    return hasYoungGap && mature.some(({ period }) => labelsIn(period.labels) > 0) ? read(mature) : reading;
  }

  /** 0 if no labels were doubted. */
  get doubtedEnd(): number {
    const { doubtedFrom, doubtedEnd } = this.doubt;
    return doubtedEnd > doubtedFrom ? doubtedEnd : 0;
  }

  /** All labels, whether or not they count. */
  get labels(): number {
    return sumOver(this.periods, ({ period }) => labelsIn(period.labels));
  }

  /** Those that are not awaited. */
  get predictions(): number {
    return sumOver(this.periods, ({ due, lapsed }) => due + lapsed);
  }

  /** The share of them that no labels speak for. */
  get unverifiedShare(): number {
    const isWhole =
      !this.isUnexplained && this.poolings.every(({ pools }) => !pools.some((pool) => pool.isUnverified));
    return isWhole ? this.lapsedShare : this.estimate(() => -1).unverifiedShare;
  }

  /** The share of them that lies in gaps of time. */
  get lapsedShare(): number {
    return sumOver(this.periods, ({ lapsed }) => lapsed) / Math.max(1, this.predictions);
  }

  /** The facet in which most events are unverified. */
  get leastVerified(): Pooling {
    const unverifiedIn = (pooling: Pooling): number => this.unverifiedIn(pooling, ALL);
    return this.poolings.reduce((worst, each) => (unverifiedIn(each) > unverifiedIn(worst) ? each : worst));
  }

  /** The newest periods within each of which all kinds of event get labels alike. */
  get evenPeriods(): readonly DuePeriod[] {
    if (this.isUnexplained) return [];
    const isUneven = (cells: Map<number, Cell>): boolean =>
      new Set([...cells.values()].filter(({ due }) => due > 0).map(({ pool }) => pool)).size > 1;
    const even = this.periods.slice(this.cells[this.pooling.facet].findLastIndex(isUneven) + 1);
    return even.filter(({ period }) => period.from >= this.doubtedEnd);
  }

  /** Leaves each label to speak only for itself. */
  distrust(): void {
    this.isUnexplained = true;
    this.isWeighted = false;
  }

  estimate(blockOf: BlockOf, filter = ALL): Estimate {
    const { facet } = this.pooling;
    const [weighted, asLabelled] = [new EvidenceSum(this.auditsOnly), new EvidenceSum(this.auditsOnly)];
    const ofTags = new EvidenceSum(this.auditsOnly);
    let [due, lapsed] = [0, 0];
    for (const [at, each] of this.periods.entries()) {
      const { from, tables, predictions } = each.period;
      const cells = this.cells[facet][at];
      for (const cell of cells.values()) if (filter(cell.kind, from)) due += cell.due;
      if (each.lapsed > 0)
        lapsed += each.lapsed * (filter === ALL ? 1 : this.predictionsIn(each, filter, true) / predictions);
      for (const table of tables) {
        const block = blockOf(table);
        if (block < 0) continue;
        table.rows.forEach((row, kind) => {
          const pool = facetOf(kind) === facet && filter(kind, from) && cells.get(this.pooledAs(kind))?.pool;
          if (!pool) return;
          const factor = this.isWeighted && !pool.isUnverified ? pool.due / pool.weight : 1;
          weighted.add(table.evidence, row + block, factor);
          asLabelled.add(table.evidence, row + block);
          if (table.hasTags) ofTags.add(table.evidence, row + TOP_ANSWER, factor);
        });
      }
    }
    const ofKinds = this.isUnexplained
      ? Math.max(0, due - Math.max(asLabelled.weight, ofTags.weight))
      : Math.max(...this.poolings.map((pooling) => this.unverifiedIn(pooling, filter)));
    const predictions = due + lapsed;
    const unverifiedShare = predictions > 0 ? Math.min(1, (ofKinds + lapsed) / predictions) : 0;
    const judgedShare = ofTags.weight > weighted.weight ? weighted.weight / ofTags.weight : 1;
    return {
      counts: weighted.counts,
      asLabelled: asLabelled.counts,
      predictions,
      unverifiedShare,
      judgedShare,
    };
  }

  /** The share of the predictions that pass the filter, among those of the periods after this sequence. */
  shareOf(filter: Filter, after = 0): number | null {
    const periods = this.periods.filter(({ period }) => period.from > after && period.kinds.size > 0);
    const sumOf = (picks: Filter): number =>
      sumOver(periods, (each) => {
        const { period, due, lapsed } = each;
        return (
          this.predictionsIn(each, picks) * Math.min(1, (due + lapsed) / Math.max(1, period.predictions))
        );
      });
    return sumOf(ALL) > 0 ? sumOf(filter) / sumOf(ALL) : null;
  }

  private predictionsIn({ period: { kinds, from } }: DuePeriod, filter: Filter, isPooled = false): number {
    let predictions = 0;
    kinds.forEach((count, kind) => {
      if (facetOf(kind) === BY_GROUP && filter(isPooled ? this.pooledAs(kind) : kind, from))
        predictions += count;
    });
    return predictions;
  }

  private unverifiedIn({ pools }: Pooling, filter: Filter): number {
    const cells = pools.flatMap((pool) => (pool.isUnverified ? pool.cells : []));
    return sumOver(cells, ({ kind, at, due }) => (filter(kind, this.periods[at].period.from) ? due : 0));
  }

  private pooledAs(kind: number): number {
    return this.auditsOnly ? asAudited(kind) : kind;
  }

  private cellsOf({ period, due }: DuePeriod, at: number, facet: number): Map<number, Cell> {
    const cells = new Map<number, Cell>();
    const cellOf = (given: number): Cell => {
      const kind = this.pooledAs(given);
      let cell = cells.get(kind);
      if (!cell) {
        cell = { kind, at, due: 0, predictions: 0, labels: 0, weight: 0, squaredWeight: 0, pool: undefined };
        cells.set(kind, cell);
      }
      return cell;
    };
    for (const { alphas, rows, evidence } of period.tables) {
      rows.forEach((row, kind) => {
        if (facetOf(kind) !== facet) return;
        const cell = cellOf(kind);
        if (alphas.length > 0) addWeights(cell, evidence, row, this.auditsOnly);
      });
    }
    const isComplete = labelsIn(period.labels) >= due;
    if (isComplete || period.kinds.size === 0) {
      // The labels are all that is due, or all that there is to go by.
      const scale = isComplete ? 1 : due / new EvidenceSum(this.auditsOnly).add(period.labels).weight;
      for (const cell of cells.values())
        cell.due = cell.predictions = cell.weight > 0 ? cell.weight * scale : 0;
      return cells;
    }
    period.kinds.forEach((count, kind) => {
      if (facetOf(kind) !== facet || due === 0) return;
      const cell = cellOf(kind);
      cell.due += (count * due) / period.predictions;
      cell.predictions += count;
    });
    return cells;
  }
}

function sumOver<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
