import { setTimeout as sleep } from 'node:timers/promises';
import { concatMap } from 'rxjs';
import { ConfigError, messageOf } from '../../errors.js';
import { connectKafka } from '../client/connect.js';
import { findGap } from '../client/gaps.js';
import { copyPosition } from '../client/partitions.js';
import type { Fetched, IncomingMessage, KafkaClient, Membership, Position } from '../client/types.js';
import { fetchRound } from '../rounds/source.js';
import { TIMEOUT_MS } from '../stages/context.js';
import { Cursor } from './cursor.js';
import { healthOf, type Link } from './problems.js';

const QUIET_WAIT_MS = 500;
const COMMIT_EVERY_MS = 1000;

export interface Following extends Link {
  topics: readonly string[];
  groupId?: string;
  fromBeginning: boolean;
  /** Is shown a partition's messages before any of them is delivered. */
  prepare?(fetched: Fetched): Promise<void>;
  /** The message is delivered once this returns, or its promise resolves. If it fails, so does the following. */
  deliver(message: IncomingMessage, source: Position): unknown;
  /** Reading waits for it. Resolves to how much of what was delivered may be committed, which is all without it. */
  confirm?(delivered: Position[]): Promise<Position[]>;
}

/** Marks a failure of the subscriber's own code, which is never mistaken for an outage. */
class DeliveryFailure extends Error {}

/** Delivers the topics' committed messages until `signal` aborts. Once it has started, it outlasts any outage. */
export async function follow(following: Following): Promise<void> {
  const { connection, topics, groupId, signal } = following;
  const client = await connectKafka(connection);
  // A join can wait a whole session, and before it ends there is nothing to commit.
  const giveUp = (): Promise<void> => client.close();
  try {
    for (const topic of topics)
      if ((await client.partitionCount(topic)) === undefined)
        throw new ConfigError(`Topic "${topic}" does not exist. Create it, or start what writes to it.`);
    let membership: Membership | undefined;
    signal.addEventListener('abort', giveUp);
    await healthOf('The subscription', following).persist(async () => {
      if (groupId) membership = await client.joinGroup({ groupId, topics, sessionTimeoutMs: TIMEOUT_MS });
    });
    signal.removeEventListener('abort', giveUp);
    await deliverRounds(client, new Cursor(client, membership, following), following);
  } catch (error) {
    throw error instanceof DeliveryFailure ? error.cause : error;
  } finally {
    await client.close();
  }
}

async function deliverRounds(client: KafkaClient, cursor: Cursor, following: Following): Promise<void> {
  const { signal, onProblem } = following;
  const health = healthOf('The subscription', following);
  let commitAtMs = 0;

  /** Oldest first across the partitions, so that in a backlog labels come between the predictions, as they did live. */
  async function deliver(round: readonly Fetched[]): Promise<void> {
    for (const fetched of round) await following.prepare?.(fetched);
    const queues = round.map((fetched) => ({ ...fetched, position: cursor.positionOf(fetched), taken: 0 }));
    for (let queue = oldestOf(queues); queue; queue = oldestOf(queues)) {
      if (signal.aborted || cursor.isOutdated) return;
      const { topic, partition, position } = queue;
      const message = queue.messages[queue.taken++];
      try {
        const delivering = following.deliver(message, { topic, partition, offset: message.offset });
        if (delivering) await delivering;
      } catch (cause) {
        throw new DeliveryFailure('', { cause });
      }
      position.offset = message.offset + 1;
      if (performance.now() >= commitAtMs) await commit();
    }
    for (const { position, nextOffset } of queues) position.offset = nextOffset;
  }

  async function skipGap(position: Position): Promise<void> {
    const { topic, partition, offset } = position;
    const range = (await client.offsetRanges(topic))[partition];
    const gap = range && findGap(position, range);
    if (!gap) return;
    const message = `In ${topic}/${partition}, ${gap}.`;
    onProblem({ kind: 'offsets-skipped', message, topic, partition, offset, resumedAt: range.low });
    Object.assign(position, { offset: range.low, topicId: range.topicId });
  }

  async function commit(): Promise<void> {
    const delivered = cursor.held.map(copyPosition);
    // RxJS throws an observer's error from a timer. If that ends the process, it must do so before the commit.
    await sleep(0);
    await cursor.commit((await following.confirm?.(delivered)) ?? delivered);
    commitAtMs = performance.now() + COMMIT_EVERY_MS;
  }

  const round$ = fetchRound({ client, signal }, async () => {
    await cursor.reviewIfDue();
    return { positions: cursor.held, maxWaitMs: QUIET_WAIT_MS };
  }).pipe(
    concatMap(async ({ fetched }) => {
      await deliver(fetched.filter(({ outOfRange }) => !outOfRange));
      for (const each of fetched) if (each.outOfRange) await skipGap(cursor.positionOf(each));
      await commit();
      health.progressed();
    }),
  );
  await health.runRounds(round$).finally(() =>
    commit().catch((error) => {
      const message = `${messageOf(error)} The group will get the last messages again.`;
      onProblem({ kind: 'unavailable', message });
    }),
  );
}

function oldestOf<Queue extends Fetched & { taken: number }>(queues: readonly Queue[]): Queue | undefined {
  let oldest: Queue | undefined;
  for (const queue of queues) {
    const next = queue.messages[queue.taken];
    if (next && (!oldest || next.timeMs < oldest.messages[oldest.taken].timeMs)) oldest = queue;
  }
  return oldest;
}
