import type { Cut } from '../conformal/decisions/error-curve.js';
import type { RollingWindow } from '../conformal/window/window.js';
import type { HeldOutScore, Outcome } from './events.js';
import type { DecisionStatus, SetStatus } from './records.js';
import type { Settings } from './settings.js';

// This is all that the Predictor may know of the Calibrator.

/** Events with no group have a window of their own. No group can have this name. */
export const NO_GROUP = '';

/** Fewer predictions than this may be a smoke test, and hold neither a name's place nor a width. */
export const ROWS_THAT_COUNT = 10;

/** The width of a model's latest row without class names, and how many such rows in a row have had it. */
export interface WidthRun {
  width: number;
  rows: number;
}

/** Each list has an entry for each alpha. */
export interface Thresholds {
  thresholds: number[];
  statuses: SetStatus[];
  /** The miss rate that each threshold is taken at: 0 while warming, when no listed class can be missed. */
  levels: number[];
  /** At the first alpha: the share of the window that may lie above the threshold, over alpha. */
  relativeLevel: number;
  /** What the stratum's learner offers, if it has one. Only its task can read it. */
  learnt?: unknown;
}

/**
 * What a task learns for one stratum, in the place of the guard. It must depend only on the calls that it has had, and
 * not on their order within a burst, nor on when it was read.
 */
export interface Learner {
  readonly current: unknown;
  /** For use while a large burst, which may be sorted, is arriving. */
  readonly duringBurst: unknown;
  addHeldOut(heldOut: HeldOutScore): void;
  /** Before the stratum's window takes the outcome. Burst 0 is for one that came in no burst. */
  record(outcome: Outcome, burst: number, key: number, guardWeight: number): void;
  replace(outcome: Outcome, guardWeight: number): void;
  remove(tag: number): void;
  /** Plain data. */
  save(): unknown;
  restore(state: unknown): void;
}

/**
 * Where thresholds are held, if they are. Part of a sorted burst may be all easy cases, so until the rest has come they
 * stay at least where they were before the `burst`. While labels may not be the truth, they stay where they were in `calm`.
 */
export type Floor = 'burst' | 'calm' | undefined;

/** One window: a whole model's, or one class's, group's or band's. */
export interface StratumView {
  readonly window: Pick<RollingWindow, 'size' | 'effectiveCount' | 'unlisted' | 'pValue'>;
  /** The next score overwrites it, all but the list of levels, which tickets keep. */
  readonly current: Thresholds;
  held(floor: Floor): Thresholds;
}

/** Its methods answer for a prediction that follows this many. */
export interface DeciderView {
  statusAt(predictions: number): DecisionStatus;
  cutAt(predictions: number): Cut | undefined;
  /** The cut that would apply, while a run of errors has stopped all decisions. */
  readonly withheldCut: Cut | undefined;
}

export interface ModelView {
  readonly settings: Settings;
  /** Holds all of the model's scores. With `by`, it makes no sets. */
  readonly pooled: StratumView;
  readonly predictions: number;
  /** How often its calibration has been reset or replaced. */
  readonly epoch: number;
  /** Whether it has enough scores to keep its place and its width. */
  readonly isEstablished: boolean;
  /** How many columns its unnamed rows have. */
  readonly width: number | undefined;
  readonly widthRun: Readonly<WidthRun> | undefined;
  /** Whether its labels have been found to depend on its answers, so that only audits can be trusted. */
  readonly needsAudits: boolean;
  /** Only with `maxError`. */
  readonly decider: DeciderView | undefined;
  /** Only by confidence. */
  readonly bands: { at(confidenceBin: number): StratumView } | undefined;
  /** The strata that have changed since a version, or undefined if that was too long ago to say. */
  readonly changes: { readonly version: number; since(version: number): string[] | undefined };
  readonly isFull: boolean;
  /** Whether this class or group has a window, or could be given one. */
  hasRoomFor(name: string): boolean;
  /** One that has no window yet gets an empty one. */
  stratumOf(name: string): StratumView;
  /** These two are for a prediction that follows this many. */
  floorAt(predictions: number): Floor;
  thresholdsOf(stratum: StratumView, predictions: number): Thresholds;
}

export interface CalibratorView {
  readonly settings: Settings;
  /** Whether every place holds an established model. */
  readonly isFull: boolean;
  readonly models: ReadonlyMap<string, ModelView>;
  /** A model that is not known yet has an empty one. */
  calibrationOf(model: string): ModelView;
}
