import {
  type CheckedGuess,
  type Cut,
  ErrorCurve,
  type ErrorCurveState,
  isSafe,
} from '../../conformal/decisions/error-curve.js';
import { type Correction, type HeldOutScore, isWouldBeDecision, type Outcome } from '../../records/events.js';
import type { DecisionStatus } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { DeciderView } from '../../records/thresholds.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Bursts } from './bursts.js';

/** The curve remembers as many labels as hold this many errors at the limit, or a window if that is more. */
const ERRORS_REMEMBERED = 100;
/** With fewer labels than hold this many errors, the want of a cut says little about the model. */
const ERRORS_TO_JUDGE = 10;
const LABELS_PER_REVIEW = 16;
/** An excess of this many errors stops all decisions. A good run can save up only a few against a bad one. */
const MOST_EXCESS = 25;
const MOST_SAVED = 5;
/** An audit that stands for many counts as at most this many. In full, chance alone would keep stopping decisions. */
const MOST_PER_AUDIT = 3;
/** Checks may lag twice as far as labels lately have, and by this many decisions and audits more. */
const LAGS_ALLOWED = 2;
const UNCHECKED_DECISIONS = 2000;
const UNCHECKED_AUDITS = 30;

export interface DeciderState {
  maxError: number;
  curve: ErrorCurveState;
  /** How many more of the checked decisions were wrong than the limit allows. Negative if fewer were. */
  excess: number;
  /** How many errors the limit has allowed since labels last faded. */
  allowance: number;
  usualWeight: number;
  cut?: Cut;
  withheldCut?: Cut;
  cutBeforeBurst?: Cut;
  /** Labels since the cut was last worked out, and since old ones last faded. */
  unreviewed: number;
  unfaded: number;
  /** The latest prediction to have been checked. */
  checkedTo: number;
}

/**
 * Keeps the confidence above which one model's events are decided.
 *
 * The cut comes from the error curve, at a limit that falls as checked decisions run up more errors than
 * `maxError` allows. That feedback is what holds the limit under drift, which the curve follows only slowly.
 */
export class Decider implements DeciderView {
  readonly state: DeciderState;
  private readonly curve: ErrorCurve;
  private readonly memory: number;

  /** The curve serves any limit, but the excess over another one means nothing. */
  constructor(
    readonly maxError: number,
    private readonly model: { settings: Settings; bursts: Bursts; ledger: Ledger },
    saved?: DeciderState,
  ) {
    this.curve = new ErrorCurve(saved?.curve);
    this.memory = Math.max(model.settings.window, ERRORS_REMEMBERED / maxError);
    const fresh = { excess: 0, allowance: 0, usualWeight: 1, unreviewed: 0, unfaded: 0, checkedTo: 0 };
    this.state = { ...fresh, ...saved, maxError, curve: this.curve.state };
    if (saved?.maxError === maxError) return;
    this.state.excess = 0;
    this.review(true);
  }

  /** While no label can be trusted, no decision could be checked. */
  private get isPaused(): boolean {
    return this.model.ledger.state.reviewers.trusted === 'none';
  }

  get withheldCut(): Cut | undefined {
    return this.state.withheldCut;
  }

  /** Part of a sorted burst may be all right guesses, so until the rest has come it may only raise the cut. */
  cutAt(predictions: number): Cut | undefined {
    const { cut, cutBeforeBurst } = this.state;
    if (this.isPaused) return undefined;
    if (!cut || !this.model.bursts.isArriving(predictions, LABELS_PER_REVIEW)) return cut;
    return cutBeforeBurst && cutBeforeBurst.confidence < cut.confidence ? cut : cutBeforeBurst;
  }

  statusAt(predictions: number): DecisionStatus {
    const { state } = this;
    const cut = this.cutAt(predictions);
    if (!cut)
      return this.isPaused || state.curve.labels * this.maxError < ERRORS_TO_JUDGE
        ? 'too-few-labels'
        : 'nothing-safe';
    const { auditRate } = this.model.settings;
    const decisions = Math.max(UNCHECKED_DECISIONS, auditRate > 0 ? UNCHECKED_AUDITS / auditRate : 0);
    const { delay, lead } = this.model.ledger.state.pace;
    const allowed = LAGS_ALLOWED * Math.max(delay, lead) + decisions / cut.share;
    return predictions - state.checkedTo > allowed ? 'audits-stalled' : 'deciding';
  }

  /** After the bursts have placed the outcome. It stands for `traffic` events. */
  record(outcome: Outcome, traffic: number): void {
    const { state } = this;
    if (Number.isNaN(outcome.confidence)) return;
    if (state.unfaded >= LABELS_PER_REVIEW && this.model.bursts.state.size === 1) this.review(true);
    else if (state.unreviewed >= LABELS_PER_REVIEW) this.review(false);
    state.unfaded++;
    // While nothing is decided, every event is open to labelling, and any label is a check.
    if (outcome.handling !== 'undecided' || !state.cut)
      state.checkedTo = Math.max(state.checkedTo, outcome.sequence);
    else if (this.model.settings.isPerTruth && isSafe(state.cut, outcome.confidence, false)) {
      // Its set kept it from being decided, so no audit is owed for its share of the traffic.
      const excused = state.checkedTo + (LAGS_ALLOWED * outcome.weight) / state.cut.share;
      state.checkedTo = Math.max(state.checkedTo, Math.min(outcome.sequence, excused));
    }
    this.add(outcome, traffic);
  }

  correct({ before, after }: Correction, trafficOf: (outcome: Outcome) => number): void {
    if (Number.isNaN(before.confidence)) return;
    if (after) this.add(after, trafficOf(after));
    this.curve.remove(checkedGuess(before), trafficOf(before));
    this.charge(before, -1);
    if (++this.state.unreviewed >= LABELS_PER_REVIEW) this.review(false);
  }

  addHeldOut(scores: readonly HeldOutScore[], predictions: number): void {
    for (const { guess, weight } of scores) if (guess) this.curve.add({ ...guess, weight });
    if (!this.state.cut) this.state.checkedTo = predictions;
    this.review(true);
  }

  private add(outcome: Outcome, traffic: number): void {
    this.curve.add(checkedGuess(outcome), traffic);
    this.charge(outcome, 1);
    this.state.unreviewed++;
  }

  /** Counts a checked decision toward the excess, or takes it back. */
  private charge(outcome: Outcome, sign: 1 | -1): void {
    if (!isWouldBeDecision(outcome)) return;
    const { state, maxError } = this;
    const weight =
      (sign * Math.min(outcome.weight, MOST_PER_AUDIT * weightInBin(outcome))) / state.usualWeight;
    state.excess += weight * (Number(!outcome.isGuessRight) - maxError);
    state.allowance += weight * maxError;
  }

  /** Labels fade only between bursts, so the order within a burst does not matter. */
  private review(isBetweenBursts: boolean): void {
    const { state, curve, memory } = this;
    // In a large burst chance alone makes a large excess, so there it counts as a share of the errors allowed.
    const scaled = state.excess / Math.max(1, state.allowance / MOST_EXCESS);
    const excess = Math.max(-MOST_SAVED, Math.min(MOST_EXCESS, scaled));
    state.cut = curve.cutFor(this.maxError * (1 - Math.max(0, excess) / MOST_EXCESS));
    state.withheldCut = state.cut || excess <= 0 ? undefined : curve.cutFor(this.maxError);
    state.unreviewed = 0;
    if (!isBetweenBursts) return;
    state.cutBeforeBurst = state.cut;
    // The excess fades too, or decisions that it had stopped could never begin again.
    state.excess = excess * Math.exp((-2 * state.unfaded) / memory);
    state.unfaded = state.allowance = 0;
    state.usualWeight = curve.usualWeight;
    curve.fade(memory);
  }
}

function weightInBin({ handling, weight, auditRate, auditWeight }: Outcome): number {
  if (auditWeight) return Math.max(1, weight / auditWeight);
  return handling === 'audited' ? Math.max(1, weight * auditRate) : weight;
}

function checkedGuess(outcome: Outcome): CheckedGuess {
  return { confidence: outcome.confidence, isGuessRight: outcome.isGuessRight, weight: weightInBin(outcome) };
}
