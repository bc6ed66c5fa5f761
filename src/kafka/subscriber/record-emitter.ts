import type { Subscriber } from 'rxjs';
import { ConfigError, CoversetError, messageOf, RecordError } from '../../errors.js';
import type { MessageDecoder } from '../../formats/types.js';
import { idText } from '../../records/read-fields.js';
import { hasPrediction } from '../../records/record-reader.js';
import type { InputRecord } from '../../records/records.js';
import type { IncomingMessage, Position } from '../client/types.js';
import { pause } from '../rounds/repeat.js';
import type { Flow, Sent, Source } from './flow.js';
import type { Link } from './problems.js';
import { Stretches } from './stretches.js';

const ROOM_CHECK_MS = 20;

/** Emits the records of `fromKafka`, and lets their offsets be committed once what was made of them is stored. */
export class RecordEmitter implements Source {
  earliestHeard = Infinity;
  readonly #stretches: Stretches;

  constructor(
    readonly subscriber: Subscriber<InputRecord>,
    private readonly decoder: MessageDecoder,
    private readonly flow: Flow,
    private readonly link: Link,
    maxDelayMs: number,
  ) {
    this.#stretches = new Stretches(flow, maxDelayMs);
  }

  deliver(message: IncomingMessage, source: Position): Promise<void> | undefined {
    const { flow } = this;
    const stretch = this.#stretches.open;
    const { answers } = stretch;
    for (const record of this.#decode(message, source)) {
      if (this.subscriber.closed) throw new Error('The subscription ended inside a message.');
      let sent: Sent | undefined;
      if (hasPrediction(record)) {
        const headers = this.decoder.passedHeaders(message);
        sent = { id: idText(record.id), headers, answers, sequence: flow.sequence + 1, answeredAt: [] };
        stretch.predictions++;
      }
      flow.send(sent, () => this.subscriber.next(record));
      stretch.end = flow.sequence;
    }
    return flow.isFull ? this.#waitForRoom() : undefined;
  }

  async confirm(delivered: Position[]): Promise<Position[]> {
    const { sinks } = this.flow;
    const { signal } = this.link;
    const through = this.#stretches.advance(delivered, this.earliestHeard, signal.aborted);
    this.earliestHeard = Infinity;
    for (const sink of [...sinks.keys()]) {
      const { closed } = sink.subscriber;
      if (!(await sink.isStored)) return [];
      // A sink that ended with the whole pipeline may have missed values, so it still counts for the last commit.
      if (closed && !signal.aborted) sinks.delete(sink);
    }
    return through;
  }

  fail(message: string): void {
    this.subscriber.error(new ConfigError(message));
  }

  async #waitForRoom(): Promise<void> {
    const { signal } = this.link;
    while (!signal.aborted && this.flow.isFull) await pause(ROOM_CHECK_MS, signal);
  }

  #decode(message: IncomingMessage, source: Position): InputRecord[] {
    try {
      return this.decoder.decode(message, 'mixed', source.topic);
    } catch (error) {
      if (error instanceof CoversetError && !(error instanceof RecordError)) throw error;
      const text = `Offset ${source.offset} of ${source.topic}/${source.partition} cannot be read: ${messageOf(error)}.`;
      this.link.onProblem({ kind: 'not-a-record', message: text, ...source, value: message.value });
      return [];
    }
  }
}
