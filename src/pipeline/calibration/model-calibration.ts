import type { Outcome, SeedScore } from '../events.js';
import type { Settings } from '../settings.js';
import type { Traffic } from '../tally.js';
import { Cell, type CellState } from './cell.js';

export interface ModelCalibrationState {
  pooled: CellState;
  labelled: number;
  predictions: number;
  width: number | undefined;
  activeAtMs: number;
}

/** Everything that shapes one model's sets. */
export class ModelCalibration {
  /** Holds all of the model's scores. */
  readonly pooled: Cell;
  labelled = 0;
  predictions = 0;
  /** How many columns its unnamed rows have. */
  width: number | undefined;
  /** When it last had a prediction or a label. */
  activeAtMs = 0;

  constructor(settings: Settings) {
    this.pooled = new Cell(settings);
  }

  record(outcome: Outcome): void {
    this.labelled++;
    this.pooled.record(outcome);
  }

  seed({ score, weight }: SeedScore): void {
    this.pooled.add(score, weight);
  }

  absorb(traffic: Traffic): void {
    this.predictions += traffic.predictions;
    this.width ??= traffic.width;
  }

  save(): ModelCalibrationState {
    const { labelled, predictions, width, activeAtMs } = this;
    return { pooled: this.pooled.save(), labelled, predictions, width, activeAtMs };
  }

  restore({ pooled, ...counts }: ModelCalibrationState): void {
    this.pooled.restore(pooled);
    Object.assign(this, counts);
  }
}
