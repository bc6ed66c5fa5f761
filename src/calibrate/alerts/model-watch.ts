import { type Correction, type HeldOutScore, hasScores, type Outcome } from '../../records/events.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { FitWatch } from './fit-watch.js';
import { type GuessState, GuessWatch } from './guess-watch.js';
import { HeldLabels, type HeldLabelsState, redraw, type TestedLabel } from './held-labels.js';
import { LabelTests, type LabelTestsState, type SetAlert } from './label-tests.js';
import { type StallState, StallWatch } from './stall.js';

/** A burst is tested after this long without a label, even if no predictions have followed it. */
const LONGEST_HOLD_MS = 10 * 60_000;
/** These alerts end once their cause has been absent for this long. */
const PREDICTIONS_WITHOUT_CONFLICT = 10_000;
const LABELS_WITHIN_REACH = 500;

export interface ModelWatchState {
  tests: LabelTestsState;
  held: HeldLabelsState;
  stall: StallState;
  guess?: GuessState;
  fit: FitWatch['state'];
  lastSeen: {
    burst: number;
    conflicts: number;
    /** The model's count of predictions, or of labels, at which the alert ends. */
    conflictUntil: number;
    unreachableUntil: number;
  };
}

/** Raises and ends the alerts of one model. Only what it finds out about the labels' truth shapes a set. */
export class ModelWatch {
  readonly tests: LabelTests;
  private readonly held = new HeldLabels();
  private readonly guesses = new GuessWatch();
  private readonly fit = new FitWatch();
  private readonly stall: StallWatch;
  private lastSeen: ModelWatchState['lastSeen'] = {
    burst: 0,
    conflicts: 0,
    conflictUntil: 0,
    unreachableUntil: 0,
  };

  constructor(
    readonly calibration: ModelCalibration,
    private readonly setAlert: SetAlert,
  ) {
    const { settings } = calibration;
    this.tests = this.newTests();
    this.stall = new StallWatch(settings.horizonMs);
  }

  /** After the calibration has recorded the outcome, and given it this key. */
  record(outcome: Outcome, key: number): void {
    const { number: burst, predictions } = this.calibration.bursts.state;
    if (burst !== this.lastSeen.burst) this.release();
    this.lastSeen.burst = burst;
    // With every prediction labelled, no more of the burst can come.
    const endsBurst = this.calibration.labelled >= predictions;
    if (!hasScores(outcome)) {
      this.watchFit(outcome);
      if (endsBurst) this.release();
    } else if (endsBurst && this.held.isEmpty) {
      this.observe(outcome);
    } else {
      this.held.hold(outcome, key);
      if (endsBurst) this.release();
    }
  }

  correct({ before, after }: Correction): void {
    if (!hasScores(before)) return;
    const correction = { before, after: after && hasScores(after) ? after : undefined };
    // Corrections are of the labels that fit worst, so they may end this alert, but never begin it.
    if (correction.after && this.fit.state.isUnrelated) this.watchFit(correction.after);
    // Guesses that people go on to correct are being checked after all.
    if (correction.after?.isGuessRight === false) this.watchForGuesses(correction.after);
    if (!this.held.correct(correction.before, correction.after)) this.tests.correct(correction);
  }

  /** After the window has taken the held-out scores. Keeping each with this chance undoes their sample rates. */
  addHeldOut({ scores, weight, profile }: HeldOutScore, draw: number): void {
    const { pooled, traffic } = this.calibration;
    if (redraw(draw, 2) >= weight / pooled.window.heaviestWeight) return;
    if (scores.length > 0) this.tests.addHeldOut(scores[0], redraw(draw, 3));
    if (profile !== undefined) traffic.shift.addHeldOut(profile);
  }

  /** Tests the labels that are held, taking their burst as over. */
  release(): void {
    if (!this.held.isEmpty) this.held.release(this);
  }

  /** For a tick that follows predictions or labels of this model. */
  review(nowMs: number): void {
    const { calibration, lastSeen, setAlert } = this;
    const { labelled, predictions, conflicts, repeats } = calibration;
    if (calibration.bursts.isOver(predictions)) this.release();
    this.tests.report();
    this.reportTrust();
    setAlert('traffic-shift', calibration.traffic.shift.hasShifted);
    // It begins on clear evidence, and lasts for as long as there is any.
    const skewSurprise = calibration.traffic.state.weights?.surprise ?? 0;
    if (skewSurprise === 0 || skewSurprise > Math.log(calibration.settings.labelsPerFalseAlert))
      setAlert('label-bias', skewSurprise > 0);
    setAlert('labels-stalled', this.stall.isStalled(labelled, predictions - repeats, nowMs));

    setAlert('audits-stalled', calibration.decider?.statusAt(predictions) === 'audits-stalled');

    if (conflicts > lastSeen.conflicts) lastSeen.conflictUntil = predictions + PREDICTIONS_WITHOUT_CONFLICT;
    lastSeen.conflicts = conflicts;
    setAlert('id-conflict', predictions < lastSeen.conflictUntil);

    if (calibration.checkUnreachable()) lastSeen.unreachableUntil = labelled + LABELS_WITHIN_REACH;
    setAlert('unreachable', labelled < lastSeen.unreachableUntil);
  }

  /** For any other tick. */
  rest(nowMs: number): void {
    if (nowMs - this.calibration.activeAtMs > LONGEST_HOLD_MS) this.release();
  }

  /** Takes each label once its burst is over, and so in an order that says nothing of it. */
  observe(outcome: TestedLabel): void {
    if (this.calibration.testReviewers(outcome, this.fit.sharpness)) {
      // Beside labels that never missed, honest ones would look like drift.
      this.tests.restore(this.newTests().save());
      this.reportTrust();
    }
    if (outcome.weight === 0 || this.calibration.doubts(outcome)) return;
    this.tests.observe(outcome);
    this.watchFit(outcome);
    this.watchForGuesses(outcome);
  }

  private newTests(): LabelTests {
    const { settings, pooled, ledger } = this.calibration;
    return new LabelTests(settings, pooled.window, ledger, this.setAlert);
  }

  private reportTrust(): void {
    this.setAlert('labels-follow-sets', this.calibration.ledger.state.reviewers.trusted === 'none');
  }

  private watchFit({ fit }: TestedLabel): void {
    const wasUnrelated = this.fit.state.isUnrelated;
    this.fit.observe(fit);
    if (this.fit.state.isUnrelated !== wasUnrelated) this.setAlert('labels-unrelated', !wasUnrelated);
  }

  private watchForGuesses(outcome: TestedLabel): void {
    const wasGuess = this.guesses.isGuess;
    this.guesses.observe(outcome);
    this.calibration.noteGuessing(this.guesses.guessing);
    if (this.guesses.isGuess !== wasGuess) this.setAlert('labels-are-guesses', !wasGuess);
  }

  save(): ModelWatchState {
    return {
      tests: this.tests.save(),
      held: this.held.save(),
      stall: this.stall.state,
      guess: this.guesses.state,
      fit: this.fit.state,
      lastSeen: this.lastSeen,
    };
  }

  /** On a new one. The tests start afresh unless scores are made as they were. */
  restore({ tests, held, stall, guess, fit, lastSeen }: ModelWatchState, sameScores: boolean): void {
    this.stall.state = stall;
    if (guess) this.guesses.state = guess;
    this.fit.state = fit;
    this.lastSeen = lastSeen;
    if (!sameScores) return;
    this.tests.restore(tests);
    this.held.state = held;
  }
}
