import { setTimeout as sleep } from 'node:timers/promises';
import { concatMap, lastValueFrom } from 'rxjs';
import { ConfigError, messageOf } from '../../errors.js';
import { connectKafka } from '../client/connect.js';
import { findGap } from '../client/gaps.js';
import type { ConnectionOptions } from '../client/options.js';
import type { Fetched, IncomingMessage, KafkaClient, Position, TopicPartition } from '../client/types.js';
import { pause, repeatRounds } from '../rounds/repeat.js';
import { type FetchPlan, fetchRound } from '../rounds/source.js';
import { Cursor, type CursorOptions } from './cursor.js';
import { Outage } from './outage.js';
import type { ProblemListener } from './problems.js';

const QUIET_WAIT_MS = 500;
const COMMIT_EVERY_MS = 1000;
const ROOM_CHECK_MS = 20;

export interface FollowOptions extends CursorOptions {
  connection: ConnectionOptions;
  onProblem: ProblemListener;
  signal: AbortSignal;
}

/** Takes the messages of the followed topics. */
export interface Recipient {
  /** Ends the error for a topic that does not exist. */
  missingTopicAdvice: string;
  /** Is shown a partition's messages before any of them is delivered. */
  prepare?(fetched: Fetched): Promise<void>;
  /** The message is delivered once this returns, or its promise resolves. If it fails, so does the following. */
  deliver(message: IncomingMessage, source: TopicPartition): unknown;
  /** Reading waits for it. Resolves to how much of what was delivered may be committed, which is all without it. */
  confirm?(delivered: Position[]): Promise<Position[]>;
  /** While true, nothing further is delivered, and `confirm` is asked again and again. */
  readonly isFull?: boolean;
}

/** Delivers the topics' committed messages until `signal` aborts. Once it has started, it outlasts any outage. */
export async function follow(options: FollowOptions, recipient: Recipient): Promise<void> {
  const client = await connectKafka(options.connection);
  try {
    for (const topic of options.topics) {
      if ((await client.partitionCount(topic)) === undefined)
        throw new ConfigError(`Topic "${topic}" does not exist. ${recipient.missingTopicAdvice}`);
    }
    await new Follower(client, options, recipient).run();
  } finally {
    await client.close();
  }
}

/** Marks a failure of the subscriber's own code, which is never mistaken for an outage. */
class DeliveryFailure extends Error {}

class Follower {
  readonly #cursor: Cursor;
  #commitAtMs = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly options: FollowOptions,
    private readonly recipient: Recipient,
  ) {
    this.#cursor = new Cursor(client, options);
  }

  async run(): Promise<void> {
    const { client } = this;
    const { signal, onProblem } = this.options;
    // A join can wait a whole session, and before it ends there is nothing to commit.
    signal.addEventListener('abort', () => this.#cursor.isJoining && client.close());
    const outage = new Outage(onProblem, signal);
    const plan = async (): Promise<FetchPlan> => ({
      positions: await this.#cursor.positions(),
      maxWaitMs: QUIET_WAIT_MS,
    });
    const rounds$ = fetchRound({ client, signal }, plan).pipe(
      concatMap(async ({ fetched }) => {
        await this.#deliver(fetched.filter(({ outOfRange }) => !outOfRange));
        for (const each of fetched) if (each.outOfRange) await this.#skipGap(each);
        await this.#commit();
        outage.end();
      }),
      repeatRounds(signal, (error) => outage.endure(error)),
    );
    try {
      await lastValueFrom(rounds$, { defaultValue: undefined });
    } catch (error) {
      throw error instanceof DeliveryFailure ? error.cause : error;
    } finally {
      await this.#commit().catch((error) => {
        const message = `${messageOf(error)} The group will get the last messages again.`;
        onProblem({ kind: 'unavailable', message });
      });
    }
  }

  /** Oldest first across the partitions, so that in a backlog labels come between the predictions, as they did live. */
  async #deliver(round: readonly Fetched[]): Promise<void> {
    const { recipient } = this;
    const cursor = this.#cursor;
    for (const fetched of round) await recipient.prepare?.(fetched);
    const queues = round.map((fetched) => ({ ...fetched, position: cursor.positionOf(fetched), taken: 0 }));
    for (let queue = oldestOf(queues); queue; queue = oldestOf(queues)) {
      if (recipient.isFull) await this.#waitForRoom();
      if (this.options.signal.aborted || cursor.isOutdated) return;
      const message = queue.messages[queue.taken++];
      try {
        const delivering = recipient.deliver(message, queue.position);
        if (delivering) await delivering;
      } catch (cause) {
        throw new DeliveryFailure('', { cause });
      }
      queue.position.offset = message.offset + 1;
      if (performance.now() >= this.#commitAtMs) await this.#commit();
    }
    for (const { position, nextOffset } of queues) position.offset = nextOffset;
  }

  async #skipGap({ topic, partition }: Fetched): Promise<void> {
    const position = this.#cursor.positionOf({ topic, partition });
    const range = (await this.client.offsetRanges(topic))[partition];
    const gap = range && findGap(position, range);
    if (!gap) return;
    const { offset } = position;
    const message = `In ${topic}/${partition}, ${gap}.`;
    this.options.onProblem({
      kind: 'offsets-skipped',
      message,
      topic,
      partition,
      offset,
      resumedAt: range.low,
    });
    this.#cursor.restart(position, { offset: range.low, topicId: range.topicId });
  }

  async #waitForRoom(): Promise<void> {
    const { signal } = this.options;
    for (let pauseMs = 0; !signal.aborted && this.recipient.isFull; pauseMs = ROOM_CHECK_MS) {
      await pause(pauseMs, signal);
      await this.#commit();
    }
  }

  async #commit(): Promise<void> {
    const delivered = this.#cursor.snapshot();
    // RxJS throws an observer's error from a timer. If that ends the process, it must do so before the commit.
    await sleep(0);
    await this.#cursor.commit((await this.recipient.confirm?.(delivered)) ?? delivered);
    this.#commitAtMs = performance.now() + COMMIT_EVERY_MS;
  }
}

function oldestOf<Queue extends Fetched & { taken: number }>(queues: readonly Queue[]): Queue | undefined {
  let oldest: Queue | undefined;
  for (const queue of queues) {
    const next = queue.messages[queue.taken];
    if (next && (!oldest || next.timeMs < oldest.messages[oldest.taken].timeMs)) oldest = queue;
  }
  return oldest;
}
