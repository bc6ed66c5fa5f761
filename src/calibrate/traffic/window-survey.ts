import type { RollingWindow } from '../../conformal/window/window.js';
import { CONFIDENCE_STEPS, isAlwaysCovered, NO_PROFILE, stepOf } from '../../records/profile.js';
import { factorOf, type LabelWeights } from '../ledger/label-weights.js';
import type { ScoredShares } from './scored-shares.js';

/** A band of confidence holds about this share of the scores and the traffic, and at least this many scores. */
const BAND_SHARE = 1 / 12;
const FEWEST_SCORES_IN_BAND = 10;

// The columns of a step.
const SCORES = 0;
const WEIGHT = 1;
const SQUARED_WEIGHT = 2;
const ABOVE_PLAIN = 3;
const MISSED = 4;
const COLUMNS = 5;

/** Some steps of confidence: their shares of the scores and of the traffic, and what became of the scores. */
interface Band {
  endStep: number;
  scoreShare: number;
  trafficShare: number;
  shareAbovePlain: number;
  shareMissed: number;
}

/** What the scores would be like, were their confidences those of some traffic. */
export interface Reweighing {
  bands: Band[];
  /** The share of sets that would miss. */
  missRate: number;
  /** How much more of the scores would lie above the plain threshold, and the standard error of that. */
  excess: number;
  standardError: number;
  /** The share of the traffic that is less confident than any score, if that is more than chance. */
  shareOutOfReach: number;
}

/** The scores of some windows, summed by confidence. */
export class WindowSurvey {
  /** Those that came without their rows are left out. */
  scores = 0;
  private weight = 0;
  private squaredWeight = 0;
  private readonly sums = new Float64Array(CONFIDENCE_STEPS * COLUMNS);

  /** Starts a new survey, in the same memory. */
  clear(): this {
    this.scores = this.weight = this.squaredWeight = 0;
    this.sums.fill(0);
    return this;
  }

  /** A score is missed if it is above `threshold`, and the set rule does not keep its class. */
  add(window: RollingWindow, weights: LabelWeights | undefined, plain: number, threshold: number): this {
    const { sums } = this;
    const highestHeld = Math.min(threshold, Number.MAX_VALUE);
    for (const item = window.oldestFirst(); item.next(); ) {
      const { value: score, weight: ownWeight, profile } = item;
      if (profile === NO_PROFILE) continue;
      const weight = weights ? ownWeight * factorOf(weights, profile) : ownWeight;
      const at = stepOf(profile) * COLUMNS;
      sums[at + SCORES]++;
      sums[at + WEIGHT] += weight;
      sums[at + SQUARED_WEIGHT] += weight * weight;
      if (score > plain) sums[at + ABOVE_PLAIN] += weight;
      if (score > highestHeld && !isAlwaysCovered(profile)) sums[at + MISSED] += weight;
    }
    return this;
  }

  /** After the last window. */
  close(): this {
    const { sums } = this;
    for (let at = 0; at < sums.length; at += COLUMNS) {
      this.scores += sums[at + SCORES];
      this.weight += sums[at + WEIGHT];
      this.squaredWeight += sums[at + SQUARED_WEIGHT];
    }
    return this;
  }

  /** The traffic is the last `count` of these profiles. There must be some, and some scores. */
  reweigh(profiles: readonly number[], count: number, scored?: ScoredShares): Reweighing {
    let size = Math.min(count, profiles.length);
    traffic.fill(0);
    for (let at = profiles.length - size; at < profiles.length; at++) traffic[stepOf(profiles[at])]++;
    if (scored) {
      scored.thin(traffic);
      size = traffic.reduce((sum, predictions) => sum + predictions) || 1;
    }
    const bands = this.bandsFor(size);
    const mean = (of: (band: Band) => number): number => bands.reduce((sum, band) => sum + of(band), 0);
    const above = mean((band) => band.scoreShare * band.shareAbovePlain);
    const spread = mean((band) => band.scoreShare * (band.shareAbovePlain - above) ** 2);
    return {
      bands,
      missRate: mean((band) => band.trafficShare * band.shareMissed),
      excess: mean((band) => band.trafficShare * band.shareAbovePlain) - above,
      standardError: Math.sqrt(spread * (1 / size + this.squaredWeight / this.weight ** 2)),
      shareOutOfReach: this.shareOutOfReach(size),
    };
  }

  /** From unsure to sure. */
  private bandsFor(trafficSize: number): Band[] {
    const { sums } = this;
    const bands: Band[] = [];
    let [scores, weight, above, missed, predictions] = [0, 0, 0, 0, 0];
    let scoresLeft = this.scores;
    for (let step = 0; step < CONFIDENCE_STEPS; step++) {
      const at = step * COLUMNS;
      scores += sums[at + SCORES];
      scoresLeft -= sums[at + SCORES];
      weight += sums[at + WEIGHT];
      above += sums[at + ABOVE_PLAIN];
      missed += sums[at + MISSED];
      predictions += traffic[step];
      const scoreShare = weight / this.weight;
      const trafficShare = predictions / trafficSize;
      const isFull =
        scoreShare + trafficShare >= 2 * BAND_SHARE && Math.min(scores, scoresLeft) >= FEWEST_SCORES_IN_BAND;
      if (!isFull && step + 1 < CONFIDENCE_STEPS) continue;
      const [shareAbovePlain, shareMissed] = [above / weight, missed / weight];
      bands.push({ endStep: step + 1, scoreShare, trafficShare, shareAbovePlain, shareMissed });
      scores = weight = above = missed = predictions = 0;
    }
    return bands;
  }

  /** By chance, there would be about a tenth as many predictions below the scores as beside the lowest ten. */
  private shareOutOfReach(trafficSize: number): number {
    let below = 0;
    let beside = 0;
    for (let step = 0, scores = 0; scores < FEWEST_SCORES_IN_BAND; step++) {
      scores += this.sums[step * COLUMNS + SCORES];
      if (scores === 0) below += traffic[step];
      else beside += traffic[step];
    }
    return below >= Math.max(FEWEST_SCORES_IN_BAND, 2 * beside) ? below / trafficSize : 0;
  }
}

/** How many predictions each step has. Only `reweigh` and its parts use it. */
const traffic = new Float64Array(CONFIDENCE_STEPS);

/** What a score's weight is multiplied by, at each step, for the scores to match the traffic. */
export function factorsByStep({ bands }: Reweighing): Float64Array {
  const factors = new Float64Array(CONFIDENCE_STEPS);
  for (const [at, { endStep, trafficShare, scoreShare }] of bands.entries())
    factors.fill(trafficShare / scoreShare, bands[at - 1]?.endStep ?? 0, endStep);
  return factors;
}
