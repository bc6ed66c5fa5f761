import { hasScores, isWouldBeDecision, type Outcome } from './events.js';
import { addEvidence, addLabel, type Evidence, labelsIn, newEvidence } from './evidence.js';

/** Pairs of models that are compared at one time. A new pair takes the place of the one with the fewest events. */
const MOST_PAIRS = 50;

// The blocks of a pair's evidence. The first two are followed by the same for the second model.
export const SETS = 0;
/** These include would-be decisions that were held back for an audit. */
export const DECISIONS = 2;
/** The ids on which one model's top answer is right and the other's wrong. The loss is the first model's. */
export const DISPUTES = 4;
const BLOCKS = 5;

/** The labelled ids that two models both answered. In a tally it holds changes. */
export interface PairEvidence {
  models: string[];
  evidence: Evidence;
}

export type Comparisons = Map<string, PairEvidence>;

/** Counts two models' outcomes of one id, or with a sign of -1 takes them back. */
export function addPair(comparisons: Comparisons, one: Outcome, other: Outcome, sign: number): void {
  if (!hasScores(one) || !hasScores(other)) return;
  const sides = one.model < other.model ? [one, other] : [other, one];
  const { evidence } = pairOf(comparisons, [sides[0].model, sides[1].model]);
  const [first, second] = sides;
  // The chance of a label belongs to the id, though only one of its predictions may state it.
  const label = first.weight >= second.weight ? first : second;
  for (const [side, outcome] of sides.entries()) {
    addLabel(evidence, SETS + side, label, outcome.losses[0], outcome.sizes[0], sign);
    if (isWouldBeDecision(outcome))
      addLabel(evidence, DECISIONS + side, label, Number(!outcome.isGuessRight), 1, sign);
  }
  if (first.isGuessRight !== second.isGuessRight)
    addLabel(evidence, DISPUTES, label, Number(second.isGuessRight), 1, sign);
}

export function addComparison(comparisons: Comparisons, { models, evidence }: PairEvidence): void {
  addEvidence(pairOf(comparisons, models).evidence, evidence, BLOCKS);
}

function pairOf(comparisons: Comparisons, models: string[]): PairEvidence {
  const key = `${models[0].length} ${models[0]}${models[1]}`;
  let pair = comparisons.get(key);
  if (pair) return pair;
  if (comparisons.size >= MOST_PAIRS) {
    const sizeOf = ([, { evidence }]: [string, PairEvidence]): number => labelsIn(evidence);
    comparisons.delete([...comparisons].reduce((a, b) => (sizeOf(b) < sizeOf(a) ? b : a))[0]);
  }
  pair = { models, evidence: newEvidence(BLOCKS) };
  comparisons.set(key, pair);
  return pair;
}
