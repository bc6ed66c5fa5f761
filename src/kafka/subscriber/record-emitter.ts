import type { Subscriber } from 'rxjs';
import { ConfigError, CoversetError, messageOf, RecordError } from '../../errors.js';
import type { MessageDecoder } from '../../formats/types.js';
import { idText } from '../../records/read-fields.js';
import { hasPrediction } from '../../records/record-reader.js';
import type { InputRecord } from '../../records/records.js';
import type { Fetched, IncomingMessage, Position, TopicPartition } from '../client/types.js';
import type { Flow, Source } from './flow.js';
import type { FollowOptions, Recipient } from './follow.js';
import { Stretches } from './stretches.js';

/** Emits the records of `fromKafka`, and lets their offsets be committed once what was made of them is stored. */
export class RecordEmitter implements Recipient, Source {
  readonly missingTopicAdvice = 'Create it, or leave it out of the topics.';
  earliestHeard = Infinity;
  readonly #stretches: Stretches;

  constructor(
    readonly subscriber: Subscriber<InputRecord>,
    private readonly decoder: MessageDecoder,
    private readonly flow: Flow,
    private readonly options: Pick<FollowOptions, 'signal' | 'onProblem'> & { maxDelayMs: number },
  ) {
    this.#stretches = new Stretches(flow, options.maxDelayMs);
  }

  get isFull(): boolean {
    return this.flow.isFull;
  }

  prepare({ messages, topic }: Fetched): Promise<void> {
    return this.decoder.prepare(messages, this.options.signal, topic);
  }

  deliver(message: IncomingMessage, { topic, partition }: TopicPartition): void {
    const stretch = this.#stretches.open;
    for (const record of this.#decode(message, { topic, partition, offset: message.offset })) {
      if (this.subscriber.closed) throw new Error('The subscription ended inside a message.');
      const isPrediction = hasPrediction(record);
      const headers = isPrediction ? this.decoder.passedHeaders(message) : undefined;
      const sent = isPrediction
        ? { id: idText(record.id), headers, stretch, sequence: 0, answeredAt: [] }
        : undefined;
      stretch.records++;
      if (isPrediction) stretch.predictions++;
      this.flow.send(sent, () => this.subscriber.next(record));
      stretch.end = this.flow.sequence;
    }
  }

  async confirm(delivered: Position[]): Promise<Position[]> {
    const { sinks } = this.flow;
    const { signal } = this.options;
    const through = this.#stretches.advance(delivered, this.earliestHeard, signal.aborted);
    this.earliestHeard = Infinity;
    for (const sink of [...sinks.keys()]) {
      const { isClosed } = sink;
      if (!(await sink.flush())) return [];
      // A sink that ended with the whole pipeline may have missed values, so it still counts for the last commit.
      if (isClosed && !signal.aborted) sinks.delete(sink);
    }
    return through;
  }

  fail(message: string): void {
    this.subscriber.error(new ConfigError(message));
  }

  #decode(message: IncomingMessage, source: Position): InputRecord[] {
    try {
      if (message.unreadable) throw new RecordError(message.unreadable);
      return this.decoder.decode(message, 'mixed', source.topic);
    } catch (error) {
      if (error instanceof CoversetError && !(error instanceof RecordError)) throw error;
      const text = `Offset ${source.offset} of ${source.topic}/${source.partition} cannot be read: ${messageOf(error)}.`;
      this.options.onProblem({ kind: 'not-a-record', message: text, ...source, value: message.value });
      return [];
    }
  }
}
