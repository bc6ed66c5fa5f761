import { AsyncResource } from 'node:async_hooks';
import type { Subscriber } from 'rxjs';
import { messageOf } from '../../errors.js';
import { idText } from '../../records/read-fields.js';
import { connectKafka } from '../client/connect.js';
import type { Headers, KafkaClient, OutgoingMessage } from '../client/types.js';
import { OutputTopics } from '../topics/output-topics.js';
import { currentFlow, type Flow, liveFlows, type Sink, unplacedSinks } from './flow.js';
import { healthOf, type Link } from './problems.js';

/** Whatever comes while one batch is being written goes into the next, so that batches grow with the load. */
export class SetSink<Value extends object> implements Sink {
  /** After a batch that is not stored, none is written. */
  isStored: Promise<boolean>;
  readonly #flows = new Set<Flow>();
  /** What follows the sink is no part of its flow: a `retry` there must begin a new one. */
  readonly #outsideFlow = AsyncResource.bind((work: () => void) => work());
  #client: KafkaClient | undefined;
  #write: ((messages: readonly OutgoingMessage[]) => Promise<boolean>) | undefined;
  #filling: { sets: Value[]; messages: OutgoingMessage[] } | undefined;

  constructor(
    readonly subscriber: Subscriber<Value>,
    private readonly flow: Flow,
    private readonly topic: string | ((value: Value) => string),
    link: Link,
  ) {
    this.#flows.add(flow);
    flow.add(this);
    this.isStored = this.#open(link).catch((error) => this.#failNow(error));
  }

  /** Throws if the value has no JSON or no topic. */
  take(set: Value): void {
    const key = idText((set as { id?: unknown }).id);
    this.#place(key);
    const topic = typeof this.topic === 'string' ? this.topic : this.topic(set);
    const value = JSON.stringify(set);
    let headers: Headers | undefined;
    for (const flow of this.#flows) headers = flow.answer(this, key)?.headers ?? headers;
    const batch = this.#filling ?? this.#beginBatch();
    batch.sets.push(set);
    batch.messages.push({ topic, partition: 0, key: key || null, value, headers });
  }

  complete(): void {
    void this.isStored.then(() => this.#outsideFlow(() => this.subscriber.complete()));
  }

  /** Passes the error on once the values before it are stored. */
  fail(error: unknown): void {
    this.#place('');
    // Until then, it holds the commit of each flow that it may have missed a value of.
    for (const flow of this.#flows) flow.add(this);
    void this.isStored.then(() => this.#failNow(error));
  }

  async close(): Promise<void> {
    unplacedSinks.delete(this);
    await this.isStored;
    await this.#client?.close();
  }

  async #open(link: Link): Promise<true> {
    this.#client = await connectKafka(link.connection);
    const topics = new OutputTopics(this.#client, 1);
    if (typeof this.topic === 'string') await topics.prepare(this.topic);
    const writer = await this.#client.openWriter();
    const health = healthOf('toKafka', link);
    const send = async (messages: readonly OutgoingMessage[]): Promise<true> => {
      await topics.place(messages);
      await writer.send(messages);
      return true;
    };
    // After the end of a subscription, what is in hand gets one try.
    this.#write = (messages) => (link.signal.aborted ? send(messages) : health.persist(() => send(messages)));
    return true;
  }

  /** Joins the flow that emits now or else, as after a timer behind a `share`, those that have sent this id. */
  #place(id: string): void {
    const emitting = currentFlow.getStore();
    if (emitting && liveFlows.has(emitting)) this.#flows.add(emitting);
    else if (this.#flows.size === 1 && !liveFlows.has(this.flow))
      for (const flow of liveFlows) if (flow.waitingAs(id)) this.#flows.add(flow);
    unplacedSinks.delete(this);
  }

  #beginBatch(): { sets: Value[]; messages: OutgoingMessage[] } {
    const batch = { sets: [] as Value[], messages: [] };
    this.#filling = batch;
    this.isStored = this.isStored
      .then(async (isStoredSoFar) => {
        this.#filling = undefined;
        if (!isStoredSoFar || !(await this.#write?.(batch.messages))) return false;
        this.#outsideFlow(() => {
          for (const set of batch.sets) this.subscriber.next(set);
        });
        return true;
      })
      .catch((error) => this.#failNow(error));
    return batch;
  }

  /** Behind a `share`, the sources would outlive this sink, and commit what it never stored. */
  #failNow(error: unknown): false {
    // Listed first, since a `retry` may begin another at once.
    const sources = [...this.#flows].flatMap((flow) => [...flow.sources]);
    this.#outsideFlow(() => this.subscriber.error(error));
    for (const source of sources)
      source.fail(`A toKafka of this pipeline could not store its values: ${messageOf(error)}`);
    return false;
  }
}
