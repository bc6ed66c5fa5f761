import type { Correction, HeldOutScore, Outcome } from '../records/events.js';
import { recordsOf, type Settings } from '../records/settings.js';
import type { Tally } from '../records/tally.js';
import type { CalibratorView } from '../records/thresholds.js';
import { AlertLog, type AlertLogState } from './alerts/alert-log.js';
import type { ModelWatch } from './alerts/model-watch.js';
import { type RefusalsState, RefusalWatch } from './alerts/refusals.js';
import { type UnmatchedState, UnmatchedWatch } from './alerts/unmatched.js';
import type { CalibrationFiles, CalibrationFilesState, WarmStartPart } from './calibration-files.js';
import { HeldOutIntake } from './held-out-intake.js';
import { withAlphas } from './judged-alphas.js';
import { weighed } from './ledger/ledger.js';
import { LiveModels, type ModelState } from './live-models.js';
import { Statistics, type StatisticsState } from './statistics/statistics.js';
import type { ModelCalibration } from './windows/model-calibration.js';

const EARLIER_SETTINGS_KEPT = 100;

export interface CalibratorState {
  nowMs: number;
  /** How far in time each partition of the join has got. */
  watermarksMs: Map<number, number>;
  labelled: number;
  heldOutScores: number;
  models: Map<string, ModelState>;
  forgottenEpochs: Map<string, number>;
  files: CalibrationFilesState;
  /** As `Settings.text`. Absent in format 2. */
  options?: string;
  /** The JSON of each SettingsRecord that has been in use, by id. */
  settingsRecords: Map<string, string>;
  statistics: StatisticsState;
  alerts: AlertLogState;
  unmatched: UnmatchedState;
  refusals: RefusalsState;
}

/**
 * Folds outcomes, tallies and ticks into thresholds, figures and alerts. The fold is deterministic, and
 * `restore` continues it exactly, so that instances which read the same outcomes agree.
 */
export class Calibrator implements CalibratorView {
  readonly models: ReadonlyMap<string, ModelCalibration>;
  readonly statistics: Statistics;
  readonly alerts = new AlertLog(this);
  nowMs = 0;
  labelled = 0;
  readonly files: CalibrationFiles;
  /** The JSON of the settings that sets have been made under, by id, oldest first. */
  settingsRecords = new Map<string, string>();
  private watermarksMs = new Map<number, number>();
  private readonly live: LiveModels;
  private readonly heldOut: HeldOutIntake;
  private readonly unmatched = new UnmatchedWatch();
  private readonly refusals = new RefusalWatch();

  constructor(readonly settings: Settings) {
    this.statistics = new Statistics(settings);
    this.live = new LiveModels(settings, this.alerts, this.statistics);
    this.models = this.live.calibrations;
    this.heldOut = new HeldOutIntake(settings, this.live);
    this.files = this.heldOut.files;
    this.noteSettings();
  }

  get isFull(): boolean {
    return this.live.isFull;
  }

  /** For reading only. A model that is not known yet has an empty one. */
  calibrationOf(model: string): ModelCalibration {
    return this.live.calibrationOf(model);
  }

  /**
   * Keeps the outcome for a while, so it must not be changed. One that cannot share the windows still
   * counts toward coverage.
   */
  record(given: Outcome): void {
    const watch = this.live.activateFor(given);
    const { calibration } = watch;
    const outcome = withAlphas(given, calibration.settings);
    this.labelled++;
    calibration.count(outcome);
    enterWindows(watch, outcome);
    this.statistics.record(outcome, calibration);
  }

  /** For an outcome that has been counted, but had a score then that its windows could not take. */
  recordMissed(given: Outcome): void {
    const watch = this.live.watches.get(given.model);
    if (watch) enterWindows(watch, withAlphas(given, watch.calibration.settings));
  }

  /**
   * Replaces or withdraws an earlier outcome. A model that has been forgotten since stays so. One that `isMissed` has
   * yet to reach `recordMissed`, so only its figures change.
   */
  correct(given: Correction, isMissed = false): void {
    const { settings, ledger } = this.calibrationOf(given.before.model);
    const [before, after] = [
      withAlphas(given.before, settings),
      given.after && withAlphas(given.after, settings),
    ];
    this.statistics.correct({ before, after });
    if (isMissed || !this.live.watches.has(before.model)) return;
    const watch = this.live.activate(before.model);
    if (watch.calibration.doubts(before)) return;
    // The old score is known to be wrong, even where the new one cannot take its place.
    const entering = after && watch.calibration.canHold(before) ? weighed(after, ledger.state) : undefined;
    const usable = { before: weighed(before, ledger.state), after: entering?.weight ? entering : undefined };
    watch.calibration.correct(usable);
    if (usable.before.weight > 0) watch.correct(usable);
  }

  /**
   * Adds a tally to the counts and acts on nothing, so the result is the same however the counts were divided among
   * tallies. Call it after the outcomes that the tally counts.
   */
  absorb(tally: Tally): void {
    for (const [model, traffic] of tally.models) {
      const { calibration } = this.live.activate(model);
      this.statistics.absorbTraffic(model, traffic);
      calibration.absorb(traffic);
    }
    this.statistics.absorb(tally);
    this.unmatched.absorb(tally);
    this.refusals.absorb(tally);
  }

  /** Moves time on, as far as one of the join's partitions has got, and acts on what has been absorbed. */
  tick(nowMs: number, partition = 0, partitions = 1): void {
    // A model counts as silent only up to the time that every partition has reached. That is taken from before this
    // tick, because a jump in time may be our own downtime.
    let heardUntilMs = this.nowMs;
    for (let each = 0; each < partitions; each++)
      heardUntilMs = Math.min(heardUntilMs, this.watermarksMs.get(each) ?? 0);
    this.watermarksMs.set(partition, nowMs);
    this.nowMs = Math.max(this.nowMs, nowMs);
    for (const [model, watch] of this.live.watches) {
      const { calibration } = watch;
      if (calibration.isActive) {
        calibration.isActive = false;
        calibration.activeAtMs = this.nowMs;
        watch.review(this.nowMs);
      } else {
        watch.rest(this.nowMs);
        if (heardUntilMs - calibration.activeAtMs > this.settings.forgetModelsAfterMs)
          this.live.forget(model);
      }
    }
    this.alerts.set('labels-unmatched', undefined, this.unmatched.isUnmatched(this.nowMs));
    const reason = this.refusals.review(this.nowMs);
    this.alerts.set('records-refused', undefined, reason !== undefined, { reason });
  }

  /** All input up to this time has been taken in, as far as the join's partitions have reported. */
  get completeUntilMs(): number | undefined {
    return this.watermarksMs.size > 0 ? Math.min(...this.watermarksMs.values()) : undefined;
  }

  /** Takes time in which nothing was listening out of each model's silence. */
  excuseSilence(downtimeMs: number): void {
    for (const calibration of this.models.values()) calibration.activeAtMs += downtimeMs;
  }

  /** After the last tick of a stream that has ended: tests its last burst, and the labels that still wait. */
  finish(): void {
    for (const watch of this.live.watches.values()) watch.release();
    for (const { ledger } of this.statistics.models.values()) ledger.isFinished = true;
    this.unmatched.finish();
    this.alerts.set('labels-unmatched', undefined, this.unmatched.state.isOpen);
  }

  /** Forgets the model's calibration. Labels for the sets that it has made so far will only be counted. */
  reset(model: string): void {
    this.live.beginEpoch(model);
    this.files.retire(model);
  }

  /** Takes part of a calibration file, once. Returns the model if this has replaced an earlier calibration. */
  offer(part: WarmStartPart): string | undefined {
    return this.heldOut.offer(part);
  }

  addHeldOut(scores: readonly HeldOutScore[]): void {
    this.heldOut.add(scores);
  }

  /** May share objects with the live state: encode it before the next call. */
  save(): CalibratorState {
    const { nowMs, labelled } = this;
    return {
      nowMs,
      labelled,
      heldOutScores: this.heldOut.count,
      watermarksMs: this.watermarksMs,
      models: this.live.save(),
      forgottenEpochs: this.live.forgottenEpochs,
      files: this.files.state,
      options: this.settings.text,
      settingsRecords: this.settingsRecords,
      statistics: this.statistics.save(),
      alerts: this.alerts.save(),
      unmatched: this.unmatched.state,
      refusals: this.refusals.state,
    };
  }

  /** On a new Calibrator, of any settings. Windows that those do not fit are left empty, for a Rescoring to fill. */
  restore(state: CalibratorState): void {
    this.nowMs = state.nowMs;
    this.watermarksMs = state.watermarksMs;
    this.labelled = state.labelled;
    this.heldOut.count = state.heldOutScores;
    this.statistics.restore(state.statistics);
    this.alerts.restore(state.alerts);
    this.unmatched.state = state.unmatched;
    this.refusals.state = state.refusals;
    this.live.restore(state.models);
    this.live.forgottenEpochs = new Map(state.forgottenEpochs);
    this.files.state = state.files;
    this.settingsRecords = state.settingsRecords;
    this.noteSettings();
  }

  private noteSettings(): void {
    const { settings, settingsRecords } = this;
    const current = recordsOf(settings);
    for (const { id } of current) settingsRecords.delete(id);
    for (const id of [...settingsRecords.keys()].slice(0, -EARLIER_SETTINGS_KEPT)) settingsRecords.delete(id);
    for (const record of current) settingsRecords.set(record.id, JSON.stringify(record));
  }
}

function enterWindows(watch: ModelWatch, given: Outcome): void {
  const { calibration } = watch;
  const outcome = weighed(given, calibration.ledger.state);
  // Labels that only the set was offered for are still tested, to see when that ends.
  if ((outcome.weight > 0 || outcome.auditWeight === 0) && calibration.canHold(outcome))
    watch.record(outcome, calibration.record(outcome));
}
