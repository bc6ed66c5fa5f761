import { AsyncResource } from 'node:async_hooks';
import { type Subscriber, Subscription } from 'rxjs';
import type { PredictionSet } from '../../records/records.js';
import type { Headers } from '../client/types.js';
import { currentFlow, type Flow, type FlowSink } from './flow.js';
import { type SetMessage, SetWriter, type SetWriterOptions } from './set-writer.js';
import { idText } from './unanswered.js';

/** Whatever comes while one batch is being written goes into the next, so that batches grow with the load. */
export class SetSink<Value extends object> implements FlowSink {
  readonly upstream = new Subscription();
  readonly #writer: Promise<SetWriter>;
  /** What follows the sink is no part of its flow: a `retry` there must begin a new one. */
  readonly #outsideFlow = AsyncResource.bind((work: () => void) => work());
  #filling: { sets: Value[]; messages: SetMessage[] } | undefined;
  /** Whether every batch so far is stored. After one that is not, none is written. */
  #isStored: Promise<boolean>;

  constructor(
    private readonly subscriber: Subscriber<Value>,
    private readonly flow: Flow,
    options: SetWriterOptions,
  ) {
    this.#writer = SetWriter.open(options);
    this.#isStored = this.#writer.then(
      () => true,
      (error) => this.#fail(error),
    );
  }

  take(set: Value): void {
    try {
      const { id, model } = set as Partial<PredictionSet>;
      const key = idText(id);
      const value = JSON.stringify(set);
      const batch = this.#filling ?? this.#beginBatch();
      batch.sets.push(set);
      batch.messages.push({ key, value, headers: this.#answerSources(key, model) });
    } catch (error) {
      this.upstream.unsubscribe();
      this.end(() => this.subscriber.error(error));
    }
  }

  flush(): Promise<boolean> {
    return this.#isStored;
  }

  end(notify: () => void): void {
    void this.flush().then(() => this.#outsideFlow(notify));
  }

  async close(): Promise<void> {
    await this.flush();
    await this.#writer.then(
      (writer) => writer.close(),
      () => {},
    );
  }

  /** Returns the headers that the set's prediction passes on. */
  #answerSources(id: string, model: unknown): Headers | undefined {
    const flow = currentFlow.getStore() ?? this.flow;
    flow.sinks.add(this);
    let headers: Headers | undefined;
    for (const { unanswered } of flow === this.flow ? flow.sources : [...flow.sources, ...this.flow.sources])
      headers = unanswered.answer(id, model)?.headers ?? headers;
    return headers;
  }

  #beginBatch(): { sets: Value[]; messages: SetMessage[] } {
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
      .catch((error) => this.#fail(error));
    return batch;
  }

  #fail(error: unknown): false {
    this.#outsideFlow(() => this.subscriber.error(error));
    return false;
  }
}
