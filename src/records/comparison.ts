import { isWouldBeDecision, type Outcome } from './events.js';

/** Pairs of models that are compared at one time. A new pair takes the place of the one with the fewest events. */
const MOST_PAIRS = 50;

/** One model's part of a comparison. Decisions include those that were held back for an audit. */
export interface SideSums {
  model: string;
  covered: number;
  setSizeSum: number;
  decided: number;
  wrongDecisions: number;
}

/** Plain counts over the labelled ids that two models both answered. In a tally they are changes. */
export interface ComparisonSums {
  labelled: number;
  sides: SideSums[];
}

export type Comparisons = Map<string, ComparisonSums>;

/** Counts two models' outcomes of one id, or with a sign of -1 takes them back. */
export function addPair(comparisons: Comparisons, first: Outcome, second: Outcome, sign: number): void {
  addComparison(comparisons, { labelled: 1, sides: [sideOf(first), sideOf(second)] }, sign);
}

function sideOf(outcome: Outcome): SideSums {
  const { model, losses, sizes, isTopClass } = outcome;
  const decided = Number(isWouldBeDecision(outcome));
  return {
    model,
    covered: 1 - losses[0],
    setSizeSum: sizes[0],
    decided,
    wrongDecisions: isTopClass ? 0 : decided,
  };
}

/** Adds the sums, or with a sign of -1 takes them back. */
export function addComparison(comparisons: Comparisons, { labelled, sides }: ComparisonSums, sign = 1): void {
  const ordered = sides[0].model < sides[1].model ? sides : sides.toReversed();
  const key = `${ordered[0].model.length} ${ordered[0].model}${ordered[1].model}`;
  const sums = comparisons.get(key) ?? open(comparisons, key, ordered);
  sums.labelled += sign * labelled;
  for (const [i, side] of sums.sides.entries()) {
    side.covered += sign * ordered[i].covered;
    side.setSizeSum += sign * ordered[i].setSizeSum;
    side.decided += sign * ordered[i].decided;
    side.wrongDecisions += sign * ordered[i].wrongDecisions;
  }
}

function open(comparisons: Comparisons, key: string, sides: readonly SideSums[]): ComparisonSums {
  if (comparisons.size >= MOST_PAIRS) {
    const [smallest] = [...comparisons].reduce((a, b) => (b[1].labelled < a[1].labelled ? b : a));
    comparisons.delete(smallest);
  }
  const zeros = { covered: 0, setSizeSum: 0, decided: 0, wrongDecisions: 0 };
  const sums = { labelled: 0, sides: sides.map(({ model }) => ({ model, ...zeros })) };
  comparisons.set(key, sums);
  return sums;
}
