import { TDigest } from 'tdigest';
import type { Quantiles } from '../../records/summary.js';

const COMPRESSION = 0.03;
const SAMPLES_PER_FOLD = 256;
/** Each fold leaves older samples this much of their weight. */
const FADE = 0.75;
const FORGOTTEN_WEIGHT = 0.05;
const GOLDEN_RATIO = 0.618033988749895;

export interface RecentQuantilesState {
  centroids: { mean: number; n: number }[];
  fresh: number[];
}

/**
 * Quantiles of about the last thousand samples, from a t-digest (Dunning and Ertl 2019). Between folds the
 * digest rests as plain centroids, so that a restored copy goes on exactly as the original would.
 */
export class RecentQuantiles {
  constructor(readonly state: RecentQuantilesState = { centroids: [], fresh: [] }) {}

  add(value: number): void {
    const { state } = this;
    if (state.fresh.push(value) < SAMPLES_PER_FOLD) return;
    state.centroids = this.digest(COMPRESSION)
      .toArray()
      .map(({ mean, n }) => ({ mean, n: n * FADE }))
      .filter(({ n }) => n > FORGOTTEN_WEIGHT);
    state.fresh = [];
  }

  /** Null before the first sample. */
  read(): Quantiles | null {
    // Read without interpolation, which invents values in the gap between two modes.
    const digest = this.digest(false);
    if (digest.size() === 0) return null;
    const [p50, p90, p99] = digest.percentile([0.5, 0.9, 0.99]);
    return { p50, p90, p99 };
  }

  /** Sorted input would never compress, and the library's own cure calls Math.random, so it is turned off. */
  private digest(compression: number | false): TDigest {
    const digest = new TDigest(compression, 0);
    const scattered = [...this.state.centroids, ...this.state.fresh.map((mean) => ({ mean, n: 1 }))]
      .map((centroid, i) => ({ centroid, place: (i * GOLDEN_RATIO) % 1 }))
      .sort((a, b) => a.place - b.place);
    for (const { centroid } of scattered) digest.push_centroid(centroid);
    return digest;
  }
}
