import type { Recipe } from './recipe.js';
import type { Origin } from './records.js';

/** What a label says, as text: a class or a list of tags. Only a task knows what it means. */
export type Truth = string | readonly string[];

/** Where every model predicts numbers, a number is not spelt out, which would be much of its cost. */
export type AnyTruth = Truth | number;

export function isSameTruth(first: AnyTruth | undefined, second: AnyTruth | undefined): boolean {
  if (typeof first !== 'object' || typeof second !== 'object') return first === second;
  return first.length === second.length && first.every((name, at) => name === second[at]);
}

export interface Label {
  id: string;
  idHash: number;
  /** Undefined for a retraction. */
  truth: AnyTruth | undefined;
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

export function isRetraction({ truth }: Label): boolean {
  return truth === undefined;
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
  warming: boolean;
  /** How easy the event looked, from 0 to 1: for a set, its highest probability. NaN in an outcome of format 2. */
  confidence: number;
  /** How often the model's calibration had been reset or replaced when the set was made. */
  epoch: number;
  /** What kind of event it was: see `profile.ts`. */
  profile: number;
  handling: (typeof HANDLINGS)[number];
  /** The chance of an audit that it had. 0 if it is undecided. */
  auditRate: number;
  /**
   * For an undecided event that was open to an audit: how many events it stands for as one, or 0 if it was not drawn.
   * An answer that holds everything needs no audit.
   */
  auditWeight?: number;
}

/** What is counted of every prediction, labelled or not. */
export interface TicketHead
  extends Pick<SetNotes, 'sequence' | 'confidence' | 'profile' | 'handling' | 'warming'> {
  idHash: number;
  model: string;
  group: string | undefined;
  /** How many columns its row has, if they have no names. A model's rows must agree in this. */
  width: number | undefined;
  /** Of its answer at the first alpha. */
  size: number;
  timeMs: number;
}

/** What waits for the label: the prediction and, once the Predictor has filled it in, what was emitted for it. */
export interface Ticket<Body = unknown> extends TicketHead, SetNotes {
  id: string;
  /** Equal for equal predictions, so it tells a repeat from a conflict. */
  fingerprint: number;
  sampleRate: number | undefined;
  recipe: Recipe;
  /** The task's part. */
  body: Body;
}

/**
 * A prediction and its label as two points in a plane: where the prediction expects the label, and where it is.
 * A number needs one axis, as `[prediction, 0, label, 0]`. It is empty for an event that is left out of that test.
 */
export type Fit = readonly number[];

/** What a task makes of a ticket and its label. */
export interface Judgement {
  /**
   * One for a class, which is infinite if the label names none that is listed. Several share their event's weight, and
   * the highest comes first. An event with none has had its label, but counts toward no promise.
   */
  scores: readonly number[];
  /** What the figures are broken down by: the true class or tags, or their columns as text where they have no names. */
  truths: readonly string[];
  /** At each alpha, from 0 for an answer that held the truth to 1 for one that missed. */
  losses: readonly number[];
  /** At each alpha. Format 2 recorded only the first. */
  sizes: readonly number[];
  /**
   * The guard's level at each alpha when the answer was made.
   * With `by: 'class'` it is the true class's level, and NaN where the set missed.
   */
  levels: readonly number[];
  /** Whether the model's one best guess was the truth. A tie for the best is no guess. */
  isGuessRight: boolean;
  /** Whether the truth tied for the best. */
  isTiedForBest?: boolean;
  /**
   * Where the first answer had a member that the draw put in or left out, and the truth is either that or the top class:
   * the chance that it had of being in. It is negative if it was left out.
   */
  borderline?: number;
  /**
   * Where there is no draw, and the truth is the answer's last member or the one that just missed it: the log of the ratio
   * of their probabilities. It is negative for the one that missed.
   */
  nearTie?: number;
  /** Whether the answer holds the truth at any threshold. */
  isAlwaysCovered: boolean;
  fit: Fit;
  /** The task's own numbers, for what it learns from the log. */
  details: readonly number[];
  /** By class: those classes of the first set whose precision is wanted. */
  members?: readonly string[];
  /** Only for tags. */
  ranking?: TagRanking;
}

/** The widest of an event's sets, likeliest tag first. The set at each alpha is the first `size` of it. */
export interface TagRanking {
  /** Those of a huge set stop short. */
  names: readonly string[];
  /** That of each of the truths, which is infinite if the set lacks it. */
  places: readonly number[];
}

export function hasScores({ scores }: Pick<Judgement, 'scores'>): boolean {
  return scores.length > 0;
}

/** An id gets its label or not as a whole, so its chance of one follows from what all of its models did with it. */
export interface IdHandling {
  /** Decided if any model decided it, and else audited if any held it back for an audit. */
  idHandling: 'undecided' | 'decided' | 'audited';
  /** The lowest among those would-be decisions, or 0 if there is none. */
  idAuditRate: number;
}

export const UNDECIDED_ID: IdHandling = { idHandling: 'undecided', idAuditRate: 0 };

/** Takes one more ticket of the id into account. */
export function withHandling(id: IdHandling, ticket: Pick<SetNotes, 'handling' | 'auditRate'>): IdHandling {
  const { handling, auditRate } = ticket;
  if (handling !== 'decided' && handling !== 'audited') return id;
  return {
    idHandling: id.idHandling === 'decided' ? 'decided' : handling,
    idAuditRate: id.idHandling === 'undecided' ? auditRate : Math.min(id.idAuditRate, auditRate),
  };
}

/** A ticket that has met its label. */
export interface Outcome extends SetNotes, IdHandling, Omit<Judgement, 'isAlwaysCovered'> {
  model: string;
  group: string | undefined;
  /** How many columns its row had, if they had no names. */
  width?: number;
  /** The score settings that it was scored under. */
  scoreKey: string;
  /** One over the event's chance of being labelled. */
  weight: number;
  /** Those that its sets were made at, which may not be today's. Empty where they are not known. */
  alphas: readonly number[];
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

/** What a task makes of a held-out row, which goes to the windows and nowhere else. */
export interface HeldOutScore extends Pick<Outcome, 'model' | 'scores' | 'truths' | 'weight'> {
  group?: string;
  details?: readonly number[];
  /** Absent where only the score is known. */
  profile?: number;
  guess?: Pick<Outcome, 'confidence' | 'isGuessRight'>;
  /** How many columns its row had, if they had no names. */
  width?: number;
}
