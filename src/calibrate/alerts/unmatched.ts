import type { Tally } from '../../records/tally.js';

/** Labels are unmatched when at least this many, and this share of them, find no prediction. */
const FEWEST_LABELS = 20;
const LARGE_SHARE = 0.05;
/** Waiting labels are given at least this many predictions to find theirs or, if more keep coming, this long. */
const FEWEST_PREDICTIONS = 1000;
const LONGEST_TRIAL_MS = 10 * 60_000;
/** The labels judged together where few of them wait. */
const LABELS_PER_PERIOD = 400;
/** In a backlog, more than this share of the waiting labels meet their predictions during a trial. */
const BACKLOG_SHARE = 0.01;

/** `met` counts the labels that waited, and then met their prediction. */
const NO_COUNTS = { labels: 0, early: 0, expired: 0, met: 0, predictions: 0 };
const isMany = (count: number, labels: number): boolean =>
  count >= Math.max(FEWEST_LABELS, LARGE_SHARE * labels);

export interface UnmatchedState {
  isOpen: boolean;
  labels: number;
  waiting: number;
  period: typeof NO_COUNTS;
  /** Begins once enough labels wait. */
  trial?: { labels: number; predictionsBefore: number; sinceMs: number };
}

/**
 * Tells labels that will never find a prediction from those that have only run ahead: in a backlog, the
 * predictions that follow meet the waiting labels.
 */
export class UnmatchedWatch {
  state: UnmatchedState = {
    isOpen: false,
    labels: 0,
    waiting: 0,
    period: { ...NO_COUNTS },
    trial: undefined,
  };

  absorb({ counters, models }: Tally): void {
    const { state } = this;
    const { period } = state;
    state.labels += counters.labels;
    state.waiting += counters.waitingLabels;
    period.labels += counters.labels;
    period.early += counters.earlyLabels;
    period.expired += counters.expiredLabels;
    period.met += counters.earlyLabels - counters.waitingLabels - counters.expiredLabels;
    for (const { predictions } of models.values()) period.predictions += predictions;
  }

  isUnmatched(nowMs: number): boolean {
    const { state } = this;
    const { period, trial } = state;
    if (isMany(period.expired, period.labels)) {
      this.conclude(true);
    } else if (trial) {
      const predictions = period.predictions - trial.predictionsBefore;
      const isOverdue =
        period.early > trial.labels &&
        predictions >= FEWEST_LABELS &&
        nowMs - trial.sinceMs >= LONGEST_TRIAL_MS;
      if (period.met > BACKLOG_SHARE * trial.labels) this.conclude(false);
      else if (isOverdue || predictions >= Math.max(FEWEST_PREDICTIONS, trial.labels)) {
        this.conclude(isMany(period.early, period.labels));
      }
    } else if (isMany(period.early - period.met, period.labels)) {
      state.trial = { labels: period.early, predictionsBefore: period.predictions, sinceMs: nowMs };
    } else if (period.labels >= LABELS_PER_PERIOD) {
      this.conclude(false);
    }
    return state.isOpen;
  }

  /** At the end of a stream, no prediction is left to wait for. */
  finish(): void {
    const { state } = this;
    if (isMany(state.waiting, state.labels)) this.conclude(true);
  }

  private conclude(isOpen: boolean): void {
    Object.assign(this.state, { isOpen, period: { ...NO_COUNTS }, trial: undefined });
  }
}
