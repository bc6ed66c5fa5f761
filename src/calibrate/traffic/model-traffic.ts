import type { Outcome } from '../../records/events.js';
import { PREDICTIONS_PER_REVIEW, REPEAT, SIGHTING_FIELDS, type Sightings } from '../../records/tally.js';
import { NO_GROUP } from '../../records/thresholds.js';
import { factorOf, type LabelWeights, learnWeights } from '../ledger/label-weights.js';
import type { Ledger } from '../ledger/ledger.js';
import { RecentTraffic } from './recent-traffic.js';
import { ScoredShares } from './scored-shares.js';
import { ShiftWatch, type ShiftWatchState } from './shift-watch.js';
import { type Outlook, TrafficMatch, type Windows } from './widening.js';

/**
 * Weights are learnt again once the labels have grown by this share, within these bounds. Where they turn scarce, the
 * fewest will do, at each multiple of so many predictions.
 */
const LEARNING = { share: 0.25, fewest: 50, most: 500, predictions: 2048 };
/** Each prediction pays for a look at this many scores, so large windows are matched to the traffic less often. */
const SCORES_PER_PREDICTION = 64;
/** No label counts for less than this in the guard, whose weights are whole multiples of a unit. */
const SMALLEST_FACTOR = 0.01;

export interface ModelTrafficState {
  /** The profiles of the latest predictions, oldest first: up to the last review, and since. */
  recent: number[];
  fresh: number[];
  scanBudget: number;
  learntAtLabel: number;
  outlook: Outlook;
  shift: ShiftWatchState;
  weights?: LabelWeights;
  scored?: ScoredShares['state'];
}

/** Counts one model's predictions in its ledger, and keeps its windows matched to them. */
export class ModelTraffic {
  readonly recent = new RecentTraffic();
  readonly shift: ShiftWatch;
  /** Only where an event may have no scores. */
  readonly scored: ScoredShares | undefined;
  outlook: Outlook = { shareOutOfReach: 0 };
  /** Absent while the labels are a fair sample. */
  weights: LabelWeights | undefined;
  /** The profiles since the last review. */
  private fresh: number[] = [];
  /** How many scores the predictions since the last match have paid for a look at. */
  private scanBudget = 0;
  private learntAtLabel = 0;

  constructor(
    private readonly windows: Windows,
    private readonly ledger: Ledger,
  ) {
    this.shift = new ShiftWatch(windows.settings);
    if (windows.settings.hasScoreLists) this.scored = new ScoredShares();
  }

  /** The label's own weight, times what its kind of event needs to match the traffic. */
  weightOf({ weight, profile }: Outcome): number {
    return this.weights ? weight * Math.max(SMALLEST_FACTOR, factorOf(this.weights, profile)) : weight;
  }

  /** Acts only at a review, so how the predictions were cut into tallies never matters. */
  absorb({ events, groups }: Sightings): void {
    const match = new TrafficMatch(this.windows, this.scored);
    for (let at = 0, i = 0; at < events.length; at += SIGHTING_FIELDS, i++) {
      const sequence = events[at];
      const profile = events[at + 1];
      const handling = events[at + 2];
      this.ledger.addPrediction(sequence, profile, handling, i < groups.length ? groups[i] : NO_GROUP);
      if (handling >= REPEAT) continue;
      const count = this.fresh.push(profile);
      // With several Predictors, sequences have gaps.
      if (sequence % PREDICTIONS_PER_REVIEW === 0 || count >= 2 * PREDICTIONS_PER_REVIEW)
        this.review(sequence, match);
    }
    this.settle(match);
  }

  save(): ModelTrafficState {
    const { fresh, scanBudget, learntAtLabel, outlook, weights } = this;
    const [recent, shift] = [this.recent.profiles, this.shift.save()];
    const scored = this.scored?.state;
    return { recent, fresh, scanBudget, learntAtLabel, outlook, shift, weights, scored };
  }

  restore({ recent, fresh, shift, scored, ...rest }: ModelTrafficState): void {
    Object.assign(this, rest);
    if (this.scored && scored) this.scored.state = scored;
    this.recent.profiles = [...recent];
    this.fresh = [...fresh];
    this.shift.restore(shift);
  }

  private review(sequence: number, match: TrafficMatch): void {
    const { windows, ledger, fresh } = this;
    this.fresh = [];
    this.scanBudget += SCORES_PER_PREDICTION * fresh.length;
    // Part of a sorted burst says little about the rest of it.
    const isQuiet = !windows.isBurstArriving(sequence);
    // An interval's confidence is a constant, so there is nothing to match its scores by.
    const matches =
      isQuiet && windows.settings.task !== 'regression' && this.scanBudget >= windows.scoreCount;
    if (!matches) this.settle(match);
    this.recent.add(fresh);
    for (const profile of fresh) this.shift.observe(profile);
    ledger.tidy();
    const { labels } = ledger.state.pace;
    const growth = sequence % LEARNING.predictions === 0 ? 0 : LEARNING.share * this.learntAtLabel;
    if (
      isQuiet &&
      labels >= this.learntAtLabel + Math.max(LEARNING.fewest, Math.min(LEARNING.most, growth))
    ) {
      this.learntAtLabel = labels;
      this.weights = learnWeights(ledger, windows.settings.auditRate > 0);
    }
    if (matches) {
      this.scanBudget = 0;
      this.outlook = { coverage: match.coverageOf(fresh, this.weights), shareOutOfReach: 0 };
    }
    const { coverage } = this.outlook;
    if (coverage !== undefined) ledger.addEstimate(sequence, fresh.length, coverage);
  }

  /** Acts on the latest match, while the recent traffic is still what it was then. */
  private settle(match: TrafficMatch): void {
    if (match.isUnsettled) this.outlook.shareOutOfReach = match.widenFor(this.recent.profiles);
  }
}
