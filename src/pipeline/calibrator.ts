import { AlertLog } from './alerts/alert-log.js';
import type { Alert } from './alerts/types.js';
import { ModelCalibration, type ModelCalibrationState } from './calibration/model-calibration.js';
import type { Outcome, SeedScore } from './events.js';
import { Ledger, type LedgerState } from './ledger/ledger.js';
import type { Settings } from './settings.js';
import type { Tally } from './tally.js';

/** Plain data: numbers, text, lists, maps and objects of them. */
export interface CalibratorState {
  scoreKey: string;
  nowMs: number;
  models: Map<string, ModelCalibrationState>;
  warmStarts: string[];
  ledger: LedgerState;
  alerts: Alert[];
}

/**
 * Folds outcomes, tallies and ticks into thresholds, figures and alerts. The fold is deterministic, and
 * `restore` continues it exactly, so that instances which read the same outcomes agree.
 */
export class Calibrator {
  readonly models = new Map<string, ModelCalibration>();
  readonly ledger: Ledger;
  readonly alerts = new AlertLog();
  nowMs = 0;
  private warmStarts = new Set<string>();
  private readonly blank: ModelCalibration;

  constructor(readonly settings: Settings) {
    this.ledger = new Ledger(settings);
    this.blank = new ModelCalibration(settings);
  }

  /** For reading only. A model that is not known yet has an empty one. */
  calibrationOf(model: string): ModelCalibration {
    return this.models.get(model) ?? this.blank;
  }

  /** An outcome scored under other settings still counts toward coverage, but stays out of the windows. */
  record(outcome: Outcome, scoreKey: string = this.settings.scoreKey): void {
    const calibration = this.activate(outcome.model);
    if (scoreKey === this.settings.scoreKey) calibration.record(outcome);
    this.ledger.record(outcome, calibration);
  }

  /** Only adds up, so that how the counts were cut into tallies never matters. */
  absorb(tally: Tally): void {
    for (const [model, traffic] of tally.models) this.activate(model).absorb(traffic);
    this.ledger.absorb(tally);
  }

  /** Moves time on, and acts on what has been absorbed. */
  tick(nowMs: number): void {
    this.nowMs = Math.max(this.nowMs, nowMs);
    for (const [model, calibration] of this.models) {
      if (calibration.activeAtMs === Infinity) calibration.activeAtMs = this.nowMs;
      if (this.nowMs - calibration.activeAtMs <= this.settings.forgetModelsAfterMs) continue;
      this.models.delete(model);
      this.ledger.forget(model);
    }
    this.ledger.tick(this.nowMs);
  }

  hasWarmStart(digest: string): boolean {
    return this.warmStarts.has(digest);
  }

  /** Scores with a digest count once, however often they are offered. */
  seed(scores: readonly SeedScore[], digest?: string): void {
    if (digest !== undefined) {
      if (this.warmStarts.has(digest)) return;
      this.warmStarts.add(digest);
    }
    for (const score of scores) this.activate(score.model).seed(score);
  }

  /** May share objects with the live state: encode it before the next call. */
  save(): CalibratorState {
    return {
      scoreKey: this.settings.scoreKey,
      nowMs: this.nowMs,
      models: new Map([...this.models].map(([model, calibration]) => [model, calibration.save()])),
      warmStarts: [...this.warmStarts],
      ledger: this.ledger.save(),
      alerts: this.alerts.save(),
    };
  }

  /** On a new Calibrator. Returns a warning if the settings have changed so that the windows start empty. */
  restore(state: CalibratorState): string | undefined {
    const { scoreKey } = this.settings;
    this.nowMs = state.nowMs;
    this.ledger.restore(state.ledger);
    this.alerts.restore(state.alerts);
    if (state.scoreKey !== scoreKey) {
      return `The stored scores are ${state.scoreKey}, but the settings are now ${scoreKey}. The windows start empty.`;
    }
    this.warmStarts = new Set(state.warmStarts);
    for (const [model, saved] of state.models) this.activate(model).restore(saved);
    return undefined;
  }

  private activate(model: string): ModelCalibration {
    let calibration = this.models.get(model);
    if (!calibration) {
      calibration = new ModelCalibration(this.settings);
      this.models.set(model, calibration);
    }
    // The next tick puts its own time here, which may be far ahead of the last one.
    calibration.activeAtMs = Infinity;
    return calibration;
  }
}
