import { AsyncLocalStorage } from 'node:async_hooks';
import type { Headers } from '../client/types.js';

/** Reading pauses this many predictions ahead of the values. */
const MOST_AHEAD = 10_000;
/** A silence may be a filter's work, so a pause ends by itself: sooner, if no value has ever been delayed. */
const PATIENCE_MS = { prompt: 1000, delaying: 10_000 };
const IDS_REMEMBERED = 50_000;
const SAME_IDS_REMEMBERED = 16;

export interface Sink {
  /** Resolves to whether everything that it has been given so far is stored. */
  flush(): Promise<boolean>;
  readonly isClosed: boolean;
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
  /** The records that it is committed with. */
  stretch: { noteAnswer(sink: Sink): void };
  sequence: number;
  answeredAt: Sink[];
}

/** What the values at one sink have shown. */
class Progress {
  /** The sequence of the latest prediction that it had a value of. */
  reached = 0;
  /** Whether its last value came out of a long queue. */
  isBehind = false;
  /** Whether each value has been the only one of a known prediction, so that a value says that it is through. */
  isOneToOne = true;
  hasIds = false;
}

/** The `fromKafka`s and `toKafka`s of one pipeline, and how far its values have got. */
export class Flow {
  readonly sources = new Set<Source>();
  readonly sinks = new Map<Sink, Progress>();
  /** Counts the predictions, or the labels where there is nothing else. */
  sequence = 0;
  /** The sequence of the latest prediction that any sink had a value of. */
  reached = 0;
  /** Whether a value has ever come after its record's emission had returned. */
  isDelaying = false;
  #hasPredictions = false;
  #inHand: Sent | 'label' | undefined;
  #newer = new Map<string, Sent[]>();
  #older = new Map<string, Sent[]>();
  /** Reading does not wait for predictions up to this one. */
  #excused = 0;
  #silentSinceMs: number | undefined;

  /** Whether reading should wait for the operators. */
  get isFull(): boolean {
    let slowest = this.sinks.size > 0 ? this.reached : Infinity;
    for (const { isBehind, reached } of this.sinks.values())
      if (isBehind) slowest = Math.min(slowest, reached);
    if (this.sequence - Math.max(slowest, this.#excused) < MOST_AHEAD) return false;
    this.#silentSinceMs ??= performance.now();
    if (performance.now() - this.#silentSinceMs < PATIENCE_MS[this.isDelaying ? 'delaying' : 'prompt'])
      return true;
    this.#excused = this.sequence;
    this.#silentSinceMs = undefined;
    for (const progress of this.sinks.values()) progress.isBehind = false;
    return false;
  }

  add(sink: Sink): Progress {
    if (!this.sinks.has(sink)) this.sinks.set(sink, new Progress());
    return this.sinks.get(sink) as Progress;
  }

  /** Notes the record, which is a label unless it comes with `sent`, and runs `emit`. */
  send(sent: Sent | undefined, emit: () => void): void {
    if (sent || !this.#hasPredictions) this.sequence++;
    this.#hasPredictions ||= sent !== undefined;
    if (sent) sent.sequence = this.sequence;
    this.#inHand = sent ?? 'label';
    try {
      emit();
    } finally {
      this.#inHand = undefined;
    }
    if (!sent || this.#isThrough(sent)) return;
    if (this.#newer.size === IDS_REMEMBERED) [this.#older, this.#newer] = [this.#newer, new Map()];
    this.#newer.set(sent.id, [...(this.waitingAs(sent.id)?.slice(1 - SAME_IDS_REMEMBERED) ?? []), sent]);
  }

  waitingAs(id: string): Sent[] | undefined {
    return this.#newer.get(id) ?? this.#older.get(id);
  }

  /** Notes a value, and returns the prediction that it was made of, if that is known. */
  answer(sink: Sink, id: string): Sent | undefined {
    const progress = this.add(sink);
    const inHand = this.#inHand !== 'label' && this.#inHand?.id === id ? this.#inHand : undefined;
    const sameId = inHand ? undefined : this.waitingAs(id);
    // Of two with one id, the later is the safe guess: the earlier still holds the commit.
    const sent = inHand ?? sameId?.findLast(({ answeredAt }) => !answeredAt.includes(sink));
    if (!sent) progress.isOneToOne = false;
    else if (!sent.answeredAt.includes(sink)) {
      progress.hasIds = true;
      sent.answeredAt.push(sink);
      sent.stretch.noteAnswer(sink);
      if (sameId?.length === 1 && this.#isThrough(sent)) this.#newer.delete(id);
    }
    // Values without ids are taken to come in order.
    const guess = this.#inHand ? this.sequence : progress.reached + Number(!progress.hasIds);
    const sequence = sent?.sequence ?? Math.min(guess, this.sequence);
    progress.reached = Math.max(progress.reached, sequence);
    progress.isBehind = this.sequence - progress.reached >= MOST_AHEAD;
    this.reached = Math.max(this.reached, sequence);
    this.isDelaying ||= !this.#inHand || sequence < this.sequence;
    this.#silentSinceMs = undefined;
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
