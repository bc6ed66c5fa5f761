import { defer, firstValueFrom } from 'rxjs';
import { hashId } from '../../conformal/draw.js';
import { connectKafka } from '../client/connect.js';
import type { ConnectionOptions } from '../client/options.js';
import { checkTopicName } from '../client/partitions.js';
import type { KafkaClient, OutgoingMessage, Writer } from '../client/types.js';
import { repeatRounds } from '../rounds/repeat.js';
import { Outage } from './outage.js';
import type { ProblemListener } from './problems.js';

export type SetMessage = Pick<OutgoingMessage, 'topic' | 'value' | 'headers'> & { key: string };

export interface SetWriterOptions {
  connection: ConnectionOptions;
  topic: string | ((value: never) => string);
  onProblem: ProblemListener;
  signal: AbortSignal;
}

/** Creates each topic if need be. An id keeps to one partition. */
export class SetWriter {
  readonly #outage: Outage;
  readonly #partitionCounts = new Map<string, number>();

  private constructor(
    private readonly client: KafkaClient,
    private readonly writer: Writer,
    private readonly options: SetWriterOptions,
  ) {
    this.#outage = new Outage(options.onProblem, options.signal);
  }

  static async open(options: SetWriterOptions): Promise<SetWriter> {
    const { topic } = options;
    const client = await connectKafka(options.connection);
    try {
      const writer = new SetWriter(client, await client.openWriter(), options);
      if (typeof topic === 'string') await writer.#prepare(topic);
      return writer;
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  /** Waits out any outage, until the signal aborts. Resolves to whether the sets are stored. */
  async write(sets: readonly SetMessage[]): Promise<boolean> {
    const { signal } = this.options;
    const counts = this.#partitionCounts;
    const send = async (): Promise<boolean> => {
      for (const { topic } of sets) if (!counts.has(topic)) await this.#prepare(topic);
      await this.writer.send(
        sets.map(({ topic, key, value, headers }) => {
          const partition = (hashId(key) >>> 0) % (counts.get(topic) as number);
          return { topic, partition, key: key || null, value, headers };
        }),
      );
      this.#outage.end();
      return true;
    };
    // After the end of a subscription, what is in hand gets one try.
    if (signal.aborted) return send();
    const sent$ = defer(send).pipe(repeatRounds(signal, (error) => this.#outage.endure(error)));
    return firstValueFrom(sent$, { defaultValue: false });
  }

  close(): Promise<void> {
    return this.client.close();
  }

  async #prepare(topic: string): Promise<void> {
    checkTopicName(topic);
    await this.client.createTopics([{ topic, partitions: 1, config: {} }]);
    this.#partitionCounts.set(topic, (await this.client.offsetRanges(topic)).length);
  }
}
