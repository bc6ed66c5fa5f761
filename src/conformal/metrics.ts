const Z_95 = 1.959963984540054;
/** No weight is below 1, so a difference this small between sums of weights is rounding error. */
const ROUNDING = 1e-3;

/** The sums behind a `CoverageCounts`: plain numbers, fit for JSON. */
export interface CoverageCountsState {
  count: number;
  weight: number;
  coveredWeight: number;
  squaredWeight: number;
  coveredSquaredWeight: number;
  weightedSize: number;
  emptyWeight: number;
  singleWeight: number;
}

export interface Interval {
  low: number;
  high: number;
}

/** Weighted coverage and set size over judged sets. Its shares and means are NaN until it has one. */
export class CoverageCounts {
  private readonly sums: CoverageCountsState = {
    count: 0,
    weight: 0,
    coveredWeight: 0,
    squaredWeight: 0,
    coveredSquaredWeight: 0,
    weightedSize: 0,
    emptyWeight: 0,
    singleWeight: 0,
  };

  static restore(state: CoverageCountsState): CoverageCounts {
    return new CoverageCounts().addSums(state);
  }

  /** `weight` is one over the event's chance of being labelled. */
  add(covered: boolean, setSize: number, weight = 1): void {
    this.sums.count++;
    this.addWeight(covered, setSize, weight, weight * weight);
  }

  /** Takes back an `add`. */
  remove(covered: boolean, setSize: number, weight = 1): void {
    const { sums } = this;
    sums.count--;
    this.addWeight(covered, setSize, -weight, -weight * weight);
    // Sums that should be 0 or equal must be so exactly, or a share could leave the range from 0 to 1.
    for (const name of Object.keys(sums) as (keyof CoverageCountsState)[])
      if (sums[name] < ROUNDING) sums[name] = 0;
    if (sums.weight - sums.coveredWeight < ROUNDING) sums.coveredWeight = sums.weight;
  }

  /** Adds the other's sets to these counts. */
  merge(other: CoverageCounts): this {
    return this.addSums(other.sums);
  }

  save(): CoverageCountsState {
    return { ...this.sums };
  }

  get count(): number {
    return this.sums.count;
  }

  get coverage(): number {
    return this.sums.coveredWeight / this.sums.weight;
  }

  get meanSetSize(): number {
    return this.sums.weightedSize / this.sums.weight;
  }

  get emptyShare(): number {
    return this.sums.emptyWeight / this.sums.weight;
  }

  get singleShare(): number {
    return this.sums.singleWeight / this.sums.weight;
  }

  /**
   * How many unweighted sets would tell as much about coverage. Kish's formula flatters a sample whose misses
   * carry the heavy weights, so the count implied by the weighted variance caps it.
   */
  get effectiveCount(): number {
    const { count, weight, squaredWeight, coveredSquaredWeight } = this.sums;
    if (count === 0) return 0;
    const p = this.coverage;
    const kish = weight ** 2 / squaredWeight;
    if (p === 0 || p === 1) return kish;
    const spread = coveredSquaredWeight * (1 - p) ** 2 + (squaredWeight - coveredSquaredWeight) * p ** 2;
    return Math.min(kish, (p * (1 - p) * weight ** 2) / spread);
  }

  /** The sets of one class, where none is larger. Empty sets are taken to weigh as the other misses do. */
  withoutEmptySets(): CoverageCounts {
    const { sums } = this;
    const missedWeight = sums.weight - sums.coveredWeight;
    if (sums.emptyWeight === 0) return this;
    const missedSquares = sums.squaredWeight - sums.coveredSquaredWeight;
    return CoverageCounts.restore({
      ...sums,
      count: Math.round((sums.count * sums.singleWeight) / sums.weight),
      weight: sums.singleWeight,
      squaredWeight: sums.squaredWeight - (missedSquares * sums.emptyWeight) / missedWeight,
      emptyWeight: 0,
    });
  }

  /** Wilson's interval for the coverage, `z` standard errors wide on each side: 95% by default. */
  interval(z = Z_95): Interval {
    const n = this.effectiveCount;
    if (n === 0) return { low: 0, high: 1 };
    const p = this.coverage;
    const centre = (n * p + z ** 2 / 2) / (n + z ** 2);
    const halfWidth = (z * Math.sqrt(n * p * (1 - p) + z ** 2 / 4)) / (n + z ** 2);
    return { low: p === 0 ? 0 : centre - halfWidth, high: p === 1 ? 1 : centre + halfWidth };
  }

  private addWeight(covered: boolean, setSize: number, weight: number, squaredWeight: number): void {
    const { sums } = this;
    sums.weight += weight;
    sums.squaredWeight += squaredWeight;
    sums.weightedSize += weight * setSize;
    if (covered) {
      sums.coveredWeight += weight;
      sums.coveredSquaredWeight += squaredWeight;
    }
    if (setSize === 0) sums.emptyWeight += weight;
    if (setSize === 1) sums.singleWeight += weight;
  }

  private addSums(state: CoverageCountsState): this {
    const { sums } = this;
    sums.count += state.count;
    sums.weight += state.weight;
    sums.coveredWeight += state.coveredWeight;
    sums.squaredWeight += state.squaredWeight;
    sums.coveredSquaredWeight += state.coveredSquaredWeight;
    sums.weightedSize += state.weightedSize;
    sums.emptyWeight += state.emptyWeight;
    sums.singleWeight += state.singleWeight;
    return this;
  }
}

/**
 * Minus the log of Chernoff's bound on so high a share among this many trials, or 0 if it is not above `chance`. A
 * normal tail would cry wolf where the trials are few.
 */
export function surpriseAbove(chance: number, share: number, trials: number): number {
  if (!(share > chance)) return 0;
  const ofRest = share < 1 ? (1 - share) * Math.log((1 - share) / (1 - chance)) : 0;
  return trials * (share * Math.log(share / chance) + ofRest);
}

/** The counts kept under a key, made on first use. */
export function countsFor<Key>(parts: Map<Key, CoverageCounts>, key: Key): CoverageCounts {
  let counts = parts.get(key);
  if (!counts) {
    counts = new CoverageCounts();
    parts.set(key, counts);
  }
  return counts;
}

/** The largest size in each stratum but the last, as in Angelopoulos, Bates, Malik and Jordan 2021. */
const STRATUM_LIMITS = [1, 3, 10, 100];

/** The names of the set-size strata, smallest first. */
export const SIZE_STRATA = ['0-1', '2-3', '4-10', '11-100', '101+'] as const;

/** A set size's place in `SIZE_STRATA`. */
export function sizeStratum(setSize: number): number {
  let stratum = 0;
  while (stratum < STRATUM_LIMITS.length && setSize > STRATUM_LIMITS[stratum]) stratum++;
  return stratum;
}

function distancesFromTarget(parts: Iterable<CoverageCounts>, alpha: number, fewestSets: number): number[] {
  return Array.from(parts)
    .filter((counts) => counts.count >= fewestSets)
    .map((counts) => Math.abs(counts.coverage - (1 - alpha)));
}

/** The mean distance of the classes' coverage from `1 - alpha` (Ding et al. 2023). Absent classes are left out. */
export function classCoverageGap(byClass: Iterable<CoverageCounts>, alpha: number, fewestSets = 1): number {
  const distances = distancesFromTarget(byClass, alpha, fewestSets);
  return distances.reduce((total, distance) => total + distance, 0) / distances.length;
}

/** The furthest that any size stratum's coverage lies from `1 - alpha`. NaN when no stratum has enough sets. */
export function sizeStratifiedViolation(
  byStratum: Iterable<CoverageCounts>,
  alpha: number,
  fewestSets = 1,
): number {
  const distances = distancesFromTarget(byStratum, alpha, fewestSets);
  return distances.length > 0 ? Math.max(...distances) : Number.NaN;
}
