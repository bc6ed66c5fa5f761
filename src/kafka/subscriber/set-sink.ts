import { AsyncResource } from 'node:async_hooks';
import type { Subscriber } from 'rxjs';
import { messageOf } from '../../errors.js';
import { idText } from '../../records/read-fields.js';
import type { Headers, OutgoingMessage } from '../client/types.js';
import { currentFlow, type Flow, liveFlows, type Sink, unplacedSinks } from './flow.js';
import { openSetWriter, type SetWriter, type SetWriterOptions } from './set-writer.js';

/** Whatever comes while one batch is being written goes into the next, so that batches grow with the load. */
export class SetSink<Value extends object> implements Sink {
  readonly #flows = new Set<Flow>();
  readonly #writer: Promise<SetWriter>;
  /** What follows the sink is no part of its flow: a `retry` there must begin a new one. */
  readonly #outsideFlow = AsyncResource.bind((work: () => void) => work());
  #filling: { sets: Value[]; messages: OutgoingMessage[] } | undefined;
  /** Whether every batch so far is stored. After one that is not, none is written. */
  #isStored: Promise<boolean>;

  constructor(
    private readonly subscriber: Subscriber<Value>,
    private readonly flow: Flow,
    private readonly options: SetWriterOptions,
  ) {
    this.#flows.add(flow);
    flow.add(this);
    unplacedSinks.add(this);
    this.#writer = openSetWriter(options);
    this.#isStored = this.#writer.then(
      () => true,
      (error) => this.#failNow(error),
    );
  }

  get isClosed(): boolean {
    return this.subscriber.closed;
  }

  noteSubscribed(): void {
    if (liveFlows.has(this.flow)) unplacedSinks.delete(this);
  }

  /** Throws if the value has no JSON or no topic. */
  take(set: Value): void {
    const key = idText((set as { id?: unknown }).id);
    this.#place(key);
    const { topic: choice } = this.options;
    const topic = typeof choice === 'string' ? choice : choice(set as never);
    const value = JSON.stringify(set);
    let headers: Headers | undefined;
    for (const flow of this.#flows) headers = flow.answer(this, key)?.headers ?? headers;
    const batch = this.#filling ?? this.#beginBatch();
    batch.sets.push(set);
    batch.messages.push({ topic, partition: 0, key: key || null, value, headers });
  }

  flush(): Promise<boolean> {
    return this.#isStored;
  }

  complete(): void {
    void this.flush().then(() => this.#outsideFlow(() => this.subscriber.complete()));
  }

  /** Passes the error on once the values before it are stored. */
  fail(error: unknown): void {
    this.#place('');
    // Until then, it holds the commit of each flow that it may have missed a value of.
    for (const flow of this.#flows) flow.add(this);
    void this.flush().then(() => this.#failNow(error));
  }

  async close(): Promise<void> {
    unplacedSinks.delete(this);
    await this.flush();
    await this.#writer.then(
      (writer) => writer.close(),
      () => {},
    );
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
    this.#isStored = this.#isStored
      .then(async (isStoredSoFar) => {
        this.#filling = undefined;
        if (!isStoredSoFar || !(await (await this.#writer).write(batch.messages))) return false;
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
