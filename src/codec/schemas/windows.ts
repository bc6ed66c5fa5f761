import type { GuardState } from '../../conformal/window/guard.js';
import type { RecentState } from '../../conformal/window/recency-queue.js';
import { STRATIFIERS } from '../../records/options.js';
import {
  flag,
  list,
  mapOf,
  number,
  numbers,
  oneOf,
  optional,
  type Schema,
  struct,
  text,
  type ValueOf,
} from '../schema.js';
import { auditWeights, decider } from './decisions.js';
import { widthRun } from './tally.js';
import { modelTraffic } from './traffic.js';

const recent: Schema<RecentState> = struct({
  scores: ['scores', numbers],
  weights: ['weights', numbers],
  burstKeys: ['burstKeys', numbers],
  tags: ['tags', numbers, () => []],
  profiles: ['profiles', numbers, () => []],
});

const guard: Schema<GuardState> = struct({
  short: ['short', recent],
  long: ['long', recent],
  calmLabels: ['calmLabels', number, () => 0],
  surplus: ['surplus', number, () => 0],
});

const stratum = struct({
  window: ['window', recent],
  /** By alpha, as is `beforeBurst`. */
  guards: ['guards', mapOf(number, guard)],
  burst: ['burst', number],
  /** By alpha: the share of its level that the traffic leaves. Empty where that is all of it. */
  levelShares: ['levelShares', mapOf(number, number), () => new Map()],
  beforeBurst: [
    'beforeBurst',
    mapOf(number, struct({ threshold: ['threshold', number], level: ['level', number] })),
  ],
});
export type StratumState = ValueOf<typeof stratum>;

const bands = struct({
  /** The confidence bin at which each band after the first begins. */
  edges: ['edges', numbers],
  untilReview: ['untilReview', number],
  strata: ['strata', list(stratum)],
});
export type BandsState = ValueOf<typeof bands>;

const bursts = struct({
  /** Counts the bursts. A label that comes on its own is a burst of one. */
  number: ['number', number],
  size: ['size', number],
  /** How far labels were ahead of predictions at the last label, and how many predictions there had been. */
  lead: ['lead', number],
  predictions: ['predictions', number],
  /** Whether predictions have come between its labels. */
  isInterleaved: ['isInterleaved', flag],
  /** The latest prediction to have been labelled, and the same before this burst. */
  latest: ['latest', number],
  latestBefore: ['latestBefore', number],
  /** Stragglers are labels for predictions that an earlier burst had already passed. */
  stragglers: ['stragglers', number],
  stragglerShare: ['stragglerShare', number],
});
export type BurstsState = ValueOf<typeof bursts>;

export const modelCalibration = struct({
  /** The score settings that the windows were filled under, and what their strata are. */
  scoreKey: ['scoreKey', text],
  by: ['by', optional(oneOf(STRATIFIERS))],
  pooled: ['pooled', stratum],
  strata: ['cells', mapOf(text, stratum)],
  /** A score, its weight, profile, tag, burst and key, for each score. */
  sparseStrata: ['sparseStrata', mapOf(text, numbers)],
  bands: ['bands', optional(bands)],
  decider: ['decider', optional(decider)],
  audits: ['audits', optional(auditWeights)],
  epoch: ['epoch', number, () => 0],
  bursts: ['bursts', bursts],
  traffic: ['traffic', optional(modelTraffic)],
  labelled: ['labelled', number],
  predictions: ['predictions', number],
  conflicts: ['conflicts', number],
  repeats: ['repeats', number, () => 0],
  width: ['width', optional(number)],
  widthRun: ['widthRun', optional(widthRun)],
  activeAtMs: ['activeAtMs', number],
  isActive: ['isActive', flag],
});
export type ModelCalibrationState = ValueOf<typeof modelCalibration>;
