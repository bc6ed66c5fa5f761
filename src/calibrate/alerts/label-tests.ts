import { CoverageDetector } from '../../conformal/detectors/coverage.js';
import { DecisionErrorDetector } from '../../conformal/detectors/decision-error.js';
import { DriftDetector, type DriftState } from '../../conformal/detectors/drift.js';
import type { RollingWindow } from '../../conformal/window/window.js';
import type { AlertCause, AlertKind } from '../../records/alert.js';
import { type Correction, isWouldBeDecision } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import { hasLabellingChanged, labelsToShowChange } from '../ledger/label-weights.js';
import type { Ledger } from '../ledger/ledger.js';
import { redraw, type TestedLabel } from './held-labels.js';

/** The tests, and the one for skewed labels, share the allowance of false alerts evenly. With `maxError` there is one more. */
const TESTS = 3;
/** An alert ends after this many labels without a fresh alarm. A drift alert also waits for a new window. */
const QUIET_LABELS = 1000;

/** The latest checked decisions, from where they last had no more errors than the limit allows. */
interface ErrorRun {
  labelled: number;
  weight: number;
  wrongWeight: number;
}

export type SetAlert = (kind: AlertKind, isOpen: boolean, cause?: AlertCause) => void;

export interface LabelTestsState {
  drift: DriftState;
  /** By alpha. */
  coverage: Map<number, number[]>;
  /** By `maxError`. */
  decisions: Map<number, number[]>;
  /** For each alert, how many more quiet labels will end it: 0 if it is not open. */
  left: { drift: number; coverage: number; decisions: number };
  /** Scores have risen, and after this many labels it is asked whether the labelling has changed. Else 0. */
  untilBlame: number;
  errorRun: ErrorRun;
}

/** Runs one model's labels past its detectors, and turns their alarms into alerts that begin and end. */
export class LabelTests {
  private readonly drift: DriftDetector;
  private readonly coverage: CoverageDetector[];
  private readonly decisions: DecisionErrorDetector | undefined;
  private left = { drift: 0, coverage: 0, decisions: 0 };
  private untilBlame = 0;
  private errorRun: ErrorRun = { labelled: 0, weight: 0, wrongWeight: 0 };

  constructor(
    private readonly settings: Settings,
    private readonly window: RollingWindow,
    private readonly ledger: Ledger,
    private readonly setAlert: SetAlert,
  ) {
    const { missRates, maxError } = settings;
    const labelsPerAlarm = settings.labelsPerFalseAlert * (TESTS + Number(maxError !== undefined));
    if (maxError !== undefined) this.decisions = new DecisionErrorDetector(maxError, labelsPerAlarm);
    this.drift = new DriftDetector(labelsPerAlarm);
    this.coverage = missRates.map(
      ({ alpha }) => new CoverageDetector(alpha, labelsPerAlarm * missRates.length),
    );
  }

  addHeldOut(score: number, tieBreak: number): void {
    this.drift.addHeldOut(score, tieBreak);
  }

  observe(outcome: TestedLabel): void {
    const { scores, draw } = outcome;
    const share = Math.min(1, outcome.weight / this.window.heaviestWeight);
    // Keeping each label with this chance undoes the skew in which ones were labelled.
    const hasRisen =
      (share === 1 || redraw(draw, 2) < share) && this.drift.observe(scores[0], redraw(draw, 3));
    if (hasRisen) this.untilBlame ||= 1 + labelsToShowChange(this.ledger);
    const hasDrifted = this.untilBlame > 0 && --this.untilBlame === 0 && !hasLabellingChanged(this.ledger);
    const fallsShort = this.testCoverage(outcome, share);
    if (this.decisions) this.testDecision(this.decisions, outcome, share);
    if (hasDrifted || fallsShort || this.left.drift + this.left.coverage > 0)
      this.moveAlerts(hasDrifted, fallsShort);
  }

  /**
   * Corrections are no fair sample, and may come sorted in bulk, so they are never evidence for an alert. But a miss
   * that turns out not to have been one is no longer held against the model.
   */
  correct({ before, after }: Correction): void {
    const share = Math.min(1, before.weight / this.window.heaviestWeight);
    if (isWouldBeDecision(before) && !before.isGuessRight && after?.isGuessRight !== false)
      this.decisions?.withdrawError(share);
    for (const detector of this.coverage) {
      const at = before.alphas.indexOf(detector.alpha);
      const [from, to] = [before, after].map((each) => (each ? this.lossOf(each, at) : 0));
      if (to < from) detector.lowerLoss(from, to, share, before.effectiveCount);
    }
  }

  /** Says how each alert stands, which ends any that was open under other settings. */
  report(): void {
    this.setAlert('drift', this.left.drift > 0);
    this.setAlert('coverage', this.left.coverage > 0);
    this.setAlert('decision-error', this.left.decisions > 0);
  }

  save(): LabelTestsState {
    const coverage = new Map(this.coverage.map(({ alpha, wealth }) => [alpha, [...wealth]]));
    const decisions = new Map(this.decisions && [[this.decisions.maxError, [...this.decisions.wealth]]]);
    const { left, untilBlame, errorRun } = this;
    return { drift: this.drift.save(), coverage, decisions, left, untilBlame, errorRun };
  }

  restore({ drift, coverage, decisions, left, untilBlame, errorRun }: LabelTestsState): void {
    this.untilBlame = untilBlame;
    this.drift.restore(drift);
    for (const detector of this.coverage) detector.wealth.set(coverage.get(detector.alpha) ?? []);
    this.errorRun = errorRun;
    const wealth = this.decisions && decisions.get(this.decisions.maxError);
    this.decisions?.wealth.set(wealth ?? []);
    this.left = { ...left, decisions: wealth ? left.decisions : 0 };
  }

  private testCoverage(outcome: TestedLabel, share: number): boolean {
    const { alphas, effectiveCount } = outcome;
    let alarmed = false;
    for (const detector of this.coverage) {
      const at = alphas.indexOf(detector.alpha);
      if (at >= 0 && detector.observe(this.lossOf(outcome, at), share, effectiveCount)) alarmed = true;
    }
    return alarmed;
  }

  /** A truth that has a looser alpha of its own may miss that much more often. */
  private lossOf({ losses, alphas, truths }: TestedLabel, at: number): number {
    const { ownMissRates } = this.settings;
    const own = ownMissRates.size > 0 ? ownMissRates.get(truths[0]) : undefined;
    return own ? losses[at] * Math.min(1, alphas[at] / own.alpha) : losses[at];
  }

  private testDecision(detector: DecisionErrorDetector, outcome: TestedLabel, share: number): void {
    const { handling, isGuessRight } = outcome;
    // Decisions may stop before their few audits can prove anything, and then the probes are the evidence.
    const stake = handling === 'probed' ? Math.min(1, share / (this.settings.auditRate || 1)) : share;
    const alarmed = handling !== 'undecided' && detector.observe(!isGuessRight, stake);
    if (handling !== 'undecided') this.extendErrorRun(!isGuessRight, stake, detector.maxError);
    if (alarmed && this.left.decisions === 0) {
      const { labelled, weight, wrongWeight } = this.errorRun;
      const decisions = { labelled, error: wrongWeight / weight, maxError: detector.maxError };
      if (labelled > 0) this.setAlert('decision-error', true, { decisions });
    }
    // Decisions stop soon after an alarm, and old evidence must not raise another when they begin again.
    if (this.left.decisions === 1 && !alarmed) detector.reset();
    this.left.decisions = this.step('decision-error', this.left.decisions, alarmed, QUIET_LABELS);
  }

  private extendErrorRun(isWrong: boolean, weight: number, maxError: number): void {
    const run = this.errorRun;
    run.labelled++;
    run.weight += weight;
    if (isWrong) run.wrongWeight += weight;
    if (run.wrongWeight <= maxError * run.weight) run.labelled = run.weight = run.wrongWeight = 0;
  }

  private moveAlerts(hasDrifted: boolean, fallsShort: boolean): void {
    const { left } = this;
    left.drift = this.step('drift', left.drift, hasDrifted, Math.max(QUIET_LABELS, this.settings.window));
    left.coverage = this.step('coverage', left.coverage, fallsShort, QUIET_LABELS);
  }

  private step(kind: AlertKind, left: number, alarmed: boolean, quietLabels: number): number {
    if (alarmed) {
      if (left === 0) this.setAlert(kind, true);
      return quietLabels;
    }
    if (left === 1) this.setAlert(kind, false);
    return Math.max(0, left - 1);
  }
}
