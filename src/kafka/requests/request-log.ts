import { EventEmitter } from 'node:events';
import { concatMap, filter, firstValueFrom, Subject, takeUntil, tap, timer } from 'rxjs';
import { UnavailableError } from '../../errors.js';
import type { Fetched, IncomingMessage } from '../client/types.js';
import { Alarm, inTurn } from '../client/waiting.js';
import { type FetchPlan, fetchRound } from '../rounds/source.js';
import type { Context } from '../stages/context.js';
import { Health } from '../stages/health.js';
import { rangeOf, Trimmer } from '../topics/logs.js';
import { MessageFinder } from '../topics/message-finder.js';
import { readRequestSet } from '../topics/messages/request.js';
import { FirstAttempts, KEPT_MS, type Place, RETRY_WINDOW } from './first-attempts.js';
import { Retries } from './retries.js';

const LONGEST_REACH_MS = 100;
const TOPIC_CHECK_MS = 2000;
/** A fetch that waited at the broker would wake for every write, and cost as much as the write itself. */
const POLL_MS = 500;

interface KeyedRequest {
  key: Buffer | string | null;
  value: Buffer | null;
}

/**
 * Follows the requests topic, to know which attempt at a prediction came first. Two instances may answer two
 * attempts from different thresholds. The log decides between them, so all instances return, publish and judge
 * the same set.
 */
export class RequestLog {
  /** absent --> restoring --> following. The topic is absent until some instance is given an API token. */
  state: 'absent' | 'restoring' | 'following' = 'absent';
  /** Every message before this offset has been folded. */
  offset = 0;
  /** Emits a retry key with its first attempt's set, or a promise of it, each time that a message has that key. */
  readonly attempts = new EventEmitter().setMaxListeners(0);
  private firstAttempts = new FirstAttempts();
  private retries = new Retries();
  /** The topic is known to reach this far. Undefined while a restore is due. */
  private knownEnd: number | undefined;
  private topicId: string | undefined;
  private finder: MessageFinder | undefined;
  private readonly folded$ = new Subject<void>();
  private readonly alarm = new Alarm();
  private readonly inTurn = inTurn();
  private readonly trimmer: Trimmer;
  private readonly health: Health;

  constructor(private readonly context: Context) {
    this.health = new Health('The request log', context);
    this.trimmer = new Trimmer(context, { topic: context.topics.requests, partition: 0 });
  }

  get problem(): string | undefined {
    return (
      this.health.problem ?? (this.state === 'restoring' ? 'Recent requests are being read.' : undefined)
    );
  }

  run(): Promise<unknown> {
    this.context.signal.addEventListener('abort', () => this.alarm.ring());
    return this.health.runRounds(
      fetchRound(this.context, () => this.planRound()).pipe(
        concatMap(({ fetched }) => fetched),
        tap((fetched) => this.foldFetched(fetched)),
      ),
    );
  }

  /**
   * Hears of this instance's own messages, which lie between `from` and `end`. If they fill that stretch, nobody
   * else wrote there, and they need not be read back.
   */
  noteWritten(messages: readonly KeyedRequest[], from: number, end: number): void {
    if (this.state !== 'following' || end - from !== messages.length || this.offset < from) {
      this.hurryTo(end);
      return;
    }
    const timeMs = Date.now();
    this.fold(
      messages.map(({ key, value }, i) => ({ key, value, offset: from + i, timeMs })),
      end,
    );
  }

  /** Waits a moment for the messages before an offset to be folded. */
  async reach(offset: number): Promise<void> {
    if (this.offset >= offset) return;
    this.hurryTo(offset);
    const reached$ = this.folded$.pipe(
      filter(() => this.offset >= offset),
      takeUntil(timer(LONGEST_REACH_MS)),
    );
    await firstValueFrom(reached$, { defaultValue: undefined });
  }

  /** Deletes what has been forwarded and no retry needs. */
  trimBefore(forwardedOffset: number): void {
    this.trimmer.trimIfDue(() =>
      Math.min(this.retries.forgetBefore(forwardedOffset), this.firstAttempts.oldestNeeded),
    );
  }

  /** The set of the first attempt, if a message with this key would now be a retry. */
  earlierSet(key: string): Promise<string> | undefined {
    const first = this.firstAttempts.before(key, { offset: this.offset, timeMs: Date.now() });
    return first && this.setAt(first);
  }

  /** For a message that has been folded, and not yet forwarded. */
  isRetry({ offset }: IncomingMessage): boolean {
    return this.retries.has(offset);
  }

  private hurryTo(end: number): void {
    if (this.knownEnd === undefined || end <= this.offset) return;
    this.knownEnd = Math.max(this.knownEnd, end);
    this.alarm.ring();
  }

  private async planRound(): Promise<FetchPlan> {
    const { client, topics } = this.context;
    if (this.knownEnd === undefined && (await client.partitionCount(topics.requests)) === undefined) {
      this.state = 'absent';
      this.health.progressed();
      return { positions: [], maxWaitMs: TOPIC_CHECK_MS };
    }
    this.knownEnd ??= await this.restore();
    await this.retries.reviewIfDue(() => this.forwardedOffset());
    if (this.offset >= this.knownEnd) {
      this.state = 'following';
      await this.alarm.sleep(POLL_MS);
    }
    const { offset, topicId } = this;
    const maxWaitMs = offset < this.knownEnd ? POLL_MS : 0;
    return { positions: [{ topic: topics.requests, partition: 0, offset, topicId }], maxWaitMs };
  }

  /** Returns the end of the topic. */
  private async restore(): Promise<number> {
    const { client, topics } = this.context;
    this.state = 'restoring';
    const [recent] = await client.offsetsAtTime(topics.requests, Date.now() - KEPT_MS);
    const { low, high, topicId } = await rangeOf(this.context, { topic: topics.requests, partition: 0 });
    this.topicId = topicId;
    this.firstAttempts = new FirstAttempts();
    this.retries = new Retries();
    this.finder?.forget();
    const forwarded = await this.forwardedOffset();
    // What has not been forwarded may be of any age, and may repeat an attempt that has been.
    const from =
      forwarded < high ? forwarded - RETRY_WINDOW.records : Math.max(recent, high - RETRY_WINDOW.records);
    this.offset = Math.max(low, from);
    return high;
  }

  private async forwardedOffset(): Promise<number> {
    const { client, topics, appId } = this.context;
    const [committed] = await client.committedOffsets(`${appId}-predict`, [
      { topic: topics.requests, partition: 0 },
    ]);
    // An offset in an earlier topic of the same name says nothing of this one.
    return committed && (committed.topicId ?? this.topicId) === this.topicId ? committed.offset : 0;
  }

  private foldFetched({ messages, nextOffset, stableOffset, outOfRange }: Fetched): void {
    this.health.progressed();
    if (outOfRange) {
      this.knownEnd = undefined;
      this.state = 'restoring';
      return;
    }
    this.fold(messages, nextOffset);
    // A restore ends at the end that it began with, however fast the others write.
    if (this.state === 'following') this.hurryTo(stableOffset);
  }

  private fold(messages: readonly (KeyedRequest & Place)[], nextOffset: number): void {
    for (const message of messages) {
      if (!message.key || message.offset < this.offset) continue;
      const key = message.key.toString();
      const first = this.firstAttempts.add(key, message);
      if (first) this.retries.add(message.offset, first.offset);
      if (this.attempts.listenerCount(key) > 0)
        this.attempts.emit(key, first ? this.setAt(first) : readRequestSet(message.value));
    }
    this.offset = Math.max(this.offset, nextOffset);
    this.folded$.next();
    // In a backlog, the retry of an old attempt may be in the next fetch, so age goes by the log's own time.
    const reachedMs = messages.at(-1)?.timeMs ?? (this.state === 'following' ? Infinity : 0);
    this.firstAttempts.sweepIfDue({ offset: this.offset, timeMs: Math.min(reachedMs, Date.now()) });
  }

  /** Retries are rare and sets can be large, so they are fetched again and not kept. */
  private setAt({ offset }: Place): Promise<string> {
    const { client, topics } = this.context;
    return this.inTurn(async () => {
      this.finder ??= new MessageFinder(await client.openReader());
      const message = await this.finder.at({ topic: topics.requests, partition: 0, offset });
      if (!message) throw new UnavailableError(`Topic "${topics.requests}" has lost offset ${offset}.`);
      return readRequestSet(message.value);
    });
  }
}
