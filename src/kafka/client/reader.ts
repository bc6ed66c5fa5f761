import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, StateError } from '../../errors.js';
import type { BrokerConnection } from './broker-connection.js';
import { type Cluster, leaderless } from './cluster.js';
import { decodeBatches, FetchBudget, holdsWholeBatch } from './decode-batches.js';
import { ClosedError, explain, explaining, isTransient, PATIENCE_MS, retry } from './failures.js';
import { copyPosition, groupBy, partitionKey } from './partitions.js';
import { CODE, errorFromCode } from './protocol/error-codes.js';
import { type FetchPosition, fetchRequest, type PartitionResponse } from './protocol/fetch.js';
import type { TopicMetadata } from './protocol/metadata.js';
import type { Fetched, FetchOptions, Position, Reader } from './types.js';
import { Alarm } from './waiting.js';

/** How long past `maxWaitMs` a fetch waits for an answer that is on its way. */
const GRACE_MS = 500;
const PAUSE_AFTER_FAILURE_MS = 100;

/** As a broker would answer. */
const OUT_OF_RANGE: PartitionResponse = {
  errorCode: CODE.OFFSET_OUT_OF_RANGE,
  highWatermark: 0,
  stableOffset: 0,
  aborted: [],
  records: Buffer.alloc(0),
};

/** Its records stay compressed until it is handed over. */
interface Answer {
  asked: Position;
  response?: PartitionResponse;
  error?: unknown;
}

/** A position as the caller gave it, and as its leader is asked for it. */
interface Routed {
  asked: Position;
  sent: FetchPosition;
  connection: BrokerConnection | undefined;
}

/**
 * Keeps at most one request in flight to each broker. A request may outlive the call that made it: its answer
 * serves the next call, if that still asks for the same offset.
 */
export class ClusterReader implements Reader {
  readonly #busy = new Set<BrokerConnection | undefined>();
  readonly #answers = new Map<string, Answer>();
  readonly #failingSinceMs = new Map<string, number>();
  readonly #lastServedMs = new Map<string, number>();
  readonly #alarm = new Alarm();
  #isClosed = false;

  constructor(private readonly cluster: Cluster) {}

  async fetch(positions: readonly Position[], options: FetchOptions): Promise<Fetched[]> {
    const deadlineMs = performance.now() + options.maxWaitMs;
    const asked = new Set<string>();
    const copies = positions.map(copyPosition);
    for (;;) {
      if (this.#isClosed) throw new ClosedError();
      // Asking comes first even when news is waiting, or a busy broker would starve the others.
      const maxWaitMs = Math.max(0, Math.round(deadlineMs - performance.now()));
      await this.#ask(copies, { ...options, maxWaitMs }, asked);

      const isAllAnswered = asked.size === copies.length && asked.size > 0 && this.#busy.size === 0;
      const leftMs = deadlineMs + (copies.length > 0 ? GRACE_MS : 0) - performance.now();
      if (isAllAnswered || leftMs <= 0 || copies.some((each) => isNews(this.#answerTo(each)))) {
        return this.#decode(this.#collect(copies), options);
      }
      await this.#alarm.sleep(leftMs);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.cluster.close();
    this.#alarm.ring();
  }

  async #ask(positions: Position[], options: FetchOptions, asked: Set<string>): Promise<void> {
    const routes: Routed[] = [];
    for (const [topic, ofTopic] of groupBy(positions, (each) => each.topic)) {
      routes.push(
        ...(await explaining(
          `read topic "${topic}"`,
          retry(() => this.#route(topic, ofTopic)),
        )),
      );
    }
    for (const [connection, led] of groupBy(routes, (route) => route.connection)) {
      if (this.#busy.has(connection) || led.every((route) => asked.has(partitionKey(route.asked)))) continue;
      // A wait on this broker's quiet partitions would hold up the one that is about to move.
      if (led.some((route) => isNews(this.#answerTo(route.asked)))) continue;
      for (const route of led) asked.add(partitionKey(route.asked));
      void this.#request(connection, this.#longestWaitingFirst(led), options);
    }
  }

  /** A position in a topic that is gone is answered here and now. */
  async #route(topic: string, positions: Position[]): Promise<Routed[]> {
    let metadata = await this.cluster.recall(topic);
    if (positions.some((each) => isGone(each, metadata))) metadata = await this.cluster.describe(topic);
    return positions.flatMap((asked) => {
      if (isGone(asked, metadata)) {
        this.#answers.set(partitionKey(asked), { asked, response: OUT_OF_RANGE });
        return [];
      }
      const { leader, leaderEpoch = 0 } = metadata?.partitions[asked.partition] ?? {};
      const sent = { ...asked, topicId: metadata?.topicId, leaderEpoch };
      return { asked, sent, connection: leader && this.cluster.connectionTo(leader) };
    });
  }

  async #request(
    connection: BrokerConnection | undefined,
    routes: Routed[],
    options: FetchOptions,
  ): Promise<void> {
    this.#busy.add(connection);
    const answers = await askLeader(connection, routes, options).catch((error): Answer[] =>
      routes.map(({ asked }) => ({ asked, error })),
    );
    if (answers.some((answer) => !answer.response)) {
      if (!answers.some(isNews)) await sleep(PAUSE_AFTER_FAILURE_MS);
      this.cluster.forgetLeaders();
    }
    for (const answer of answers) this.#answers.set(partitionKey(answer.asked), answer);
    this.#busy.delete(connection);
    this.#alarm.ring();
  }

  #answerTo(position: Position): Answer | undefined {
    const answer = this.#answers.get(partitionKey(position));
    const isCurrent = answer?.asked.offset === position.offset && answer.asked.topicId === position.topicId;
    return isCurrent ? answer : undefined;
  }

  /** A partition that keeps failing is reported every few seconds, even while others have data. */
  #collect(positions: Position[]): Answer[] {
    const answers = positions.flatMap((position) => this.#answerTo(position) ?? []);
    const nowMs = performance.now();
    for (const answer of answers) {
      const key = partitionKey(answer.asked);
      const sinceMs = this.#failingSinceMs.get(key) ?? nowMs;
      if (answer.response) {
        this.#failingSinceMs.delete(key);
      } else if (isTransient(answer.error) && nowMs - sinceMs < PATIENCE_MS) {
        this.#failingSinceMs.set(key, sinceMs);
      } else {
        this.#answers.delete(key);
        this.#failingSinceMs.clear();
        throw explain(answer.error, `read topic "${answer.asked.topic}"`);
      }
    }
    this.#answers.clear();
    return answers;
  }

  /** Partitions for which the budget has no room are left out, and go first the next time. */
  #decode(answers: Answer[], { maxBytesPerPartition }: FetchOptions): Fetched[] {
    const budget = new FetchBudget(maxBytesPerPartition);
    const fetched = new Map<Answer, Fetched>();
    for (const answer of this.#longestWaitingFirst(answers)) {
      if (!answer.response || (budget.isSpent && isNews(answer))) continue;
      if (isNews(answer)) this.#lastServedMs.set(partitionKey(answer.asked), performance.now());
      fetched.set(answer, toFetched(answer.asked, answer.response, budget));
    }
    return answers.flatMap((answer) => fetched.get(answer) ?? []);
  }

  #longestWaitingFirst<Item extends { asked: Position }>(items: Item[]): Item[] {
    const lastServedMs = ({ asked }: Item): number => this.#lastServedMs.get(partitionKey(asked)) ?? 0;
    return items.toSorted((a, b) => lastServedMs(a) - lastServedMs(b));
  }
}

async function askLeader(
  connection: BrokerConnection | undefined,
  routes: Routed[],
  options: FetchOptions,
): Promise<Answer[]> {
  if (!connection) throw leaderless(routes[0].asked);
  const request = fetchRequest(
    routes.map(({ sent }) => sent),
    options,
  );
  const responses = await connection.send(request, options.maxWaitMs);
  return routes.flatMap(({ asked }, index): Answer[] => {
    const response = responses[index];
    if (!response) return [];
    const { errorCode } = response;
    const isServed = errorCode === CODE.NONE || errorCode === CODE.OFFSET_OUT_OF_RANGE;
    return [isServed ? { asked, response } : { asked, error: errorFromCode(errorCode) }];
  });
}

function toFetched(
  { topic, partition, offset }: Position,
  response: PartitionResponse,
  budget: FetchBudget,
): Fetched {
  const { errorCode, highWatermark, stableOffset } = response;
  const outOfRange = errorCode === CODE.OFFSET_OUT_OF_RANGE;
  try {
    return {
      topic,
      partition,
      ...decodeBatches(response, offset, budget),
      highWatermark,
      stableOffset,
      outOfRange,
      memory: response.records.buffer,
    };
  } catch (cause) {
    const place = `Partition ${partition} of topic "${topic}" cannot be read from offset ${offset}`;
    throw new StateError(`${place}: ${messageOf(cause)}.`, { cause });
  }
}

function isGone({ topicId }: Position, metadata: TopicMetadata | undefined): boolean {
  return topicId !== undefined && (!metadata || (metadata.topicId ?? topicId) !== topicId);
}

function isNews(answer: Answer | undefined): boolean {
  const response = answer?.response;
  return response !== undefined && (response.errorCode !== CODE.NONE || holdsWholeBatch(response.records));
}
