import { RecencyQueue } from './recency-queue.js';

/** The latest weighted scores, oldest first. The last few, one for each key, are those of an open burst. */
export interface RecentState {
  scores: number[];
  weights: number[];
  burstKeys: number[];
}

/** Weights are whole multiples of 1/1024, so that their sums are exact and replicas agree. */
export const WEIGHT_UNITS = 1024;

/** The latest `capacity` weighted values. A subclass keeps its statistic of them up to date. */
export abstract class RecentValues {
  private readonly queue: RecencyQueue;
  private readonly values: number[] = [];
  private readonly units: number[] = [];

  constructor(readonly capacity: number) {
    this.queue = new RecencyQueue(capacity);
  }

  get size(): number {
    return this.values.length;
  }

  /** First in, first out. */
  add(value: number, weight = 1): void {
    this.queue.endBurst();
    this.addToBurst(value, weight, 0);
    this.queue.endBurst();
  }

  /** Until `endBurst`, values count as having come in the order of their keys. */
  addToBurst(value: number, weight: number, key: number): void {
    const slot = this.queue.admit(key);
    if (slot < 0) return;
    const units = weight === 1 ? WEIGHT_UNITS : Math.round(weight * WEIGHT_UNITS);
    const evicts = slot < this.size;
    this.replace(value, units, evicts ? this.values[slot] : 0, evicts ? this.units[slot] : 0);
    this.values[slot] = value;
    this.units[slot] = units;
  }

  endBurst(): void {
    this.queue.endBurst();
  }

  save(): RecentState {
    const { slots, burstKeys } = this.queue.save();
    return {
      scores: slots.map((slot) => this.values[slot]),
      weights: slots.map((slot) => this.units[slot] / WEIGHT_UNITS),
      burstKeys,
    };
  }

  /** On a new one, of any capacity. */
  restore({ scores, weights, burstKeys }: RecentState): void {
    const burstStart = scores.length - burstKeys.length;
    for (let i = 0; i < burstStart; i++) this.add(scores[i], weights[i]);
    for (const [i, key] of burstKeys.entries()) {
      this.addToBurst(scores[burstStart + i], weights[burstStart + i], key);
    }
  }

  /** A value comes in and, unless `evictedUnits` is 0, another goes out. */
  protected abstract replace(value: number, units: number, evicted: number, evictedUnits: number): void;
}
