import type { Guessing } from '../windows/hold.js';
import type { TestedLabel } from './held-labels.js';

/** A good model is often surer than it says, so its surest events prove nothing by being right. */
const SUREST_DOUBTFUL = 0.9;

/** How many misses must have been due, for a model that has never yet been wrong. */
const DUE_FROM_START = 60;

/** How many must have been due since the last miss, and how many times as many as between earlier misses. */
const DUE_SINCE_MISS = 40;
const TIMES_USUAL = 15;

/** Thresholds stop falling at this share of that. */
const SUSPICIOUS_SHARE = 0.25;

export interface GuessState {
  /** Labels that were not the model's top class, and how many were due among the rest. */
  misses: number;
  due: number;
  /** The same, counting only labels that differ from the one before: since the last miss, and up to it. */
  dueSinceMiss: number;
  dueBefore: number;
  lastTruth: string;
}

/**
 * Notices labels that only repeat the model's own guess. An event at confidence `c` should be wrong with chance
 * `1 - c`, so those chances add up to the misses that were due. A guess never has one.
 */
export class GuessWatch {
  state: GuessState = { misses: 0, due: 0, dueSinceMiss: 0, dueBefore: 0, lastTruth: '' };

  get isGuess(): boolean {
    const { misses, due } = this.state;
    return (misses === 0 && due >= DUE_FROM_START) || this.runShare >= 1;
  }

  get guessing(): Guessing {
    if (this.runShare < SUSPICIOUS_SHARE) return this.isGuess ? 'perhaps' : 'no';
    return this.isGuess ? 'yes' : 'perhaps';
  }

  /** How near the run since the last miss has come to raising the alert. */
  private get runShare(): number {
    const { misses, dueSinceMiss, dueBefore } = this.state;
    return dueSinceMiss / Math.max(DUE_SINCE_MISS, (TIMES_USUAL * dueBefore) / Math.max(1, misses));
  }

  observe({ isGuessRight, isTiedForBest, confidence, truths }: TestedLabel): void {
    const { state } = this;
    // Where classes tie for the top, the model's guess may be any of them.
    if (!isGuessRight && !isTiedForBest) {
      // A run of guesses says nothing of how often the model is wrong.
      if (!this.isGuess) state.dueBefore += state.dueSinceMiss;
      state.dueSinceMiss = 0;
      state.misses++;
    } else if (confidence <= SUREST_DOUBTFUL) {
      state.due += 1 - confidence;
      // A stream may dwell on one case for hours, and be right throughout. Only a change of class is a new trial.
      if (truths[0] !== state.lastTruth) state.dueSinceMiss += 1 - confidence;
      state.lastTruth = truths[0];
    }
  }
}
