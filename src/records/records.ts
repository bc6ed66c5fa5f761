/** An array in column order, or class names with their probabilities (which may be a top-k list). */
export type Probabilities =
  | readonly number[]
  | Float64Array
  | Float32Array
  | ReadonlyMap<string, number>
  | Readonly<Record<string, number>>
  | ProbabilityFields;

/** An interface is no `Record`, and no plain type says "an object of numbers" in a way that admits one. */
type ProbabilityFields = object & { readonly [Symbol.iterator]?: never };

/** Where `Probs` is known, this checks that its fields are numbers. */
export type CheckedProbabilities<Probs> = Probs &
  (Probs extends Iterable<unknown> ? unknown : { [Name in keyof Probs]: number });

/** A class's name where known, or else its column. */
export type ClassName = string | number;

/** The `classes` option. */
export type ClassNames = readonly ClassName[];

/** What a set may hold under this `classes` option. It gives numbered classes as text. */
export type NameIn<Classes extends ClassNames> = Classes[number] | `${Classes[number]}`;

interface EventFields {
  /** `42` and `"42"` are one id. */
  id: string | number | bigint;
  /** The event's whole chance of being labelled, by any route. */
  sampleRate?: number;
  /** Epoch milliseconds or ISO 8601. Expiry follows it; the clock serves where it is absent. */
  time?: number | string | Date;
}

export interface PredictionRecord extends EventFields {
  probs: Probabilities;
  /** Names for the columns of this one row, in place of the `classes` option. */
  classes?: readonly ClassName[];
  model?: string;
  group?: string | number;
  /** Copied to the set, untouched. */
  passed?: Record<string, unknown>;
}

export interface LabelRecord extends EventFields {
  /** Under `multi-label`, a list of tags, which may be empty. */
  label: ClassName | boolean | readonly (ClassName | boolean)[];
}

/** Withdraws the id's label, as if it had never come. */
export interface RetractionRecord extends Pick<EventFields, 'id' | 'time'> {
  retract: true;
}

/** A record with both `probs` and `label` gets its set first, then calibrates. */
export type InputRecord =
  PredictionRecord | LabelRecord | RetractionRecord | (PredictionRecord & LabelRecord);

/** A held-out row for a warm start. It needs no id. */
export type CalibrationRow = Omit<PredictionRecord & LabelRecord, 'id'> & Partial<Pick<EventFields, 'id'>>;

/** A predicted number, the model's own quantiles, or both. */
export type ForecastRecord = Omit<PredictionRecord, 'probs' | 'classes'> &
  Partial<Record<'prediction' | 'lower' | 'upper', number>> &
  ({ prediction: number } | { lower: number } | { upper: number });

export interface NumberLabelRecord extends EventFields {
  label: number;
}

/** What `InputRecord` is for `task: 'regression'`. */
export type RegressionRecord =
  ForecastRecord | NumberLabelRecord | RetractionRecord | (ForecastRecord & NumberLabelRecord);

export type RegressionRow = Omit<ForecastRecord & NumberLabelRecord, 'id'> & Partial<Pick<EventFields, 'id'>>;

/** A record of any task. */
export type AnyRecord = InputRecord | RegressionRecord;

export type SetStatus = 'calibrated' | 'warming' | 'unreachable';

/** Whether a model's confident events are being decided, or else why not. */
export const DECISION_STATUSES = ['deciding', 'too-few-labels', 'nothing-safe', 'audits-stalled'] as const;

export type DecisionStatus = (typeof DECISION_STATUSES)[number];

export type UndecidedReason = 'unsure' | 'audit' | Exclude<DecisionStatus, 'deciding'>;

export interface SetAtAlpha<Name extends ClassName = ClassName> {
  /** Likeliest class first. */
  set: Name[];
  alpha: number;
  /** Null when infinite. With `by: 'class'`, the next two take its place. */
  threshold?: number | null;
  thresholds?: Record<string, number | null>;
  warmingClasses?: Name[];
  status: SetStatus;
}

export interface PredictionSet<Name extends ClassName = ClassName> extends SetAtAlpha<Name> {
  id: string;
  model: string;
  group?: string;
  calibrationCount: number;
  /** Names the options that made it. */
  settings: string;
  /** The sets for the second and later alphas. */
  more?: SetAtAlpha<Name>[];
  /** Only with `maxError`: the class that is safe to act on. Where it is null, `undecided` says why. */
  decision?: Name | null;
  undecided?: UndecidedReason;
  audit?: true;
  u?: number;
  /** In column order for unnamed classes, or else by name. */
  pValues?: number[] | Record<string, number>;
  passed?: Record<string, unknown>;
}

export interface IntervalAtAlpha {
  /** Both ends are included. One that is infinite is null. */
  interval: [low: number | null, high: number | null];
  alpha: number;
  status: SetStatus;
}

export interface PredictionInterval
  extends IntervalAtAlpha,
    Pick<PredictionSet, 'id' | 'model' | 'group' | 'calibrationCount' | 'settings' | 'audit' | 'passed'> {
  /** The intervals for the second and later alphas. */
  more?: IntervalAtAlpha[];
}

/** The record that is emitted for a prediction, of any task. */
export type Answer = PredictionSet | PredictionInterval;

/** A line of a command's input, or of its second file, of labels. */
export type FileLine = number | { labelsLine: number };

/** Where a record came from, kept so that a refusal can name it: a line of a file, or a Kafka message. */
export type Origin = FileLine | { topic: string; partition: number; offset: number };

export interface Refusal {
  reason: string;
  origin?: Origin;
  /** The record, as far as it was read. */
  record?: unknown;
}
