import type { Correction, Outcome } from '../../records/events.js';
import { NO_PROFILE } from '../../records/profile.js';
import { PREDICTIONS_PER_REVIEW, type Sightings } from '../../records/tally.js';
import { NO_GROUP } from '../../records/thresholds.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { Cohorts } from './cohorts.js';
import { LabelSkew } from './label-skew.js';
import { LabelWeights } from './label-weights.js';
import { RecentTraffic } from './recent-traffic.js';
import { ShiftWatch } from './shift-watch.js';
import type { ModelTrafficState } from './state.js';
import { type Outlook, TrafficMatch } from './widening.js';

/** Weights are learnt again at every so many reviews. */
const REVIEWS_PER_LEARNING = 4;
/** Each prediction pays for a look at this many scores, so large windows are matched to the traffic less often. */
const SCORES_PER_PREDICTION = 64;
/** No label counts for less than this in the guard, whose weights are whole multiples of a unit. */
const SMALLEST_FACTOR = 0.01;

/** What is learnt from all of one model's predictions, labelled or not. */
export class ModelTraffic {
  readonly recent = new RecentTraffic();
  readonly cohorts: Cohorts;
  readonly shift: ShiftWatch;
  outlook: Outlook = { shareOutOfReach: 0 };
  /** Absent while the labels are a fair sample. */
  private weights: LabelWeights | undefined;
  /** The profiles since the last review. */
  private fresh: number[] = [];
  private reviews = 0;
  private scoresPaidFor = 0;

  constructor(private readonly calibration: ModelCalibration) {
    const { settings } = calibration;
    this.cohorts = new Cohorts(settings.recipe.alphas);
    this.shift = new ShiftWatch(settings);
  }

  /** Worked out afresh, for all labels or for the recent ones. Undefined where they are a fair sample. */
  skew(span: 'total' | 'recent'): LabelSkew | undefined {
    const { list, passedCount } = this.cohorts;
    const first = span === 'total' ? 0 : 1;
    return LabelSkew.of(list.slice(first), Math.max(0, passedCount - first));
  }

  /** The label's own weight, times what its kind of event needs to match the traffic. */
  weightOf({ weight, profile }: Outcome): number {
    return this.weights ? weight * Math.max(SMALLEST_FACTOR, this.weights.factorOf(profile)) : weight;
  }

  /** Needs no score, so it also takes the labels that a change of settings keeps out of the windows. */
  record(outcome: Outcome): void {
    if (!this.isCompared(outcome)) return;
    this.cohorts.addLabel(outcome, 1);
    this.cohorts.noteDelay(outcome);
  }

  correct({ before, after }: Correction): void {
    if (!this.isCompared(before)) return;
    this.cohorts.addLabel(before, -1);
    if (after) this.cohorts.addLabel(after, 1);
  }

  /** Acts only at a review, so how the predictions were cut into tallies never matters. */
  absorb({ pairs, groups }: Sightings): void {
    const match = new TrafficMatch(this.calibration);
    for (let at = 0; at < pairs.length; at += 2) {
      const sequence = pairs[at];
      const profile = pairs[at + 1];
      this.cohorts.addPrediction(sequence, profile, at < 2 * groups.length ? groups[at / 2] : NO_GROUP);
      const count = this.fresh.push(profile);
      // With several Predictors, sequences have gaps.
      if (sequence % PREDICTIONS_PER_REVIEW === 0 || count >= 2 * PREDICTIONS_PER_REVIEW)
        this.review(sequence, match);
    }
    this.settle(match);
  }

  save(): ModelTrafficState {
    const { fresh, reviews, scoresPaidFor, outlook } = this;
    return {
      recent: this.recent.profiles,
      fresh,
      reviews,
      scoresPaidFor,
      outlook,
      cohorts: this.cohorts.save(),
      shift: this.shift.save(),
      weights: this.weights?.state,
    };
  }

  restore({ recent, fresh, cohorts, shift, weights, ...rest }: ModelTrafficState): void {
    Object.assign(this, rest);
    this.recent.profiles = [...recent];
    this.fresh = [...fresh];
    this.cohorts.restore(cohorts);
    this.shift.restore(shift);
    this.weights = weights && new LabelWeights(weights);
  }

  /** The predictions from before a reset are no longer here. */
  private isCompared({ profile, weight, epoch }: Outcome): boolean {
    return profile !== NO_PROFILE && weight > 0 && epoch >= this.calibration.epoch;
  }

  private review(sequence: number, match: TrafficMatch): void {
    const { calibration, cohorts, fresh } = this;
    this.fresh = [];
    this.scoresPaidFor += SCORES_PER_PREDICTION * fresh.length;
    // Part of a sorted burst says little about the rest of it.
    const isQuiet = !calibration.isBurstArriving(sequence);
    const matches = isQuiet && this.scoresPaidFor >= calibration.scoreCount;
    if (!matches) this.settle(match);
    this.recent.add(fresh);
    for (const profile of fresh) this.shift.observe(profile);
    cohorts.tidy();
    if (isQuiet && ++this.reviews % REVIEWS_PER_LEARNING === 0) this.weights = this.skew('recent')?.weights;
    if (matches) {
      this.scoresPaidFor = 0;
      this.outlook = { coverage: match.coverageOf(fresh, this.weights), shareOutOfReach: 0 };
    }
    const { coverage } = this.outlook;
    if (coverage !== undefined) cohorts.addEstimate(sequence, fresh.length, coverage);
  }

  /** Acts on the latest match, while the recent traffic is still what it was then. */
  private settle(match: TrafficMatch): void {
    if (match.isUnsettled) this.outlook.shareOutOfReach = match.widenFor(this.recent.profiles);
  }
}
