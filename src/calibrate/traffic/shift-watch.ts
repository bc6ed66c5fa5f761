import { DriftDetector, type DriftState } from '../../conformal/detectors/drift.js';
import { Draw } from '../../conformal/draw.js';
import { confidenceBinOf } from '../../records/profile.js';
import type { Settings } from '../../records/settings.js';

/** A model may have this many predictions for each label, and still raise no more false alerts than its labels do. */
const PREDICTIONS_PER_LABEL = 100;
/** The alert ends after this many predictions without a fresh alarm. */
const QUIET_PREDICTIONS = 5000;

export interface ShiftWatchState {
  detector: DriftState;
  seen: number;
  openUntil: number;
}

/** Tests whether a model's predictions have become less confident than they were. It needs no labels. */
export class ShiftWatch {
  private readonly detector: DriftDetector;
  private readonly tieBreaks: Draw;
  private readonly hasConfidence: boolean;
  private seen = 0;
  private openUntil = 0;

  constructor({ labelsPerFalseAlert, seed, hasConfidence }: Settings) {
    this.hasConfidence = hasConfidence;
    this.detector = new DriftDetector(labelsPerFalseAlert * PREDICTIONS_PER_LABEL);
    this.tieBreaks = new Draw(seed, 'traffic');
  }

  get hasShifted(): boolean {
    return this.seen < this.openUntil;
  }

  get hasEverShifted(): boolean {
    return this.openUntil > 0;
  }

  addHeldOut(profile: number): void {
    this.detector.addHeldOut(-confidenceBinOf(profile), this.tieBreaks.forCount(this.seen++));
  }

  observe(profile: number): void {
    if (!this.hasConfidence) return;
    if (this.detector.observe(-confidenceBinOf(profile), this.tieBreaks.forCount(this.seen++)))
      this.openUntil = this.seen + QUIET_PREDICTIONS;
  }

  save(): ShiftWatchState {
    return { detector: this.detector.save(), seen: this.seen, openUntil: this.openUntil };
  }

  restore({ detector, seen, openUntil }: ShiftWatchState): void {
    this.detector.restore(detector);
    this.seen = seen;
    this.openUntil = openUntil;
  }
}
