import type { Subscriber, Subscription } from 'rxjs';
import { ConfigError, CoversetError, messageOf, RecordError } from '../../errors.js';
import type { MessageDecoder } from '../../formats/types.js';
import { quote } from '../../records/read-fields.js';
import type { InputRecord, PredictionRecord } from '../../records/records.js';
import type { Fetched, IncomingMessage, Position, TopicPartition } from '../client/types.js';
import { chainFrom, countWaits, type FailureWatch } from './downstream.js';
import type { Flow } from './flow.js';
import type { FollowOptions, Recipient } from './follow.js';
import { Stretch } from './stretch.js';
import { idText, Unanswered } from './unanswered.js';

/** Reading may stand still this long with no sign of progress, as a Kafka consumer's may by default. */
const LONGEST_STALL_MINUTES = 5;

/**
 * Emits the records of `fromKafka`, and lets their offsets be committed once the flow's sinks have all that was made
 * of them. One value at a sink does not say whether more will follow, so that is known only while no operator waits.
 */
export class RecordEmitter implements Recipient {
  readonly missingTopicAdvice = 'Create it, or leave it out of the topics.';
  readonly unanswered = new Unanswered();
  readonly stretch = new Stretch();
  readonly #emit: (record: InputRecord) => void;
  readonly #lastSubscriber: Subscription;
  /** The waits that each subscription has even at rest, such as the timer of `bufferTime`. */
  readonly #fewestWaits = new WeakMap<Subscription, number>();
  #predictions = 0;
  /** An operator such as `take` ended the subscription on a record, and so cut nothing off by accident. */
  #hasHadEnough = false;
  #stall: { unheardOf: number; sinceMs: number } | undefined;

  constructor(
    private readonly subscriber: Subscriber<InputRecord>,
    failures: FailureWatch,
    private readonly decoder: MessageDecoder,
    private readonly flow: Flow,
    private readonly options: Pick<FollowOptions, 'signal' | 'onProblem'>,
  ) {
    this.#emit = failures.emitterFor(subscriber);
    this.#lastSubscriber = chainFrom(subscriber).at(-1) as Subscription;
  }

  prepare({ messages, topic }: Fetched): Promise<void> {
    // Before the first record, this learns what rest looks like.
    this.#isAtRest();
    return this.decoder.prepare(messages, this.options.signal, topic);
  }

  deliver(message: IncomingMessage, { topic, partition }: TopicPartition): void {
    const { offset } = message;
    for (const record of this.#decode(message, { topic, partition, offset })) {
      if (this.subscriber.closed) throw new Error('The subscription ended inside a message.');
      const { model, probs } = record as PredictionRecord;
      const id = idText(record.id);
      // Every source of the flow sees the values made of it.
      for (const { unanswered } of this.flow.sources) unanswered.noteRecord(id);
      this.stretch.add();
      if (probs == null || this.flow.sinks.size === 0) {
        this.#emit(record);
      } else {
        const headers = this.decoder.passedHeaders(message);
        const sequence = ++this.#predictions;
        const sent = { topic, partition, offset, id, model, headers, sequence };
        this.unanswered.send(sent, () => this.#emit(record));
      }
      this.#hasHadEnough = this.subscriber.closed;
    }
  }

  async confirm(delivered: Position[]): Promise<Position[]> {
    const { flow, unanswered } = this;
    const { signal } = this.options;
    if (flow.sinks.size === 0) return delivered;
    // Once the subscription has ended, its operators wait for nothing, whatever they still held.
    const isSettled = (): boolean => (!signal.aborted || this.#hasHadEnough) && this.#isAtRest();
    let isThrough = isSettled();
    if (isThrough && !signal.aborted) unanswered.forgetDropped();
    const answered = isThrough ? unanswered.limit(delivered) : [];
    // A sink that feeds another joined the flow after it, and what it emits may begin new waits.
    const sinks = [...flow.sinks].reverse();
    for (const sink of sinks) {
      isThrough &&= isSettled();
      if (isThrough && sink === sinks.at(-1)) unanswered.release();
      if (await sink.flush()) continue;
      // Behind a `share`, the source outlives a sink that has failed.
      if (signal.aborted) return [];
      return this.#fail(
        'A toKafka of this pipeline could not store its values, so no offset can be committed.',
      );
    }
    if (unanswered.lateId !== undefined)
      return this.#fail(
        `A value of prediction ${quote(unanswered.lateId)} reached toKafka after its offset was released, so a crash could have lost it. An operator such as bufferCount held it without a sign. Put that operator before the one that makes several values.`,
      );
    if (!isThrough) return this.#checkProgress();
    this.stretch.end();
    this.#stall = undefined;
    return answered;
  }

  /** Whether the pipeline must come to rest before it is given more. */
  get isFull(): boolean {
    return this.flow.needsRest;
  }

  #checkProgress(): [] {
    if (!this.isFull) return [];
    const unheardOf = [...this.flow.sources].reduce((sum, { unanswered }) => sum + unanswered.unheardOf, 0);
    if (this.#stall?.unheardOf !== unheardOf) this.#stall = { unheardOf, sinceMs: performance.now() };
    if (performance.now() - this.#stall.sinceMs < LONGEST_STALL_MINUTES * 60_000) return [];
    return this.#fail(
      `An operator before toKafka is still waiting after ${LONGEST_STALL_MINUTES} minutes, so no offset can be committed. Every promise, timer and inner Observable that a record starts must end.`,
    );
  }

  #fail(message: string): [] {
    this.subscriber.error(new ConfigError(message));
    return [];
  }

  #isAtRest(): boolean {
    let isAtRest = true;
    for (const subscription of [this.#lastSubscriber, ...[...this.flow.sinks].map((sink) => sink.upstream)]) {
      const waits = countWaits(subscription);
      if (waits > (this.#fewestWaits.get(subscription) ?? waits)) isAtRest = false;
      else this.#fewestWaits.set(subscription, waits);
    }
    return isAtRest;
  }

  #decode(message: IncomingMessage, source: Position): InputRecord[] {
    try {
      if (message.unreadable) throw new RecordError(message.unreadable);
      return this.decoder.decode(message, 'mixed', source.topic).map(withOwnRow);
    } catch (error) {
      if (error instanceof CoversetError && !(error instanceof RecordError)) throw error;
      const text = `Offset ${source.offset} of ${source.topic}/${source.partition} cannot be read: ${messageOf(error)}.`;
      this.options.onProblem({ kind: 'not-a-record', message: text, ...source, value: message.value });
      return [];
    }
  }
}

/** The decoder writes the next packed row over this one, and an operator may still hold it by then. */
function withOwnRow(record: InputRecord): InputRecord {
  const { probs } = record as PredictionRecord;
  return probs instanceof Float32Array || probs instanceof Float64Array
    ? { ...record, probs: probs.slice() }
    : record;
}
