import { concatMap, filter, firstValueFrom, fromEvent, map, race, Subject, tap, timer } from 'rxjs';
import type { Calibrator } from '../../../calibrate/calibrator.js';
import { describeUnusedWarmStart } from '../../../calibrate/warm-start.js';
import { StateError } from '../../../errors.js';
import type { Alert } from '../../../records/alert.js';
import type { Fetched, OutgoingMessage, Writer } from '../../client/types.js';
import { type FetchPlan, fetchRound } from '../../rounds/source.js';
import { rangeOf } from '../../topics/logs.js';
import { readOutcomeMessage } from '../../topics/messages/outcome-batch.js';
import type { FoldContext } from '../context.js';
import { Health } from '../health.js';
import { Fold } from './fold.js';
import { readLatestSnapshot } from './read-snapshot.js';

const QUIET_WAIT_MS = 1000;
const MOST_RECENT_ALERTS = 10_000;

/** Folds the outcome topic into this instance's Calibrator. Every instance does, and so all agree. */
export class CalibrateStage {
  /** Replaced, rarely, when this instance has fallen behind the trimmed end of the topic. */
  fold: Fold;
  foldedBytes = 0;
  /** True from when the snapshot, and the outcomes that were there at the start, have been folded. */
  isCaughtUp = false;
  /** Kept on every instance, so that a new owner can publish what the last one had not. */
  recentAlerts: { offset: number; alert: Alert }[] = [];
  private readonly folded$ = new Subject<void>();
  private readonly health: Health;
  private writer: Writer | undefined;
  private hasWarnedOfWarmStart = false;
  /** The end of the topic at the last restore. Undefined while a restore is due. */
  private catchUpTo: number | undefined;

  constructor(private readonly context: FoldContext) {
    this.fold = new Fold(context.settings, context.topics.joinPartitions);
    this.health = new Health('The calibrate stage', context);
  }

  get calibrator(): Calibrator {
    return this.fold.calibrator;
  }

  get problem(): string | undefined {
    return this.health.problem ?? (this.isCaughtUp ? undefined : 'The windows are being restored.');
  }

  run(): Promise<unknown> {
    return this.health.runRounds(
      fetchRound(this.context, () => this.planRound()).pipe(
        concatMap(({ fetched }) => fetched),
        tap((fetched) => this.foldRound(fetched)),
      ),
    );
  }

  /** Resolves to true once the condition holds, or to false on the timeout or when the service stops. */
  until(condition: () => boolean, timeoutMs?: number): Promise<boolean> {
    const { signal } = this.context;
    if (condition() || signal.aborted) return Promise.resolve(!signal.aborted);
    const ends = [fromEvent(signal, 'abort'), ...(timeoutMs === undefined ? [] : [timer(timeoutMs)])];
    const met$ = this.folded$.pipe(
      filter(condition),
      map(() => true),
    );
    return firstValueFrom(race(met$, race(ends).pipe(map(() => false))));
  }

  /** Writes to the outcome topic, after any other messages. Resolves to the offset after them. */
  async write(values: readonly Buffer[], others: readonly OutgoingMessage[] = []): Promise<number> {
    const { client, topics } = this.context;
    this.writer ??= await client.openWriter();
    if (others.length > 0) await this.writer.send(others);
    const [end] = await this.writer.send(
      values.map((value) => ({ topic: topics.outcomes, partition: 0, value })),
    );
    return end.offset;
  }

  /** Writes through any outage, and resolves once this instance has folded that far. */
  async send(values: readonly Buffer[], others?: readonly OutgoingMessage[]): Promise<void> {
    if (values.length === 0) return;
    let end = 0;
    await new Health('The start', this.context).persist(async () => (end = await this.write(values, others)));
    await this.until(() => this.fold.offset >= end);
  }

  private async planRound(): Promise<FetchPlan> {
    this.catchUpTo ??= await this.restore();
    if (this.fold.offset >= this.catchUpTo) this.isCaughtUp = true;
    this.folded$.next();
    const position = { topic: this.context.topics.outcomes, partition: 0, offset: this.fold.offset };
    return { positions: [position], maxWaitMs: QUIET_WAIT_MS };
  }

  private foldRound({ messages, nextOffset, stableOffset, outOfRange }: Fetched): void {
    this.health.progressed();
    if (outOfRange) {
      this.catchUpTo = undefined;
      return;
    }
    for (const { value, offset } of messages) {
      this.fold.offset = offset;
      readOutcomeMessage(value, this.fold);
      this.foldedBytes += value?.length ?? 0;
    }
    this.fold.offset = nextOffset;
    this.context.instance?.setLag('calibrate', Math.max(0, stableOffset - nextOffset));
    this.context.instance?.setCompleteUntil?.(this.calibrator.completeUntilMs);
    const unused = !this.hasWarnedOfWarmStart && describeUnusedWarmStart(this.calibrator);
    if (!unused) return;
    this.hasWarnedOfWarmStart = true;
    this.context.log.warn({}, unused);
  }

  /** Returns the offset at which this instance will have caught up. */
  private async restore(): Promise<number> {
    const { context } = this;
    const where = { topic: context.topics.outcomes, partition: 0 };
    // Outcomes are trimmed only behind a snapshot, so one that is read after this cannot be too old.
    const { low } = await rangeOf(context, where);
    const snapshot = await readLatestSnapshot(context);
    const { high } = await rangeOf(context, where);
    const offset = snapshot?.outcomeOffset ?? 0;
    if (offset < low || offset > high) {
      throw new StateError(
        `Topic "${where.topic}" no longer holds offset ${offset}, where the last snapshot stands. It or "${context.topics.snapshots}" was deleted or trimmed from outside. Start afresh under a new --app-id.`,
      );
    }
    const fold = new Fold(context.settings, context.topics.joinPartitions);
    fold.alerts$.subscribe((alert) => {
      if (this.recentAlerts.push({ offset: fold.offset, alert }) > MOST_RECENT_ALERTS)
        this.recentAlerts.shift();
      if (this.isCaughtUp) context.instance?.alerted?.(alert);
    });
    fold.notices$.subscribe(({ level, message }) => {
      // What happened before this instance started is not news.
      if (this.isCaughtUp || !fold.hasRecordedSettings) context.log[level]({}, message);
    });
    if (snapshot) fold.restore(snapshot);
    this.fold = fold;
    this.recentAlerts = [];
    return high;
  }
}
