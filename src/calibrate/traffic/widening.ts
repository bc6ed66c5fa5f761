import { weightedLevelShares } from '../../conformal/window/weighted-level.js';
import { NO_PROFILE, relativeLevelOf, stepOf } from '../../records/profile.js';
import type { Settings } from '../../records/settings.js';
import { factorOf, type LabelWeights } from '../ledger/label-weights.js';
import type { Strata } from '../windows/strata.js';
import type { Stratum } from '../windows/stratum.js';
import type { ScoredShares } from './scored-shares.js';
import { factorsByStep, type Reweighing, WindowSurvey } from './window-survey.js';

/** Traffic is compared over two spans: a short one to see a large shift soon, and a long one to see a small one. */
const SHORT_SPAN = 256;
export const RECENT_PREDICTIONS = 2048;
/** Traffic is harder than the window if it would miss more by this many standard errors. */
const BELIEVED_ERRORS = 2.5;
const FEWEST_SCORES = 50;

const pooledSurvey = new WindowSurvey();
const strataSurvey = new WindowSurvey();

/** One model's windows, as far as its traffic concerns them. */
export interface Windows {
  readonly settings: Settings;
  readonly pooled: Stratum;
  readonly strata: Strata;
  readonly bands: { strata: Stratum[] } | undefined;
  readonly establishedStrata: Stratum[];
  readonly scoreCount: number;
  isBurstArriving(predictions: number): boolean;
}

/** What a model's windows say about its latest traffic. */
export interface Outlook {
  /** That of the sets that were made since the last review. */
  coverage?: number;
  shareOutOfReach: number;
}

/**
 * Weighs a model's scores to match its traffic, and lowers the level of each window that then falls short. One serves
 * a tally, which on Kafka may hold a hundred reviews. No score or set comes between those, so they share their
 * surveys, and only the last needs to move the levels.
 */
export class TrafficMatch {
  /** Whether `coverageOf` has been called since `widenFor`. */
  isUnsettled = false;
  private surveyed: { weights: LabelWeights | undefined; meanLevel: number } | undefined;

  constructor(
    private readonly windows: Windows,
    private readonly scored?: ScoredShares,
  ) {}

  /** That which is expected of the sets with these profiles. */
  coverageOf(fresh: readonly number[], weights: LabelWeights | undefined): number | undefined {
    this.isUnsettled = true;
    const meanLevel = fresh.reduce((sum, profile) => sum + relativeLevelOf(profile), 0) / fresh.length;
    if (this.surveyed?.meanLevel !== meanLevel || this.surveyed.weights !== weights)
      this.survey(weights, meanLevel);
    const survey = this.windows.settings.by ? strataSurvey : pooledSurvey;
    if (Math.min(survey.scores, pooledSurvey.scores) < FEWEST_SCORES) return undefined;
    return 1 - survey.reweigh(fresh, fresh.length, this.scored).missRate;
  }

  /** Returns the share of the recent traffic that is out of the scores' reach. */
  widenFor(recent: readonly number[]): number {
    this.isUnsettled = false;
    if (pooledSurvey.scores < FEWEST_SCORES) {
      widen(this.windows);
      return 0;
    }
    const [short, long] = [SHORT_SPAN, RECENT_PREDICTIONS].map((span) =>
      pooledSurvey.reweigh(recent, span, this.scored),
    );
    const believed = [short, long].filter(
      ({ excess, standardError }) => excess > BELIEVED_ERRORS * standardError,
    );
    widen(this.windows, this.surveyed?.weights, believed.sort((a, b) => b.excess - a.excess).at(0));
    return Math.max(short.shareOutOfReach, long.shareOutOfReach);
  }

  private survey(weights: LabelWeights | undefined, meanLevel: number): void {
    const { settings, pooled, establishedStrata } = this.windows;
    this.surveyed = { weights, meanLevel };
    // The loosest alpha has the most misses to go by.
    const plain = Math.min(...settings.missRates.map((missRate) => pooled.window.threshold(missRate)));
    pooledSurvey.clear().add(pooled.window, weights, plain, pooled.thresholdAt(meanLevel)).close();
    if (!settings.by) return;
    strataSurvey.clear();
    for (const stratum of establishedStrata)
      strataSurvey.add(stratum.window, weights, plain, stratum.thresholdAt(meanLevel));
    strataSurvey.close();
  }
}

function widen(windows: Windows, weights?: LabelWeights, shift?: Reweighing): void {
  const { guard, by } = windows.settings;
  if (!guard) return;
  const byStep = shift && factorsByStep(shift);
  const matched = (profile: number): number =>
    profile === NO_PROFILE ? 1 : factorOf(weights, profile) * (byStep?.[stepOf(profile)] ?? 1);
  const sharesOf = ({ window, settings }: Stratum): number[] | undefined =>
    weights || shift ? weightedLevelShares(window, settings.missRates, matched) : undefined;
  if (!by) windows.pooled.widen(sharesOf(windows.pooled));
  for (const band of windows.bands?.strata ?? []) band.widen(sharesOf(band));
  for (const [name, stratum] of windows.strata.established)
    if (stratum.widen(sharesOf(stratum))) windows.strata.changes.note(name);
}
