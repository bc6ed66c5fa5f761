export const ALERT_KINDS = [
  'coverage',
  'drift',
  'traffic-shift',
  'label-bias',
  'labels-stalled',
  'labels-unmatched',
  'labels-are-guesses',
  'labels-follow-sets',
  'labels-unrelated',
  'id-conflict',
  'unreachable',
  'records-refused',
  'decision-error',
  'audits-stalled',
] as const;

export type AlertKind = (typeof ALERT_KINDS)[number];

/** The sets around an alert: the stretch of labels where coverage fell most or, if it did not fall, all of them. */
export interface AlertFigures {
  alpha: number;
  /** Counted over all models, like `atLabel`. */
  fromLabel: number;
  toLabel: number;
  /** How many of those labels were this model's. */
  labelled: number;
  coverage: number;
  meanSetSize: number;
}

/** The run of checked decisions that raised an alert. It is picked for being bad, so it has no interval. */
export interface DecisionRun {
  labelled: number;
  error: number;
  maxError: number;
}

/** What only the test behind an alert knows of it. */
export interface AlertCause {
  reason?: string;
  decisions?: DecisionRun;
}

/** Published when it begins, and again, with the last two fields, when it ends. */
export interface Alert {
  /** Counts up from 1, and is the same on every instance. */
  id: number;
  kind: AlertKind;
  /** Absent where the alert concerns all models. */
  model?: string;
  /** What happened, and what to do. */
  message: string;
  /** How many labels had been joined when it began. */
  atLabel: number;
  startedAtMs: number;
  /** For `coverage`, `drift` and `unreachable`. They are worked out again when it ends. */
  figures?: AlertFigures;
  /** For `decision-error`. */
  decisions?: DecisionRun;
  endedAtLabel?: number;
  endedAtMs?: number;
}
