import {
  NO_TAG,
  RecencyQueue,
  type RecentState,
  type RecentStatistic,
  refill,
  toWeightUnits,
  WEIGHT_UNITS,
} from './recency-queue.js';
import { type ScoreCursor, ScoreLists, SpreadCursor } from './score-lists.js';
import { SortedBuffer } from './sorted-buffer.js';
import type { MissRate } from './threshold.js';

/**
 * Cut into this many parts, a unit of weight lets up to 10 scores share an event's weight exactly, and more to within
 * three millionths of it. In a larger window than this, the heaviest weights would then have no exact sum.
 */
const SHARING = { parts: 315, largestCapacity: 250_000 };

export interface WindowState extends RecentState {
  /** The scores of each event that has several, in their order. Its profile is inverted, and its own score is unused. */
  lists?: (readonly number[])[];
}

/**
 * The scores of the last `capacity` events, each event weighted by one over its chance of being labelled. Several scores
 * of one event share its weight, which makes the threshold that of conformal risk control (Angelopoulos et al. 2024).
 */
export class RollingWindow implements RecentStatistic {
  /** How many of the scores are infinite. */
  unlisted = 0;
  private readonly queue: RecencyQueue;
  private readonly sortedScores = new SortedBuffer();
  private readonly sortedWeights = new SortedBuffer();
  private readonly lists = new ScoreLists();
  private readonly partsPerUnit: number;
  /** Like the weights of the sorted scores, it is in parts of a unit. */
  private heaviest: number;

  constructor(capacity: number, hasLists = false) {
    this.queue = new RecencyQueue(capacity);
    this.partsPerUnit = hasLists && capacity <= SHARING.largestCapacity ? SHARING.parts : 1;
    this.heaviest = WEIGHT_UNITS * this.partsPerUnit;
  }

  get scoreCount(): number {
    return this.queue.size + this.lists.extraScores;
  }

  /** In events. */
  get size(): number {
    return this.queue.size;
  }

  get heaviestWeight(): number {
    return this.heaviest / (WEIGHT_UNITS * this.partsPerUnit);
  }

  /** How many unweighted scores the window is worth, at least. */
  get effectiveCount(): number {
    return this.sortedScores.totalWeight / this.heaviest;
  }

  /** Too few scores for a finite threshold. */
  isWarming(missRate: MissRate): boolean {
    return missRate.covered(this.totalWithNewEvent) > this.sortedScores.totalWeight;
  }

  /** With equal weights, the `k`-th smallest score for `k = ceil((n + 1) * (1 - alpha))`. */
  threshold(missRate: MissRate): number {
    return this.sortedScores.valueAt(missRate.covered(this.totalWithNewEvent));
  }

  /** The threshold at a level that no user typed, stopping at the highest score rather than at infinity. */
  cappedThreshold(level: number): number {
    const covered = Math.ceil(this.totalWithNewEvent * (1 - level));
    return this.sortedScores.valueAt(Math.min(covered, this.sortedScores.totalWeight), 'second');
  }

  /** A level at which `cappedThreshold` gives this score, which is in the window. */
  levelAt(score: number): number {
    return 1 - (this.sortedScores.weightBelow(score) + 0.5) / this.totalWithNewEvent;
  }

  /** With equal weights, `(1 + count(scores >= score)) / (n + 1)`. */
  pValue(score: number): number {
    return (this.totalWithNewEvent - this.sortedScores.weightBelow(score)) / this.totalWithNewEvent;
  }

  /** First in, first out. */
  add(score: number, weight = 1, tag = NO_TAG, profile = 0): void {
    this.endBurst();
    this.addToBurst(score, weight, 0, tag, profile);
    this.endBurst();
  }

  addToBurst(score: number, weight: number, key: number, tag = NO_TAG, profile = 0): void {
    const units = toWeightUnits(weight);
    if (this.queue.admit(score, units, key, tag, profile)) this.exchange(score, units, profile);
    else if (profile < 0) this.lists.take(score);
  }

  /** As `addToBurst`, for an event with one score or more, highest first. It keeps the list. */
  addEvent(scores: readonly number[], weight: number, key: number, tag: number, profile: number): void {
    if (scores.length === 1) this.addToBurst(scores[0], weight, key, tag, profile);
    else this.addToBurst(this.lists.keep(scores), weight, key, tag, ~profile);
  }

  /** The new score is as old as the one that it replaces, so nothing changes if that one has left the window. */
  replace(tag: number, score: number, weight: number, profile = 0): void {
    const units = toWeightUnits(weight);
    if (this.queue.replace(tag, score, units, profile)) this.exchange(score, units, profile);
    else if (profile < 0) this.lists.take(score);
  }

  replaceEvent(tag: number, scores: readonly number[], weight: number, profile: number): void {
    if (scores.length === 1) this.replace(tag, scores[0], weight, profile);
    else this.replace(tag, this.lists.keep(scores), weight, ~profile);
  }

  remove(tag: number): void {
    if (this.queue.remove(tag)) this.exchange(0, 0, 0);
  }

  endBurst(): void {
    this.queue.endBurst();
  }

  oldestFirst(): ScoreCursor {
    const events = this.queue.oldestFirst();
    return this.lists.extraScores > 0 ? new SpreadCursor(events, this.lists) : events;
  }

  save(): WindowState {
    const state = this.queue.save();
    if (this.lists.extraScores === 0) return state;
    const { scores, profiles } = state;
    return {
      ...state,
      scores: scores.map((score, at) => (profiles[at] < 0 ? 0 : score)),
      lists: scores.filter((_, at) => profiles[at] < 0).map((key) => this.lists.get(key)),
    };
  }

  /** On a new one, of any capacity. */
  restore({ lists = [], ...state }: WindowState): void {
    let next = 0;
    const scores = state.scores.map((score, at) =>
      state.profiles[at] < 0 ? this.lists.keep(lists[next++]) : score,
    );
    refill(this, { ...state, scores });
  }

  /** Follows the queue, which has taken in this score and let another go. Either is absent if it has no units. */
  private exchange(score: number, units: number, profile: number): void {
    const { sortedScores, partsPerUnit } = this;
    const { evicted, evictedUnits, evictedProfile } = this.queue;
    if (evictedProfile < 0) this.share(this.lists.take(evicted), evictedUnits, -1);
    else if (evictedUnits > 0) sortedScores.remove(evicted, evictedUnits * partsPerUnit);
    if (profile < 0) this.share(this.lists.get(score), units, 1);
    else if (units > 0) sortedScores.add(score, units * partsPerUnit);
    this.unlisted += Number(score === Infinity) - Number(evicted === Infinity);
    if (units !== evictedUnits) this.replaceWeight(units, evictedUnits);
  }

  /** Adds an event's scores or, with a sign of -1, takes them back. Rounding favours the higher ones. */
  private share(scores: readonly number[], units: number, sign: number): void {
    const parts = units * this.partsPerUnit;
    for (let at = 0, given = 0; at < scores.length; at++) {
      const own = Math.ceil((parts * (at + 1)) / scores.length) - given;
      given += own;
      if (own > 0 && sign > 0) this.sortedScores.add(scores[at], own);
      else if (own > 0) this.sortedScores.remove(scores[at], own);
      if (scores[at] === Infinity) this.unlisted += sign;
    }
  }

  private replaceWeight(units: number, evictedUnits: number): void {
    const { sortedWeights } = this;
    if (units > 0) sortedWeights.add(units, 1);
    if (evictedUnits > 0) sortedWeights.remove(evictedUnits, 1);
    const heaviest = this.size > 0 ? sortedWeights.valueAt(sortedWeights.totalWeight) : WEIGHT_UNITS;
    this.heaviest = heaviest * this.partsPerUnit;
  }

  /** The event being answered has no known weight, so it is given the heaviest in the window. */
  private get totalWithNewEvent(): number {
    return this.sortedScores.totalWeight + this.heaviest;
  }
}
