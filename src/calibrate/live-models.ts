import { LIMITS } from '../limits.js';
import { ALERT_KINDS } from '../records/alert.js';
import type { Outcome } from '../records/events.js';
import type { Settings } from '../records/settings.js';
import { ROWS_THAT_COUNT } from '../records/thresholds.js';
import type { AlertLog } from './alerts/alert-log.js';
import { ModelWatch, type ModelWatchState } from './alerts/model-watch.js';
import type { Statistics } from './statistics/statistics.js';
import { ModelCalibration, type ModelCalibrationState } from './windows/model-calibration.js';

/** Whether the first has the weaker claim to its place: next to no traffic, or else the longer silence. */
function isWeaker(first: ModelCalibration, second: ModelCalibration): boolean {
  const isFirstSlight = first.predictions < ROWS_THAT_COUNT;
  if (isFirstSlight !== second.predictions < ROWS_THAT_COUNT) return isFirstSlight;
  return first.isActive === second.isActive ? first.activeAtMs < second.activeAtMs : second.isActive;
}

export interface ModelState {
  calibration: ModelCalibrationState;
  watch: ModelWatchState;
}

/**
 * The models that have a place, each with its calibration and its watch. At the limit a new name takes the place
 * of one that is not established, so stray names can neither shut out real traffic nor push out a calibrated model.
 */
export class LiveModels {
  readonly calibrations = new Map<string, ModelCalibration>();
  readonly watches = new Map<string, ModelWatch>();
  /** The epochs of models that were reset and have no place, oldest first. Their sets may still get labels. */
  forgottenEpochs = new Map<string, number>();
  /** These stand for the models that have no place, by epoch. */
  private readonly blanks = new Map<Settings, ModelCalibration[]>();

  constructor(
    private readonly settings: Settings,
    private readonly alerts: AlertLog,
    private readonly statistics: Statistics,
  ) {}

  get isFull(): boolean {
    return this.calibrations.size >= LIMITS.models && this.weakest() === undefined;
  }

  /** For reading only. A model that is not known yet has an empty one. */
  calibrationOf(model: string): ModelCalibration {
    return this.calibrations.get(model) ?? this.blank(model);
  }

  /** Notes that the model has had traffic, and gives it a place if it has none. */
  activate(model: string): ModelWatch {
    const watch = this.watches.get(model) ?? this.enrol(model);
    watch.calibration.isActive = true;
    return watch;
  }

  /** A model that is not established starts again at the width of its newest score. */
  activateFor({ model, width, epoch }: Pick<Outcome, 'model' | 'width'> & { epoch?: number }): ModelWatch {
    const watch = this.activate(model);
    const { calibration } = watch;
    const givesWay =
      !calibration.fits(width) &&
      !calibration.isEstablished &&
      (epoch ?? calibration.epoch) >= calibration.epoch;
    if (!givesWay) return watch;
    const restarted = this.restart(model);
    restarted.calibration.widthRun = calibration.widthRun;
    return restarted;
  }

  /** Restarts the model, and keeps the labels of the sets that it has made so far out of its windows. */
  beginEpoch(model: string): void {
    if (this.watches.has(model)) this.restart(model).calibration.epoch++;
    else this.keepEpoch(model, this.calibrationOf(model).epoch + 1);
  }

  /** Forgets all that shapes the model's sets, and ends its alerts. Its counts and figures stay. */
  private restart(model: string): ModelWatch {
    const before = this.activate(model);
    const watch = this.open(model);
    Object.assign(watch.calibration, before.calibration.counts);
    watch.restore(before.save(), false);
    this.endAlerts(model);
    return watch;
  }

  forget(model: string): void {
    this.keepEpoch(model, this.calibrationOf(model).epoch);
    this.calibrations.delete(model);
    this.watches.delete(model);
    this.endAlerts(model);
    this.statistics.forget(model);
  }

  save(): Map<string, ModelState> {
    return new Map(
      Array.from(this.watches, ([model, watch]) => [
        model,
        { calibration: watch.calibration.save(), watch: watch.save() },
      ]),
    );
  }

  restore(models: Map<string, ModelState>): void {
    for (const [model, saved] of models) {
      const watch = this.open(model);
      watch.calibration.restore(saved.calibration);
      watch.restore(saved.watch, saved.calibration.scoreKey === watch.calibration.settings.scoreKey);
    }
  }

  private keepEpoch(model: string, epoch: number): void {
    const { forgottenEpochs } = this;
    forgottenEpochs.delete(model);
    if (epoch > 0) forgottenEpochs.set(model, epoch);
    const [oldest] = forgottenEpochs.keys();
    if (forgottenEpochs.size > LIMITS.models) forgottenEpochs.delete(oldest);
  }

  private blank(model: string): ModelCalibration {
    const settings = this.settings.forModel(model);
    const byEpoch = this.blanks.get(settings) ?? [];
    this.blanks.set(settings, byEpoch);
    const epoch = this.forgottenEpochs.get(model) ?? 0;
    byEpoch[epoch] ??= Object.assign(new ModelCalibration(settings), { epoch });
    return byEpoch[epoch];
  }

  private enrol(model: string): ModelWatch {
    const weakest = this.calibrations.size >= LIMITS.models ? this.weakest() : undefined;
    const watch = this.open(model);
    watch.calibration.epoch = this.forgottenEpochs.get(model) ?? 0;
    this.forgottenEpochs.delete(model);
    if (weakest !== undefined) this.forget(weakest);
    return watch;
  }

  private open(model: string): ModelWatch {
    const calibration = new ModelCalibration(this.settings.forModel(model), this.statistics.ledgerOf(model));
    const watch = new ModelWatch(calibration, (kind, isOpen, cause) =>
      this.alerts.set(kind, model, isOpen, cause),
    );
    this.calibrations.set(model, calibration);
    this.watches.set(model, watch);
    return watch;
  }

  private weakest(): string | undefined {
    let found: [string, ModelCalibration] | undefined;
    for (const entry of this.calibrations) {
      if (!entry[1].isEstablished && (!found || isWeaker(entry[1], found[1]))) found = entry;
    }
    return found?.[0];
  }

  private endAlerts(model: string): void {
    for (const kind of ALERT_KINDS) this.alerts.set(kind, model, false);
  }
}
