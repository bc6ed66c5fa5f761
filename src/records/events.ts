import type { ClassList } from './class-list.js';
import type { Origin } from './records.js';
import type { SetRecipe } from './set-recipe.js';

/** A prediction record that has passed its checks. */
export interface Prediction<Row = Float64Array> {
  id: string;
  idHash: number;
  model: string;
  group: string | undefined;
  /** As given. It comes from the row pool, and whoever holds it last gives it back. */
  row: Row;
  fingerprint: number;
  classes: ClassList | undefined;
  /** The probabilities came by name, so the order of their columns means nothing. */
  named: boolean;
  sampleRate: number | undefined;
  timeMs: number;
}

export interface Label {
  id: string;
  idHash: number;
  /** Undefined for a retraction. */
  name: string | undefined;
  sampleRate: number | undefined;
  timeMs: number;
  /** Puts the labels of one id in order. If nothing says when it was made, it is the latest as it arrives. */
  madeAtMs: number | undefined;
  /** Whether `madeAtMs` is the record's own `time`, which is by its sender's clock. */
  isDated: boolean;
  origin: Origin | undefined;
  /** If it comes early, its wait begins at this time rather than at its own. */
  waitsFromMs?: number;
}

export function isRetraction({ name }: Label): boolean {
  return name === undefined;
}

/**
 * What became of an event under `maxError`. An audit is a would-be decision that was held back at random. A probe
 * is one that tests whether decisions can begin again, while all are held back.
 */
export const HANDLINGS = ['undecided', 'decided', 'audited', 'probed'] as const;

export function isWouldBeDecision({ handling }: Pick<SetNotes, 'handling'>): boolean {
  return handling === 'decided' || handling === 'audited';
}

/** What the Predictor notes of a set for the Calibrator, which gets it back with the label. */
interface SetNotes {
  /** Counts the model's predictions. With several Predictors, it gives their order only roughly. */
  sequence: number;
  /** How many unweighted scores the set's thresholds rested on. */
  effectiveCount: number;
  /** The event's doubt and its set size, each over that of the model's prediction before it. */
  doubtRatio: number;
  sizeRatio: number;
  warming: boolean;
  /** The row's highest probability, as given. NaN in an outcome of format 2, which did not record it. */
  confidence: number;
  /** How often the model's calibration had been reset or replaced when the set was made. */
  epoch: number;
  /** What kind of event it was: see `profile.ts`. */
  profile: number;
  handling: (typeof HANDLINGS)[number];
  /** The chance of an audit that it had. 0 if it is undecided. */
  auditRate: number;
}

/** What waits for the label: the prediction and, once the Predictor has filled it in, what was emitted for it. */
export interface Ticket<Row = Float64Array> extends Prediction<Row>, SetNotes {
  /** The columns of the set at each alpha. */
  sets: readonly number[][];
  /** The guard's level at each alpha. With `by: 'class'`, that of each member of each set. */
  levels: readonly number[];
  recipe: SetRecipe;
  /** Whether several classes share the highest probability. */
  isTied: boolean;
}

/** A row that was read back. It stays as bytes, because the join mostly just copies it from one place to the next. */
export interface StoredRow {
  readonly length: number;
  readonly isSingle: boolean;
  bytes(): Uint8Array;
  /** Valid until a row is next taken from the pool. */
  unpack(): Float64Array;
}

/** A ticket past the Predictor, which may have been stored since. */
export type KeptTicket = Ticket<Float64Array | StoredRow>;

export function valuesOf(row: KeptTicket['row']): Float64Array {
  return row instanceof Float64Array ? row : row.unpack();
}

/** A ticket that has met its label. */
export interface Outcome extends SetNotes {
  model: string;
  group: string | undefined;
  /** How many columns its row had, if they had no names. */
  width?: number;
  /** The true class: its name, or its column as text where the classes have no names. */
  className: string;
  /** Whether it alone had the highest probability. */
  isTopClass: boolean;
  /** Infinite if the label names no listed class. */
  score: number;
  /** The score settings that it was scored under. */
  scoreKey: string;
  /** One over the event's chance of being labelled. */
  weight: number;
  /** Those that its sets were made at, which may not be today's. Empty where they are not known. */
  alphas: readonly number[];
  /** Bit `i` is set if the set at `alphas[i]` missed. */
  misses: number;
  /** At the first alpha. */
  setSize: number;
  /** At the second and later alphas. Format 2 did not record them. */
  laterSizes: readonly number[];
  /**
   * The guard's level at each alpha when the set was made.
   * With `by: 'class'` it is the true class's level, and NaN where the set missed.
   */
  levels: readonly number[];
  /** How many of the model's predictions the Joiner had counted since its last tally. */
  untallied: number;
  /** Uniform, a pure function of the seed and the id, and independent of `u`. */
  draw: number;
  /** When the later of the prediction and the label was made. */
  timeMs: number;
  delayMs: number;
}

/** An event's label has been replaced, or withdrawn if there is no `after`. Both outcomes are of one ticket. */
export interface Correction {
  before: Outcome;
  after: Outcome | undefined;
}

/** Tells an event from the model's other events, whatever its label. It is never 0. */
export function tagOf({ sequence, draw }: Outcome): number {
  return sequence + draw;
}

/** A held-out score, which goes to a window and nowhere else. */
export interface HeldOutScore extends Pick<Outcome, 'model' | 'className' | 'score' | 'weight'> {
  group?: string;
  /** Absent where only the score is known. */
  profile?: number;
  guess?: Pick<Outcome, 'confidence' | 'isTopClass'>;
  /** How many columns its row had, if they had no names. */
  width?: number;
}
