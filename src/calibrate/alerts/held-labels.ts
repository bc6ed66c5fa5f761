import { orderOf } from '../../conformal/window/order-of.js';
import { SHORTEST_BURST } from '../../conformal/window/recency-queue.js';
import type { Outcome } from '../../records/events.js';

const MOST_HELD = 20_000;

/** Another uniform draw from an event's own, unrelated to it for any practical purpose. */
export function redraw(draw: number, purpose: 1 | 2 | 3): number {
  const bits = Math.imul((draw * 2 ** 32) ^ Math.imul(purpose, 0x9e3779b1), 0x85ebca6b);
  return ((Math.imul(bits ^ (bits >>> 15), 0xc2b2ae35) >>> 0) + 0.5) / 2 ** 32;
}

const TESTED_FIELDS = [
  'scores',
  'weight',
  'draw',
  'alphas',
  'losses',
  'sizes',
  'effectiveCount',
  'handling',
  'isGuessRight',
  'isTiedForBest',
  'truths',
  'confidence',
  'fit',
  'sequence',
  'warming',
  'idHandling',
  'borderline',
  'nearTie',
  'auditWeight',
] as const;

/** As much of an outcome as the detectors read. */
export type TestedLabel = Pick<Outcome, (typeof TESTED_FIELDS)[number]>;

export interface HeldLabelsState {
  outcomes: TestedLabel[];
  keys: number[];
  /** The share of the burst that is held: a random sample stands for a huge one. */
  share: number;
}

/** What is held is a whole outcome, most of which need not be stored. */
function testedPart(outcome: TestedLabel): TestedLabel {
  return Object.fromEntries(TESTED_FIELDS.map((name) => [name, outcome[name]])) as TestedLabel;
}

/** Holds a burst back from the detectors until it is over, because half of a sorted burst looks like a shift. */
export class HeldLabels {
  state: HeldLabelsState = { outcomes: [], keys: [], share: 1 };

  get isEmpty(): boolean {
    return this.state.keys.length === 0;
  }

  hold(outcome: TestedLabel, key: number): void {
    const { state } = this;
    if (state.share < 1 && redraw(outcome.draw, 1) >= state.share) return;
    state.outcomes.push(outcome);
    state.keys.push(key);
    if (state.keys.length <= MOST_HELD) return;
    state.share /= 2;
    const kept = state.outcomes.map(({ draw }) => redraw(draw, 1) < state.share);
    state.outcomes = state.outcomes.filter((_, at) => kept[at]);
    state.keys = state.keys.filter((_, at) => kept[at]);
  }

  /** Replaces or drops a label before it is tested. False if it is not held. */
  correct(before: TestedLabel, after: TestedLabel | undefined): boolean {
    const { outcomes, keys } = this.state;
    const at = outcomes.findLastIndex(
      ({ draw, scores }) => draw === before.draw && scores[0] === before.scores[0],
    );
    if (at < 0) return false;
    if (after) outcomes[at] = after;
    else for (const list of [outcomes, keys]) list.splice(at, 1);
    return true;
  }

  /** Hands over what is held, in the order of its keys. */
  release(reader: { observe(outcome: TestedLabel): void }): void {
    const { outcomes, keys } = this.state;
    if (keys.length < SHORTEST_BURST) {
      for (const outcome of outcomes) reader.observe(outcome);
    } else {
      for (const at of orderOf(keys)) reader.observe(outcomes[at]);
    }
    // Unlike setting the length to 0, this keeps the room that the next label needs.
    while (keys.pop() !== undefined) outcomes.pop();
    this.state.share = 1;
  }

  save(): HeldLabelsState {
    return { ...this.state, outcomes: this.state.outcomes.map(testedPart) };
  }
}
