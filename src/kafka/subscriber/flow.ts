import { AsyncLocalStorage } from 'node:async_hooks';
import type { Headers } from '../client/types.js';

/** Reading pauses this many predictions ahead of a sink's values. */
const MOST_AHEAD = 10_000;
/** A silence may be a filter's work, so a pause ends by itself: sooner, if the sink has never had a value. */
const PATIENCE_MS = { unheard: 1000, delaying: 10_000 };
const IDS_REMEMBERED = 50_000;

export interface Sink {
  /** Resolves to whether everything that it has been given so far is stored. */
  readonly isStored: Promise<boolean>;
  readonly subscriber: { closed: boolean };
}

export interface Source {
  /** The first in sequence of the predictions that had a value since it last looked. */
  earliestHeard: number;
  fail(message: string): void;
}

/** A prediction on its way from a source. */
export interface Sent {
  id: string;
  headers: Headers | undefined;
  /** How many of the predictions that it is committed with have had a value, at each sink. */
  answers: Map<Sink, number>;
  sequence: number;
  answeredAt: Sink[];
}

/** What the values at one sink have shown. */
class Progress {
  /** The sequence of the latest prediction that it had a value of. */
  reached = 0;
  /** Whether a value has ever come after its record's emission had returned. */
  isDelaying = false;
  /** Whether each value has been the only one of a known prediction, so that a value says that it is through. */
  isOneToOne = true;
  hasIds = false;
  silentSinceMs: number | undefined;
  /** Reading does not wait for predictions up to this one. */
  #excused = 0;

  holdsUp(sequence: number): boolean {
    const ahead = sequence - Math.max(this.reached, this.#excused);
    if (ahead === 0 || (this.reached > 0 && !this.isDelaying)) return false;
    this.silentSinceMs ??= performance.now();
    if (ahead < MOST_AHEAD) return false;
    if (performance.now() - this.silentSinceMs < PATIENCE_MS[this.isDelaying ? 'delaying' : 'unheard'])
      return true;
    this.#excused = sequence;
    this.silentSinceMs = undefined;
    return false;
  }
}

/** The `fromKafka`s and `toKafka`s of one pipeline, and how far its values have got. */
export class Flow {
  readonly sources = new Set<Source>();
  readonly sinks = new Map<Sink, Progress>();
  /** Counts the predictions, or the labels where there is nothing else. */
  sequence = 0;
  readonly #unplaced = new Progress();
  #hasPredictions = false;
  #inHand: Sent | 'label' | undefined;
  #newer = new Map<string, Sent>();
  #older = new Map<string, Sent>();

  /** Whether reading should wait for the operators. */
  get isFull(): boolean {
    for (const progress of this.sinks.values()) if (progress.holdsUp(this.sequence)) return true;
    return unplacedSinks.size > 0 && this.#unplaced.holdsUp(this.sequence);
  }

  add(sink: Sink): Progress {
    if (!this.sinks.has(sink)) this.sinks.set(sink, new Progress());
    return this.sinks.get(sink) as Progress;
  }

  /** Notes the record, which is a label unless it comes with `sent`, and runs `emit`. */
  send(sent: Sent | undefined, emit: () => void): void {
    if (sent || !this.#hasPredictions) this.sequence++;
    this.#hasPredictions ||= sent !== undefined;
    this.#inHand = sent ?? 'label';
    emit();
    this.#inHand = undefined;
    if (!sent || this.#isThrough(sent)) return;
    if (this.#newer.size === IDS_REMEMBERED) [this.#older, this.#newer] = [this.#newer, new Map()];
    // Of two with one id, the later is the safe guess: the earlier still holds the commit.
    this.#newer.set(sent.id, sent);
  }

  waitingAs(id: string): Sent | undefined {
    return this.#newer.get(id) ?? this.#older.get(id);
  }

  /** Notes a value, and returns the prediction that it was made of, if that is known. */
  answer(sink: Sink, id: string): Sent | undefined {
    const progress = this.add(sink);
    const inHand = this.#inHand;
    const sent = inHand !== 'label' && inHand?.id === id ? inHand : this.waitingAs(id);
    if (sent && !sent.answeredAt.includes(sink)) {
      progress.hasIds = true;
      sent.answeredAt.push(sink);
      sent.answers.set(sink, (sent.answers.get(sink) ?? 0) + 1);
      if (sent !== inHand && this.#isThrough(sent)) this.#newer.delete(id);
    } else if (!sent || sent !== inHand) progress.isOneToOne = false;
    // Values without ids are taken to come in order.
    const guess = inHand ? this.sequence : progress.reached + Number(!progress.hasIds);
    const sequence = sent?.sequence ?? Math.min(guess, this.sequence);
    progress.reached = Math.max(progress.reached, sequence);
    progress.isDelaying ||= !inHand || sequence < this.sequence;
    progress.silentSinceMs = undefined;
    for (const source of this.sources) source.earliestHeard = Math.min(source.earliestHeard, sequence);
    return sent;
  }

  #isThrough({ answeredAt }: Sent): boolean {
    return answeredAt.length > 0 && answeredAt.length >= this.sinks.size && unplacedSinks.size === 0;
  }
}

/**
 * How sources and sinks find each other, whatever operators lie between. A sink subscribes inside its flow, which
 * reaches its sources. A source emits inside its flow, which reaches the sinks that came later.
 */
export const currentFlow = new AsyncLocalStorage<Flow>();

/** The flows that have a source. */
export const liveFlows = new Set<Flow>();

/** Sinks that subscribed to no source, as behind a `share`. Until their first value, they may belong to any flow. */
export const unplacedSinks = new Set<Sink>();
