import { hasSet } from '../../records/profile.js';
import { CellCounts } from './cell-counts.js';
import { GROUPINGS, type Grouping } from './cells.js';
import type { LabelWeightsState } from './state.js';

/** Neighbouring cells share a weight until they have this many labels between them. */
const LABELS_PER_BAND = 8;

/**
 * What a label's own weight is multiplied by, so that each kind of event has the share among the labels that it
 * has in the traffic (post-stratification). Labels that carry true sample rates have those shares already, so no
 * rate counts twice. Over the labels that they were learnt from, the factors average 1.
 */
export class LabelWeights {
  readonly grouping: Grouping;
  private readonly factors: Float64Array;

  constructor(readonly state: LabelWeightsState) {
    const { firstCells, factors } = state;
    this.grouping = GROUPINGS[state.grouping];
    const { first, end } = this.grouping;
    this.factors = new Float64Array(end - first).fill(factors[0]);
    for (let band = 1; band < factors.length; band++)
      this.factors.fill(factors[band], firstCells[band] - first, (firstCells[band + 1] ?? end) - first);
  }

  /** `cells` must have a label, and leave out the gaps, for which no label can stand. */
  static learn(cells: readonly CellCounts[], grouping: Grouping): LabelWeights {
    const all = CellCounts.sum(cells);
    const bands = weightedBands(cells, grouping);
    return new LabelWeights({
      grouping: GROUPINGS.indexOf(grouping),
      firstCells: bands.map(({ cell }) => cell),
      factors: bands.map(({ predictions, weight }) => predictions / all.predictions / (weight / all.weight)),
    });
  }

  /** Held-out rows are taken to be a fair sample. */
  factorOf(profile: number): number {
    return hasSet(profile) ? this.factorOfCell(this.grouping.cellOf(profile)) : 1;
  }

  factorOfCell(cell: number): number {
    return this.factors[cell - this.grouping.first];
  }
}

/** Each band has a label. A few labels are kept apart from a well-labelled cell, which would drown them. */
function weightedBands(cells: readonly CellCounts[], { lineOf }: Grouping): CellCounts[] {
  const bands: CellCounts[] = [];
  let band: CellCounts | undefined;
  for (const [at, counts] of cells.entries()) {
    band = (band ?? new CellCounts(counts.cell)).add(counts);
    const next = cells.at(at + 1);
    const endsLine = !next || lineOf(next.cell) !== lineOf(counts.cell);
    const previous = bands.at(-1);
    if (band.labels > 0) {
      if (!endsLine && Math.max(band.labels, next.labels) < LABELS_PER_BAND) continue;
      bands.push(band);
    } else if (previous && (!next || (endsLine && lineOf(previous.cell) === lineOf(counts.cell)))) {
      previous.add(band);
    } else {
      continue;
    }
    band = undefined;
  }
  return bands;
}
