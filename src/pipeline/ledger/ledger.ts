import type { ModelCalibration } from '../calibration/model-calibration.js';
import type { Outcome } from '../events.js';
import type { Settings } from '../settings.js';
import { COUNTER_NAMES, type Counters, type Tally, zeroCounters } from '../tally.js';

interface Totals {
  predictions: number;
  setSizeSum: number;
  labelled: number;
  unlistedLabels: number;
  weight: number;
  coveredWeight: number;
}

export interface LedgerState {
  counters: Counters;
  totals: Totals;
}

/** The figures that people watch. Nothing here shapes a set. */
export class Ledger {
  counters = zeroCounters();
  totals: Totals = {
    predictions: 0,
    setSizeSum: 0,
    labelled: 0,
    unlistedLabels: 0,
    weight: 0,
    coveredWeight: 0,
  };

  constructor(readonly settings: Settings) {}

  record({ weight, misses, score }: Outcome, _calibration: ModelCalibration): void {
    const { totals } = this;
    totals.labelled++;
    totals.weight += weight;
    if ((misses & 1) === 0) totals.coveredWeight += weight;
    if (score === Infinity) totals.unlistedLabels++;
  }

  absorb({ counters, models }: Tally): void {
    for (const name of COUNTER_NAMES) this.counters[name] += counters[name];
    for (const traffic of models.values()) {
      this.totals.predictions += traffic.predictions;
      this.totals.setSizeSum += traffic.setSizeSum;
    }
  }

  tick(_nowMs: number): void {}

  forget(_model: string): void {}

  save(): LedgerState {
    return { counters: this.counters, totals: this.totals };
  }

  restore({ counters, totals }: LedgerState): void {
    this.counters = counters;
    this.totals = totals;
  }
}
