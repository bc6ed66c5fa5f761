import type { Outcome } from '../../records/events.js';
import { PREDICTIONS_PER_REVIEW, REPEAT, SIGHTING_FIELDS, type Sightings } from '../../records/tally.js';
import { NO_GROUP } from '../../records/thresholds.js';
import { factorOf, type LabelWeights, learnWeights } from '../ledger/label-weights.js';
import type { Ledger } from '../ledger/ledger.js';
import { ScoredShares } from './scored-shares.js';
import { ShiftWatch, type ShiftWatchState } from './shift-watch.js';
import { type Outlook, RECENT_PREDICTIONS, TrafficMatch, type Windows } from './widening.js';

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
  /** How many scores the predictions since the last match have paid for a look at. */
  scanBudget: number;
  learntAtLabel: number;
  outlook: Outlook;
  shift: ShiftWatchState;
  /** Absent while the labels are a fair sample. */
  weights?: LabelWeights;
  scored?: ScoredShares['state'];
}

/** Counts one model's predictions in its ledger, and keeps its windows matched to them. */
export class ModelTraffic {
  state: Omit<ModelTrafficState, 'shift' | 'scored'> = {
    recent: [],
    fresh: [],
    scanBudget: 0,
    learntAtLabel: 0,
    outlook: { shareOutOfReach: 0 },
    weights: undefined,
  };
  readonly shift: ShiftWatch;
  /** Only where an event may have no scores. */
  readonly scored: ScoredShares | undefined;

  constructor(
    private readonly windows: Windows,
    private readonly ledger: Ledger,
  ) {
    this.shift = new ShiftWatch(windows.settings);
    if (windows.settings.hasScoreLists) this.scored = new ScoredShares();
  }

  /** The label's own weight, times what its kind of event needs to match the traffic. */
  weightOf({ weight, profile }: Outcome): number {
    return weight * Math.max(SMALLEST_FACTOR, factorOf(this.state.weights, profile));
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
      const count = this.state.fresh.push(profile);
      // With several Predictors, sequences have gaps.
      if (sequence % PREDICTIONS_PER_REVIEW === 0 || count >= 2 * PREDICTIONS_PER_REVIEW)
        this.review(sequence, match);
    }
    this.settle(match);
  }

  save(): ModelTrafficState {
    return { ...this.state, shift: this.shift.save(), scored: this.scored?.state };
  }

  restore({ shift, scored, ...state }: ModelTrafficState): void {
    this.state = state;
    if (this.scored && scored) this.scored.state = scored;
    this.shift.restore(shift);
  }

  private review(sequence: number, match: TrafficMatch): void {
    const { windows, ledger, state } = this;
    const { fresh } = state;
    state.fresh = [];
    state.scanBudget += SCORES_PER_PREDICTION * fresh.length;
    // Part of a sorted burst says little about the rest of it.
    const isQuiet = !windows.isBurstArriving(sequence);
    const matches = isQuiet && windows.settings.hasConfidence && state.scanBudget >= windows.scoreCount;
    if (!matches) this.settle(match);
    state.recent.splice(0, state.recent.push(...fresh) - RECENT_PREDICTIONS);
    for (const profile of fresh) this.shift.observe(profile);
    ledger.tidy();
    const { labels } = ledger.state.pace;
    const share = sequence % LEARNING.predictions === 0 ? 0 : LEARNING.share;
    const awaited = Math.max(LEARNING.fewest, Math.min(LEARNING.most, share * state.learntAtLabel));
    if (isQuiet && labels >= state.learntAtLabel + awaited) {
      state.learntAtLabel = labels;
      state.weights = learnWeights(ledger, windows.settings.auditRate > 0);
    }
    if (matches) {
      state.scanBudget = 0;
      state.outlook = { coverage: match.coverageOf(fresh, state.weights), shareOutOfReach: 0 };
    }
    const { coverage } = state.outlook;
    if (coverage !== undefined) ledger.addEstimate(sequence, fresh.length, coverage);
  }

  /** Acts on the latest match, while the recent traffic is still what it was then. */
  private settle(match: TrafficMatch): void {
    const { outlook, recent } = this.state;
    if (match.isUnsettled) outlook.shareOutOfReach = match.widenFor(recent);
  }
}
