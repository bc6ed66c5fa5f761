import type { KeptTicket, TicketBody } from '../codec/tickets.js';
import type { AnyTruth, Fit, HeldOutScore, Judgement, Ticket } from '../records/events.js';
import type { UncheckedRecord } from '../records/record-reader.js';
import type { Answer, PredictionSet } from '../records/records.js';
import type { ModelView } from '../records/thresholds.js';

export type { Answer };

/** What a task has read of a prediction record. It is the body of the ticket, where the task also notes its answer. */
export interface Prediction extends TicketBody, Pick<Ticket, 'fingerprint' | 'width'> {
  /** Whether it has no single best answer, and so cannot be decided. */
  readonly isTied?: boolean;
}

/** One of an input's first predictions, which can be read. */
export interface SampledRecord {
  record: UncheckedRecord;
  /** It may have come by itself. */
  truth?: AnyTruth;
  /** The fields or cells beside the record's own. */
  others: object;
}

/** How a file was read: the options of these names, and what was found. */
export interface FileReading {
  scale?: string;
  probsColumn?: string;
  labelColumn?: string;
  labelFrom?: string;
  isTable: boolean;
  labelHeading: string | undefined;
  /** Those that came by themselves, whether or not they met a prediction. */
  labels: readonly unknown[];
  warn(doubt: string): void;
}

/** A held-out row's draws come from its id if it has one, and else from its number. */
export type HeldOutKey = { idHash: number } | { count: number };

/**
 * All that depends on what kind of thing a model predicts, under one model's settings. The methods throw a RecordError
 * to refuse a record.
 */
export interface Task<Body extends Prediction = Prediction, Own extends Answer = Answer> {
  /** What it returns is valid until the next call. */
  readPrediction(record: UncheckedRecord, model: string): Body;
  /** A label does not say which model it is for, so tasks that take the same value must give the same truth. */
  readLabel(label: unknown): AnyTruth;
  /** Begins on a ticket, and returns its confidence. The next three methods are for that same ticket. */
  assess(ticket: Ticket<Body>): number;
  /**
   * Fills in the ticket's size, profile and effective count. It notes on the body all that `judge` will need of the
   * answer, and of the calibration as it is now. It may take back a decision, by making the ticket undecided.
   */
  answer(ticket: Ticket<Body>, calibration: ModelView): Own;
  /** With `maxError`: what to act on, if the event is decided. */
  decisionOf?(answer: Own): PredictionSet['decision'];
  /** With `explain`: adds to the answer. */
  explain?(ticket: Ticket<Body>, calibration: ModelView, answer: Own): void;
  /** Scores the truth under today's settings, and judges the answers that were emitted. Undefined if it means no label. */
  judge(ticket: KeptTicket, truth: AnyTruth): Judgement | undefined;
  /** The `fit` that `judge` gives, for a prediction that was never answered. */
  fitOf(prediction: Body, truth: AnyTruth): Fit;
  /** Says how these predictions could be read so that they would fit their labels far better, if they could. */
  betterReading?(sample: readonly SampledRecord[]): string | undefined;
  /** Names a mistake for which the whole file is refused, and its remedy. */
  mistakeIn?(sample: readonly SampledRecord[], reading: FileReading): string | undefined;
  /** Scores a row that was never answered. */
  holdOut(ticket: Ticket<Body>, truth: AnyTruth, key: HeldOutKey): HeldOutScore;
}
