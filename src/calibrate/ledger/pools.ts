import { BY_DIFFICULTY, handlingOf, PLACES, placeOf, sizeOf } from './kinds.js';

/**
 * Chance alone divides fairly labelled cells with a probability of about `exp(-surprise)`. Once they are known to
 * differ, a needless division costs less than a missed one.
 */
const SURPRISE = { first: 6, later: 3 };
/** Weights that would vary by less than this, about 5%, move no figure by enough to give up plain counts for. */
const SMALLEST_DIVERGENCE = 0.0025;
/** Even where nearly all events have labels, chance is given this much room. */
const LEAST_DISPERSION = 0.1;
/** Cells with no labels are unverified if they would have had this many, at the lowest rate that any others have. */
const FEWEST_MISSING_LABELS = 7;
/** So are those with only a few labels, at under this share of the mean rate. A small audit gives more. */
const STRAY = { labels: 30, share: 1 / 50 };

/** Predictions whose labels are due, and the labels that they have. */
export interface Sample {
  due: number;
  /** With those that await their labels. */
  predictions: number;
  labels: number;
  weight: number;
  squaredWeight: number;
}

function newSample(): Sample {
  return { due: 0, predictions: 0, labels: 0, weight: 0, squaredWeight: 0 };
}

/** One kind of event in one period. */
export interface Cell extends Sample {
  kind: number;
  /** The period's place in its range. */
  at: number;
  pool: Pool | undefined;
}

/** Cells that get labels alike, as far as can be told. Its labels stand for all of its predictions. */
export interface Pool extends Sample {
  cells: Cell[];
  /** No labels speak for it. */
  isUnverified: boolean;
}

export interface Pooling {
  facet: number;
  pools: Pool[];
  /** How much better the pools explain which events have labels than one pool does. */
  gain: number;
  /** That of the clearest difference between kinds of event, rather than between periods. */
  skewSurprise: number;
}

/** Something that cells differ in. Values that have no order of their own are put in the order of their rates. */
interface Feature {
  valueOf(cell: Cell): number;
  isOrdered: boolean;
}

interface Division {
  feature: Feature;
  /** The first `count` of these make one side. */
  values: number[];
  count: number;
  gain: number;
  surprise: number;
}

const PERIOD: Feature = { valueOf: ({ at }) => at, isOrdered: true };
/** No one cut in time sets apart a stretch in the middle. */
const STRETCH: Feature = { ...PERIOD, isOrdered: false };
const HANDLING: Feature = { valueOf: ({ kind }) => handlingOf(kind), isOrdered: false };
const SIZE: Feature = { valueOf: ({ kind }) => sizeOf(kind), isOrdered: true };
const BAND: Feature = { valueOf: ({ kind }) => placeOf(kind), isOrdered: true };
const NAME: Feature = { ...BAND, isOrdered: false };

const isOfTime = (feature: Feature): boolean => feature === PERIOD || feature === STRETCH;

/** Starts from one pool, and divides it in two wherever the rate of labels differs by more than chance. */
export function poolCells(facet: number, cells: Cell[]): Pooling {
  const features = [PERIOD, STRETCH, SIZE, HANDLING, facet === BY_DIFFICULTY ? BAND : NAME];
  const pooling: Pooling = { facet, pools: [], gain: 0, skewSurprise: 0 };
  const all = poolOf(cells);
  for (const open = [all]; open.length > 0; ) {
    const pool = open.pop() as Pool;
    const divisions = features.flatMap((feature) => clearestDivision(pool, feature, all) ?? []);
    const [clearest] = divisions
      .filter(({ feature, surprise }) => {
        const isKnownToDiffer = isOfTime(feature) ? pool !== all : pooling.skewSurprise > 0;
        return surprise > (isKnownToDiffer ? SURPRISE.later : SURPRISE.first);
      })
      .sort((a, b) => b.surprise - a.surprise);
    if (!clearest) {
      pooling.pools.push(pool);
      continue;
    }
    const { feature, values, count, gain, surprise } = clearest;
    pooling.gain += gain;
    if (!isOfTime(feature)) pooling.skewSurprise = Math.max(pooling.skewSurprise, surprise);
    const sideOf = new Uint8Array(PLACES);
    for (const value of values.slice(0, count)) sideOf[value] = 1;
    const sides: Cell[][] = [[], []];
    for (const cell of pool.cells) sides[sideOf[feature.valueOf(cell)]].push(cell);
    open.push(...sides.map(poolOf));
  }
  pooling.pools = settleEmptyPools(pooling.pools, all);
  for (const pool of pooling.pools) for (const cell of pool.cells) cell.pool = pool;
  return pooling;
}

/** A pool that may have no labels by chance joins the most sparsely labelled one. */
function settleEmptyPools(pools: Pool[], all: Pool): Pool[] {
  const labelled = pools
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => a.labels / a.due - b.labels / b.due);
  const [sparsest] = labelled;
  const rate = sparsest ? sparsest.labels / sparsest.due : Infinity;
  const kept = pools.filter((pool) => {
    if (pool.weight > 0 || !(pool.due * rate < FEWEST_MISSING_LABELS)) return true;
    sparsest.cells = sparsest.cells.concat(pool.cells);
    sparsest.due += pool.due;
    return false;
  });
  for (const pool of kept) {
    const isStray =
      pool.labels < STRAY.labels && pool.weight / pool.due < (STRAY.share * all.weight) / all.due;
    pool.isUnverified = pool.weight <= 0 || isStray;
  }
  return kept;
}

/** By a likelihood-ratio test, less what trying so many divisions would give by chance. */
function clearestDivision(pool: Pool, feature: Feature, all: Pool): Division | undefined {
  if (pool.weight <= 0) return undefined;
  const byValue = new Array<Sample>(PLACES);
  const met: number[] = [];
  for (const cell of pool.cells) {
    const value = feature.valueOf(cell);
    if (!byValue[value]) {
      byValue[value] = newSample();
      met.push(value);
    }
    add(byValue[value], cell);
  }
  const values = met.filter((value) => byValue[value].due > 0);
  const rateOf = (value: number): number => byValue[value].weight / byValue[value].due;
  values.sort((a, b) => (feature.isOrdered ? 0 : rateOf(a) - rateOf(b)) || a - b);
  const [first, rest] = [newSample(), add(newSample(), pool)];
  let clearest: Division | undefined;
  let logOfTries = feature.isOrdered ? Math.log(values.length - 1) : 0;
  for (let count = 1; count < values.length; count++) {
    add(first, byValue[values[count - 1]]);
    add(rest, byValue[values[count - 1]], -1);
    if (!feature.isOrdered) logOfTries += Math.log((values.length - count + 1) / count);
    const logRatio = logRatioOf(first, pool) + logRatioOf(rest, pool);
    const surprise = logRatio / Math.max(dispersionOf(first, pool), dispersionOf(rest, pool)) - logOfTries;
    const matters = 2 * logRatio * (pool.due / pool.weight) > SMALLEST_DIVERGENCE * all.due;
    if (!matters || surprise <= (clearest?.surprise ?? 0)) continue;
    const gain = (logRatio * all.weight) / all.squaredWeight - logOfTries;
    clearest = { feature, values, count, gain, surprise };
  }
  return clearest;
}

function logRatioOf({ weight, due }: Sample, pool: Pool): number {
  return weight > 0 && due > 0 ? weight * Math.log((weight * pool.due) / (due * pool.weight)) : 0;
}

/** The variance of a part's weight over its mean. The nearer labels come to all predictions, the less is left to chance. */
function dispersionOf({ weight, squaredWeight, predictions }: Sample, pool: Pool): number {
  if (weight < 0.5) return 0;
  const rate = Math.min(1, weight / predictions, pool.weight / pool.predictions);
  return Math.max(squaredWeight / weight - rate, (LEAST_DISPERSION * squaredWeight) / weight);
}

function poolOf(cells: Cell[]): Pool {
  const pool = { due: 0, predictions: 0, labels: 0, weight: 0, squaredWeight: 0, cells, isUnverified: false };
  for (const cell of cells) add(pool, cell);
  return pool;
}

function add(sum: Sample, part: Sample, sign = 1): Sample {
  sum.due += sign * part.due;
  sum.predictions += sign * part.predictions;
  sum.labels += sign * part.labels;
  sum.weight += sign * part.weight;
  sum.squaredWeight += sign * part.squaredWeight;
  return sum;
}
