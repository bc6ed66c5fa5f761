import { type Correction, type HeldOutScore, hasScores, type Outcome } from '../../records/events.js';
import type { Stratifier } from '../../records/options.js';
import { NO_PROFILE } from '../../records/profile.js';
import type { Settings } from '../../records/settings.js';
import type { Traffic } from '../../records/tally.js';
import {
  type Floor,
  type ModelView,
  ROWS_THAT_COUNT,
  type StratumView,
  type Thresholds,
  type WidthRun,
} from '../../records/thresholds.js';
import { opensStratum, stratumNameOf, underTodaysNames } from '../../tasks/stratum-names.js';
import { Ledger, weighed } from '../ledger/ledger.js';
import { isCalm, type ReviewedLabel, reviewTrust, testReviewed } from '../ledger/reviewers.js';
import { ModelTraffic, type ModelTrafficState } from '../traffic/model-traffic.js';
import { Bands, type BandsState } from './bands.js';
import { Bursts, type BurstsState } from './bursts.js';
import type { ChangeFeed } from './change-feed.js';
import { Decider, type DeciderState } from './decider.js';
import { type Guessing, Hold, type HoldState } from './hold.js';
import type { SparseStratum } from './sparse-stratum.js';
import { Strata, type StrataState } from './strata.js';
import { Stratum, type StratumState } from './stratum.js';

/** A burst matters while it arrives if it is this share of a window. */
const LARGE_BURST_SHARE = 0.1;

/** These outlast the windows. */
type Counts = Pick<
  ModelCalibration,
  'labelled' | 'predictions' | 'conflicts' | 'repeats' | 'epoch' | 'isActive' | 'activeAtMs'
>;

export interface ModelCalibrationState extends StrataState, Counts {
  /** The score settings that the windows were filled under, and what their strata are. */
  scoreKey: string;
  by?: Stratifier;
  pooled: StratumState;
  bands?: BandsState;
  decider?: DeciderState;
  bursts: BurstsState;
  hold: HoldState;
  traffic?: ModelTrafficState;
  width?: number;
  widthRun?: WidthRun;
}

/** Everything that shapes one model's sets. */
export class ModelCalibration implements ModelView {
  readonly pooled: Stratum;
  /** With `by`, a stratum for each class or group that has had a score. */
  readonly strata: Strata;
  readonly bands: Bands | undefined;
  readonly bursts = new Bursts(this);
  readonly hold: Hold;
  readonly traffic: ModelTraffic;
  decider: Decider | undefined;
  labelled = 0;
  predictions = 0;
  conflicts = 0;
  repeats = 0;
  epoch = 0;
  /** That of the rows behind its scores. */
  width: number | undefined;
  widthRun: WidthRun | undefined;
  /** Whether it has had a prediction or a label since the last tick, and else the tick at which it last had. */
  isActive = false;
  activeAtMs = 0;
  /** Includes every stratum that is unreachable. */
  private readonly suspects = new Set<StratumView>();

  constructor(
    readonly settings: Settings,
    readonly ledger = new Ledger(),
  ) {
    this.pooled = new Stratum(settings, settings.guard && !settings.by);
    this.strata = new Strata(settings);
    this.hold = new Hold(settings);
    this.decider = this.newDecider();
    this.traffic = new ModelTraffic(this, ledger);
    this.bands = settings.by === 'confidence' ? new Bands(settings, this.pooled, this.traffic) : undefined;
  }

  get isEstablished(): boolean {
    return this.pooled.window.size >= this.settings.scoresToEstablish;
  }

  get isFull(): boolean {
    return this.strata.isFull;
  }

  /** Those of its classes, groups or bands. */
  get establishedStrata(): Stratum[] {
    return this.bands?.strata ?? [...this.strata.established.values()];
  }

  /** In all of its windows. */
  get scoreCount(): number {
    let count = this.pooled.window.scoreCount;
    for (const { window } of this.establishedStrata) count += window.scoreCount;
    return count;
  }

  get changes(): ChangeFeed {
    return this.strata.changes;
  }

  stratumOf(name: string): StratumView {
    return this.strata.view(name);
  }

  get needsAudits(): boolean {
    return this.ledger.state.reviewers.trusted !== 'all';
  }

  floorAt(predictions: number): Floor {
    const { hold } = this;
    if (!this.settings.guard) return undefined;
    if (hold.isOn || this.ledger.state.reviewers.trusted === 'none') return 'calm';
    if (hold.state.guessing === 'perhaps' && this.pooled.hasCalm) return 'calm';
    return this.isBurstArriving(predictions) ? 'burst' : undefined;
  }

  thresholdsOf(stratum: StratumView, predictions = this.predictions): Thresholds {
    return stratum.held(this.floorAt(predictions));
  }

  /** Whether the label may depend on its set, and so must not calibrate. A set that held everything hid nothing. */
  doubts({ sequence, warming }: Pick<Outcome, 'sequence' | 'warming'>): boolean {
    const { doubtedFrom, doubtedEnd } = this.ledger.state.reviewers;
    if (doubtedEnd === 0 || warming || !this.settings.guard) return false;
    const place = this.ledger.placeOf(sequence);
    return place >= doubtedFrom && place < doubtedEnd;
  }

  isBurstArriving(predictions: number): boolean {
    return this.bursts.isArriving(predictions, LARGE_BURST_SHARE * this.settings.window);
  }

  hasRoomFor(name: string): boolean {
    return !this.isFull || this.strata.established.has(name);
  }

  /** Counts it in the ledger. If labels turn out to hide errors, the cut that they gave is not to be trusted. */
  count(outcome: Outcome): void {
    const { ledger } = this;
    const { decidedLabels } = ledger.state;
    ledger.addLabel(outcome);
    if (decidedLabels === 'alike' && ledger.state.decidedLabels === 'hiding errors')
      this.decider = this.newDecider();
  }

  /** Takes each label once its burst is over. Returns whether that has changed which labels are trusted. */
  testReviewers(label: ReviewedLabel, sharpness: number): boolean {
    const { ledger, hold, settings } = this;
    const { reviewers } = ledger.state;
    const { trusted } = reviewers;
    if (!testReviewed(reviewers, label, ledger.placeOf(label.sequence), sharpness)) return false;
    reviewTrust(reviewers, label, ledger.placeOf(hold.state.calmUntil[0] + 1), settings.labelsPerFalseAlert);
    if (reviewers.trusted === trusted) return false;
    if (trusted === 'none') hold.awaitRefill();
    else if (reviewers.trusted !== 'all') this.goBackToCalm();
    return true;
  }

  /** Guesses calibrate until they end, since only a label that is looked at can end them. */
  noteGuessing(guessing: Guessing): void {
    const { state } = this.hold;
    if (state.guessing === 'yes' && guessing !== 'yes') this.goBackToCalm();
    state.guessing = guessing;
  }

  /** Drops the scores that have come since, and holds the thresholds until better ones have taken their place. */
  private goBackToCalm(): void {
    const { hold, pooled } = this;
    this.decider = this.newDecider();
    if (!this.settings.guard) return;
    for (const windows of [pooled, ...this.establishedStrata, this.strata])
      windows.forgetFrom(hold.state.calmUntil[0] + 1);
    hold.state.isFresh = !pooled.hasCalm;
    hold.awaitRefill();
  }

  /** Between bursts. A model that is held with no calm to go back to takes the first that has enough scores. */
  private reviewCalm(): void {
    const { hold, pooled, strata } = this;
    const { reviewers } = this.ledger.state;
    const { latestBefore } = this.bursts.state;
    const isBlind = reviewers.trusted === 'none';
    // A set that holds everything hides nothing, so warming up again is the one way to follow drift.
    if (isBlind && this.traffic.shift.hasEverShifted && hold.lapsesAt(latestBefore)) this.noteCalm(false);
    if (!hold.isCalmDue(reviewers.trials, strata.size)) return;
    const { isFresh, guessing, labelsLeft } = hold.state;
    const hasEnough = pooled.window.size >= hold.labelsToTrust && !(isBlind && labelsLeft > 0);
    const isHeld = hold.isOn || isBlind;
    if (guessing !== 'no' || (isHeld ? !isFresh || !hasEnough : !isCalm(reviewers))) return;
    this.noteCalm(hasEnough);
    hold.noteCalm(latestBefore, reviewers.trials);
  }

  private noteCalm(hasEnough: boolean): void {
    for (const stratum of [this.pooled, ...this.establishedStrata])
      stratum.noteCalm(hasEnough, this.hold.state.isFresh);
    if (this.floorAt(this.predictions) === 'calm') this.changes.noteAll();
  }

  /** Returns the outcome's key within its burst. One that is doubted, or has no weight, gets only that. */
  record(outcome: Outcome): number {
    this.labelled++;
    this.width ??= outcome.width;
    const key = this.bursts.place(outcome, this.predictions + outcome.untallied);
    if (this.bursts.state.size === 1) this.reviewCalm();
    if (outcome.weight === 0 || this.doubts(outcome)) return key;
    this.hold.noteLabel();
    this.traffic.scored?.add(outcome, 1);
    if (hasScores(outcome)) this.enter(outcome, key);
    return key;
  }

  private enter(outcome: Outcome, key: number): void {
    const burst = this.bursts.state.number;
    const guardWeight = this.traffic.weightOf(outcome);
    this.decider?.record(outcome, guardWeight);
    this.pooled.record(outcome, burst, key, guardWeight);
    this.noteUnlisted(this.pooled);
    const stratum = this.stratumToChange(outcome);
    if (stratum) {
      stratum.record(outcome, burst, key, guardWeight);
      this.noteUnlisted(stratum);
    }
    this.reviewBands();
  }

  /** A score that moves to the window of another class is the newest there, as are an event's first scores. */
  correct({ before, after }: Correction): void {
    const { pooled, bursts, bands, traffic } = this;
    traffic.scored?.add(before, -1);
    if (after) traffic.scored?.add(after, 1);
    if (!hasScores(before)) {
      if (after && hasScores(after)) this.enter(after, bursts.keyOf(after));
      return;
    }
    if (before.weight > 0) this.decider?.correct({ before, after }, (outcome) => traffic.weightOf(outcome));
    const name = this.settings.by && !bands ? this.noteChange(before) : undefined;
    const left = name === undefined ? bands?.of(before.profile) : this.strata.get(name);
    if (!after || !hasScores(after)) {
      pooled.remove(before);
      left?.remove(before);
      return;
    }
    const guardWeight = traffic.weightOf(after);
    pooled.replace(after, guardWeight);
    this.noteUnlisted(pooled);
    const stays = name === undefined || name === this.noteChange(after);
    const entered = stays ? left : this.stratumToChange(after);
    if (stays) {
      left?.replace(after, guardWeight);
    } else {
      left?.remove(before);
      entered?.record(after, bursts.state.number, bursts.keyOf(after), guardWeight);
    }
    if (entered) this.noteUnlisted(entered);
  }

  /** Whether a row of this width can share the windows as they are. */
  fits(width: number | undefined): boolean {
    return width === undefined || width === (this.width ?? width);
  }

  /** Scores of other settings, of another width, or from before a reset never share a window. */
  canHold({ scoreKey, epoch, width }: Outcome): boolean {
    return scoreKey === this.settings.scoreKey && epoch >= this.epoch && this.fits(width);
  }

  /** Whether held-out rows of this width may be this model's. A smoke test's width gives way to them. */
  accepts(width: number | undefined): boolean {
    const { widthRun } = this;
    if (this.isEstablished || width === undefined) return this.fits(width);
    return !widthRun || widthRun.width === width || widthRun.rows < ROWS_THAT_COUNT;
  }

  addHeldOut(heldOut: HeldOutScore, strataOnly = false): void {
    this.width ??= heldOut.width;
    this.hold.state.isFresh ||= this.pooled.window.size === 0;
    if (!strataOnly) this.traffic.scored?.add(heldOut, 1);
    if (!hasScores(heldOut)) return;
    for (const stratum of [strataOnly ? undefined : this.pooled, this.stratumToChange(heldOut)]) {
      if (!stratum) continue;
      stratum.add(heldOut.scores, heldOut.weight, heldOut.profile ?? NO_PROFILE);
      if (stratum instanceof Stratum) stratum.learner?.addHeldOut(heldOut);
      this.noteUnlisted(stratum);
    }
    this.reviewBands();
  }

  /**
   * Fills the windows that a change of settings has left empty, from labelled events that were scored again, oldest
   * first. The guards start afresh. False if there was nothing to fill them with.
   */
  refill(outcomes: readonly Outcome[]): boolean {
    const held = outcomes
      .map((outcome) => weighed(outcome, this.ledger.state))
      .filter(
        (outcome) =>
          outcome.weight > 0 && hasScores(outcome) && this.canHold(outcome) && !this.doubts(outcome),
      );
    const isPooledEmpty = this.pooled.window.size === 0;
    for (const outcome of held) {
      const unjudged = { ...outcome, alphas: [] };
      for (const stratum of [isPooledEmpty ? this.pooled : undefined, this.stratumToChange(outcome)]) {
        if (!stratum) continue;
        stratum.record(unjudged, 0, 0, 1);
        this.noteUnlisted(stratum);
      }
      this.reviewBands();
    }
    return held.length > 0;
  }

  absorb(traffic: Traffic): void {
    this.predictions += traffic.predictions;
    this.conflicts += traffic.conflicts;
    this.repeats += traffic.repeats;
    this.traffic.absorb(traffic.sightings);
    if (!traffic.widthRun) return;
    const { width, rows } = traffic.widthRun;
    const isUnbroken = width === this.widthRun?.width && rows === traffic.predictions;
    this.widthRun = { width, rows: rows + (isUnbroken ? (this.widthRun?.rows ?? 0) : 0) };
    if (this.pooled.window.size === 0) this.width = width;
  }

  get counts(): Counts {
    const { labelled, predictions, conflicts, repeats, epoch, isActive, activeAtMs } = this;
    return { labelled, predictions, conflicts, repeats, epoch, isActive, activeAtMs };
  }

  /** Whether some window has so many unlisted labels that no set can keep the promise. */
  checkUnreachable(): boolean {
    for (const stratum of this.suspects) {
      if (stratum.current.statuses.includes('unreachable')) return true;
      this.suspects.delete(stratum);
    }
    return false;
  }

  save(): ModelCalibrationState {
    return {
      scoreKey: this.settings.scoreKey,
      by: this.settings.by,
      pooled: this.pooled.save(),
      ...this.strata.save(),
      bands: this.bands?.save(),
      decider: this.decider?.state,
      bursts: this.bursts.state,
      hold: this.hold.state,
      traffic: this.traffic.save(),
      width: this.width,
      widthRun: this.widthRun,
      ...this.counts,
    };
  }

  /** On a new one. Windows that no longer mean what they did are left empty. */
  restore({ scoreKey, by, pooled, strata, sparseStrata, bands, ...rest }: ModelCalibrationState): void {
    const { decider, bursts, hold, traffic, ...counts } = rest;
    Object.assign(this, counts);
    this.bursts.state = bursts;
    if (traffic) this.traffic.restore(traffic);
    this.decider = this.newDecider(decider);
    if (scoreKey !== this.settings.scoreKey) return;
    this.pooled.restore(pooled);
    this.hold.state = hold;
    this.noteUnlisted(this.pooled);
    if (by === this.settings.by)
      this.strata.restore({
        strata: underTodaysNames(this.settings, this.width, strata),
        sparseStrata: underTodaysNames(this.settings, this.width, sparseStrata),
      });
    this.bands?.restore(bands);
    for (const stratum of this.establishedStrata) this.noteUnlisted(stratum);
  }

  private stratumToChange(scored: HeldOutScore): Stratum | SparseStratum | undefined {
    if (this.bands) return this.bands.of(scored.profile ?? NO_PROFILE);
    if (!this.settings.by) return undefined;
    const name = this.noteChange(scored);
    return opensStratum(this.settings, scored) || this.strata.get(name)
      ? this.strata.makeRoom(name)
      : undefined;
  }

  /** Returns the name of the score's stratum. */
  private noteChange(scored: HeldOutScore): string {
    const name = stratumNameOf(this.settings, scored);
    this.changes.note(name);
    return name;
  }

  private newDecider(saved?: DeciderState): Decider | undefined {
    const { maxError } = this.settings;
    return maxError === undefined ? undefined : new Decider(maxError, this, saved);
  }

  private reviewBands(): void {
    if (!this.bands?.noteScore()) return;
    this.suspects.clear();
    for (const stratum of [this.pooled, ...this.bands.strata]) this.noteUnlisted(stratum);
  }

  private noteUnlisted(stratum: StratumView): void {
    if (stratum instanceof Stratum && stratum.window.unlisted > 0) this.suspects.add(stratum);
  }
}
