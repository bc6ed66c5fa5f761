import { hasSet } from '../../records/profile.js';
import { BY_ANSWER, BY_DIFFICULTY, kindOf, PLACES, profilePartOf, UNDECIDED } from './kinds.js';
import { type Ledger, RECENT_LABELS } from './ledger.js';
import { Reading } from './reading.js';

/**
 * What a label's own weight is multiplied by, so that each kind of event has the share among the labels that it has in
 * the traffic. Labels that carry true sample rates have those shares already, so no rate counts twice.
 */
export interface LabelWeights {
  facet: number;
  /** By the part of a kind that a profile tells. Over the labels that they were learnt from, they average 1. */
  factors: number[];
  /** How unlikely it is that labels differ from the rest in difficulty or size by chance. */
  surprise: number;
}

/** From the recent labels. Undefined if they are a fair sample of the kinds that a window can tell apart. */
export function learnWeights(ledger: Ledger): LabelWeights | undefined {
  const { pooling, poolings } = Reading.of(ledger, {
    labels: 2 * RECENT_LABELS,
    facets: [BY_DIFFICULTY, BY_ANSWER],
  });
  if (pooling.skewSurprise === 0) return undefined;
  const verified = pooling.pools.filter(({ isUnverified }) => !isUnverified);
  const [dues, fairWeights]: number[][] = [[], []];
  let [allDue, allWeight] = [0, 0];
  for (const { cells, due, weight } of verified) {
    allDue += due;
    allWeight += weight;
    for (const cell of cells) {
      const part = profilePartOf(cell.kind);
      dues[part] = (dues[part] ?? 0) + cell.due;
      fairWeights[part] = (fairWeights[part] ?? 0) + (cell.due * weight) / due;
    }
  }
  const known = dues.map((due, part) => ((due / fairWeights[part]) * allWeight) / allDue);
  return { facet: pooling.facet, factors: fillIn(known, pooling.facet), surprise: poolings[0].skewSurprise };
}

/** Held-out rows are taken to be a fair sample. */
export function factorOf(weights: LabelWeights | undefined, profile: number): number {
  if (!weights || !hasSet(profile)) return 1;
  return weights.factors[profilePartOf(kindOf(weights.facet, profile, UNDECIDED, 0))] ?? 1;
}

/** A band that has had no events takes the factor of the one before it, or of the first of its size. */
function fillIn(known: readonly number[], facet: number): number[] {
  const factors: number[] = [];
  for (let start = 0; start < known.length; start += PLACES) {
    let last = known.slice(start, start + PLACES).find((factor) => factor > 0) ?? 1;
    for (let part = start; part < start + PLACES; part++) {
      last = known[part] > 0 ? known[part] : facet === BY_DIFFICULTY ? last : 1;
      factors.push(last);
    }
  }
  return factors;
}
