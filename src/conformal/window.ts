import { SortedBuffer } from './sorted-buffer.js';
import type { MissRate } from './threshold.js';

/** Weights are whole multiples of 1/1024, so that their sums are exact and replicas agree. */
const WEIGHT_UNITS = 1024;

/** Oldest first. */
export interface WindowState {
  scores: number[];
  weights: number[];
}

/** The last `capacity` calibration scores, each weighted by one over its chance of being labelled. */
export class RollingWindow {
  private readonly sortedScores = new SortedBuffer();
  private readonly sortedWeights = new SortedBuffer();
  // A ring, which grows as scores come.
  private readonly scores: number[] = [];
  private readonly weights: number[] = [];
  private oldest = 0;
  private heaviest = WEIGHT_UNITS;

  constructor(readonly capacity: number) {}

  get size(): number {
    return this.scores.length;
  }

  add(score: number, weight = 1): void {
    const units = Math.round(weight * WEIGHT_UNITS);
    let slot = this.size;
    let evictedUnits = 0;
    if (slot === this.capacity) {
      slot = this.oldest;
      this.oldest = (slot + 1) % this.capacity;
      evictedUnits = this.weights[slot];
      this.sortedScores.remove(this.scores[slot], evictedUnits);
    }
    this.scores[slot] = score;
    this.weights[slot] = units;
    this.sortedScores.add(score, units);
    if (units === evictedUnits) return;
    this.sortedWeights.add(units, 1);
    if (evictedUnits > 0) this.sortedWeights.remove(evictedUnits, 1);
    this.heaviest = this.sortedWeights.valueAt(this.size);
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
    return this.sortedScores.valueAt(Math.min(covered, this.sortedScores.totalWeight));
  }

  /** With equal weights, `(1 + count(scores >= score)) / (n + 1)`. */
  pValue(score: number): number {
    return (this.totalWithNewEvent - this.sortedScores.weightBelow(score)) / this.totalWithNewEvent;
  }

  save(): WindowState {
    const oldestFirst = (ring: number[]): number[] =>
      ring.slice(this.oldest).concat(ring.slice(0, this.oldest));
    return {
      scores: oldestFirst(this.scores),
      weights: oldestFirst(this.weights).map((units) => units / WEIGHT_UNITS),
    };
  }

  restore({ scores, weights }: WindowState): void {
    for (let i = 0; i < scores.length; i++) this.add(scores[i], weights[i]);
  }

  /** The event being answered has no known weight, so it is given the heaviest in the window. */
  private get totalWithNewEvent(): number {
    return this.sortedScores.totalWeight + this.heaviest;
  }
}
