import type { Settings } from '../../records/settings.js';

/** Thresholds are worth going back to once they rest on as many labels as hold this many misses. */
const MISSES_TO_TRUST = 30;
/** Calm moments are so many tests of the labels apart that no cause stays hidden through two, or at most so many labels. */
const APART = { trials: 50, labels: 3000 };
/** Where traffic moves, a calm lasts for this many times as many events as it takes to make another. */
const CALM_LIFETIME = 10;
/** Each label pays for a look at only a part of a stratum. */
const LABELS_PER_STRATUM = 8;

/** How far labels look like the model's own guesses. */
export type Guessing = 'no' | 'perhaps' | 'yes';

export interface HoldState {
  /** The newest labelled prediction at each of the last two calm moments, the older first. */
  calmUntil: number[];
  labelsSinceCalm: number;
  trialsAtCalm: number;
  /** The windows have only held-out scores, or have been emptied, so the next calm moment replaces both. */
  isFresh: boolean;
  guessing: Guessing;
  /** A hold outlasts its cause, until the windows have had this many more labels. */
  labelsLeft: number;
}

/**
 * When one model's thresholds may not fall, because labels that are not the truth may be narrowing its sets. The cause
 * begins some time before it shows, so they are held at the higher of the last two calm moments.
 */
export class Hold {
  state: HoldState = {
    calmUntil: [0, 0],
    labelsSinceCalm: 0,
    trialsAtCalm: 0,
    isFresh: true,
    guessing: 'no',
    labelsLeft: 0,
  };
  readonly labelsToTrust: number;

  constructor(settings: Pick<Settings, 'window' | 'missRates'>) {
    const strictest = Math.min(...settings.missRates.map(({ alpha }) => alpha));
    this.labelsToTrust = Math.min(settings.window, Math.ceil(MISSES_TO_TRUST / strictest));
  }

  get isOn(): boolean {
    return this.state.labelsLeft > 0 || this.state.guessing === 'yes';
  }

  awaitRefill(): void {
    this.state.labelsLeft = this.labelsToTrust;
  }

  /** For each label that calibrates. */
  noteLabel(): void {
    const { state } = this;
    state.labelsSinceCalm++;
    if (state.labelsLeft > 0) state.labelsLeft--;
  }

  isCalmDue(trials: number, strata: number): boolean {
    const { isFresh, labelsSinceCalm, trialsAtCalm } = this.state;
    const labels = trials < trialsAtCalm + APART.trials ? APART.labels : 0;
    return isFresh || labelsSinceCalm >= Math.max(labels, this.labelsToTrust, LABELS_PER_STRATUM * strata);
  }

  /** Whether the last calm is too old for traffic that moves. If so, the next one needs new labels. */
  lapsesAt(sequence: number): boolean {
    const { state } = this;
    if (state.isFresh || sequence < state.calmUntil[1] + CALM_LIFETIME * this.labelsToTrust) return false;
    state.isFresh = true;
    this.awaitRefill();
    return true;
  }

  noteCalm(sequence: number, trials: number): void {
    const { state } = this;
    state.trialsAtCalm = trials;
    state.calmUntil = [state.isFresh ? sequence : state.calmUntil[1], sequence];
    state.labelsSinceCalm = 0;
    state.isFresh = false;
  }
}
