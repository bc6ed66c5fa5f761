import { Arena } from '../../../codec/arena.js';
import type { KeptTicket } from '../../../codec/tickets.js';
import { RecordError, StateError, UnavailableError } from '../../../errors.js';
import { Joiner, refusalOf } from '../../../join/joiner.js';
import { Judge } from '../../../join/judge.js';
import { extentOf } from '../../../join/store/extent.js';
import type { JoinStore } from '../../../join/store/join-store.js';
import type { Label, TicketHead } from '../../../records/events.js';
import type { Refusal } from '../../../records/records.js';
import type { RefusalCause } from '../../../records/refusal-causes.js';
import type { Settings } from '../../../records/settings.js';
import { DiskPageStore } from '../../../storage/disk-page-store.js';
import type { Fetched, OutgoingMessage, Position, TransactionalWriter } from '../../client/types.js';
import type { Writes } from '../../rounds/sink.js';
import { rangeOf, Trimmer } from '../../topics/logs.js';
import { sealCheckpoint } from '../../topics/messages/checkpoint.js';
import { type JoinItems, readJoinBatch, type Watermark } from '../../topics/messages/join-batch.js';
import { OutcomeBatch, sealJoinReports } from '../../topics/messages/outcome-batch.js';
import { toPageParts } from '../../topics/messages/page-parts.js';
import type { Fold } from '../calibrate/fold.js';
import { type Context, TIMEOUT_MS } from '../context.js';
import { reportDeadLetters, toDeadLetterMessage } from '../dead-letters.js';
import type { StageTask } from '../stage.js';
import { toDeadLetters } from './late-refusals.js';
import { bookmark, type Recovered, recover } from './recovery.js';
import { Rescore } from './rescore.js';
import type { StateFolder } from './state-folder.js';

/** Each label may need a read from a slow disk, while heartbeats and open transactions wait for this thread. */
const LONGEST_TURN_MS = 500;

/** The batch that is being read. It becomes a page at its first ticket, so one without any is not kept. */
interface Batch {
  bytes: Buffer;
  page: number | undefined;
  floorMs: number;
}

const NO_BATCH: Batch = { bytes: Buffer.alloc(0), page: undefined, floorMs: 0 };

/**
 * Joins one partition. A transaction holds its outcomes, the stamps of the batches that became pages, the pages of its
 * own notes, and a checkpoint. The disk gets the pages only after Kafka has them, so it is never ahead of the log.
 */
export class JoinTask implements StageTask, JoinItems {
  lag = 0;
  private readonly position: Position;
  private batch = NO_BATCH;
  private readonly store: JoinStore;
  private joiner: Joiner;
  private settings: Settings;
  private rescore: Rescore | undefined;
  private readonly arena = new Arena();
  private readonly outcomes = new OutcomeBatch(this.arena);
  private readonly lateRefusals: Refusal[] = [];
  private readonly watermarksMs: (number | undefined)[] = [];
  private readonly joinTrimmer: Trimmer;
  private readonly logTrimmer: Trimmer;

  private constructor(
    private readonly context: Context,
    readonly partition: number,
    private readonly writer: TransactionalWriter,
    private readonly pageStore: DiskPageStore,
    { store, checkpoint, logOffset }: Recovered,
  ) {
    const { topics, settings } = context;
    this.position = { topic: topics.join, partition, offset: checkpoint.joinOffset };
    store.log.offsets.logOffset = logOffset;
    store.log.offsets.joinOffset = checkpoint.joinOffset;
    this.store = store;
    this.settings = settings;
    this.joiner = this.newJoiner(checkpoint.watermarkMs);
    this.joinTrimmer = new Trimmer(context, { topic: topics.join, partition });
    this.logTrimmer = new Trimmer(context, { topic: topics.waiting, partition });
  }

  static async open(context: Context, partition: number, folder: StateFolder): Promise<JoinTask> {
    const { client, appId, topics } = context;
    const writer = await client.openTransactionalWriter(`${appId}-join-${partition}`, TIMEOUT_MS);
    let pageStore: DiskPageStore | undefined;
    try {
      // The topic's first offset is read before the checkpoint. Otherwise, records that a newer owner trims in between
      // would look lost.
      const { low } = await rangeOf(context, { topic: topics.join, partition });
      pageStore = DiskPageStore.open(folder.prefixFor(partition));
      const recovered = await recover(context, partition, pageStore, low);
      const { joinOffset } = recovered.checkpoint;
      const { high } = await rangeOf(context, { topic: topics.join, partition });
      if (joinOffset < low || joinOffset > high) {
        throw new StateError(
          `Topic "${topics.join}" no longer holds offset ${joinOffset} of partition ${partition}, where the join stands. It or "${topics.waiting}" was deleted or trimmed from outside. Start afresh under a new --app-id.`,
        );
      }
      return new JoinTask(context, partition, writer, pageStore, recovered);
    } catch (error) {
      pageStore?.close();
      await writer.close();
      throw error;
    }
  }

  get positions(): Position[] {
    return [this.position];
  }

  async join([fetched]: readonly Fetched[], { newestSettings, pending }: Fold): Promise<Writes | undefined> {
    const deadlineMs = performance.now() + LONGEST_TURN_MS;
    if (newestSettings !== this.settings) {
      this.settings = newestSettings;
      this.joiner = this.newJoiner(this.joiner.nowMs);
    }
    if (pending && this.rescore?.change !== pending && !pending.donePartitions.has(this.partition)) {
      const judge = new Judge(this.settings, this.outcomes);
      this.rescore = new Rescore(pending, judge.outcomesOf(this.joiner.pairsNewestFirst()));
    }
    if (pending && this.rescore?.change === pending && !this.rescore.isDone) {
      this.rescore.step(this.outcomes, deadlineMs);
      return this.takeWrites(this.rescore.isDone ? pending.offset : undefined);
    }
    if (!pending) this.rescore = undefined;
    if (!fetched) return undefined;
    if (fetched.outOfRange) throw new UnavailableError('Another instance has moved this partition on.');
    const { messages, nextOffset, stableOffset } = fetched;
    let taken = 0;
    while (taken < messages.length && (taken === 0 || performance.now() < deadlineMs)) {
      const { offset, value } = messages[taken++];
      this.store.log.offsets.joinOffset = offset;
      this.batch = { bytes: value as Buffer, page: undefined, floorMs: this.joiner.nowMs };
      readJoinBatch(value, this);
    }
    this.batch = NO_BATCH;
    this.position.offset = messages[taken]?.offset ?? nextOffset;
    this.lag = Math.max(0, stableOffset - this.position.offset);
    if (taken === 0) return undefined;
    this.joiner.sweep();
    return this.takeWrites();
  }

  ticket(head: TicketHead, start: number, length: number): void {
    const { batch, joiner } = this;
    batch.page ??= this.store.log.adopt(batch.bytes, batch.floorMs);
    joiner.countTicket(head);
    joiner.addPagedTicket(
      head.idHash,
      batch.page,
      extentOf(start, length),
      Math.max(head.timeMs, batch.floorMs),
    );
  }

  oldTicket(ticket: KeptTicket): void {
    this.joiner.addTicket(ticket);
  }

  label(label: Label): void {
    try {
      this.joiner.addLabel(label);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.lateRefusals.push(refusalOf(label, error));
    }
  }

  refusals({ example, count }: RefusalCause): void {
    this.joiner.countRefused(example, count);
  }

  deletions(count: number): void {
    this.joiner.countDeletions(count);
  }

  /** Time follows the slowest predict task, so that one which is catching up loses nothing to expiry. */
  watermark({ task, taskCount, watermarkMs }: Watermark): void {
    const { watermarksMs, joiner } = this;

    watermarksMs[task] = watermarkMs;
    // Tasks past the count have lost their input partitions, and will not be heard from again.
    let slowestMs = watermarkMs;
    for (let each = 0; each < taskCount; each++) slowestMs = Math.min(slowestMs, watermarksMs[each] ?? 0);
    joiner.nowMs = Math.max(joiner.nowMs, slowestMs);
  }

  async close(): Promise<void> {
    try {
      await this.writer.close();
    } finally {
      this.pageStore.close();
    }
  }

  private newJoiner(nowMs: number): Joiner {
    const { settings, store, outcomes, lateRefusals } = this;
    const judge = new Judge(settings, outcomes);
    const joiner = new Joiner(settings.horizonMs, store, judge, (refusal) => lateRefusals.push(refusal));
    joiner.nowMs = nowMs;
    return joiner;
  }

  private async takeWrites(rescoredFor?: number): Promise<Writes> {
    const { context, store, joiner, partition } = this;
    const { topics } = context;
    const { log } = store;
    const deadLetters = await toDeadLetters(context, this.lateRefusals.splice(0));
    for (const { reason } of deadLetters) joiner.countRefused(reason);
    const reached = { joinOffset: this.position.offset, watermarkMs: joiner.nowMs };
    const checkpoint = sealCheckpoint({
      ...reached,
      joinPartitions: topics.joinPartitions,
      ...store.close(),
    });
    const reports = sealJoinReports({ ...reached, partition, tally: joiner.takeTally(), rescoredFor });
    const messages: OutgoingMessage[] = [
      ...[...log.unwritten.flatMap(toPageParts), { value: checkpoint }].map((fields) => ({
        topic: topics.waiting,
        partition,
        ...fields,
      })),
      ...[...this.outcomes.takeMessages(), ...reports].map((value) => ({
        topic: topics.outcomes,
        partition: 0,
        value,
      })),
      ...deadLetters.map((letter) => toDeadLetterMessage(context, letter)),
    ];
    return {
      writer: this.writer,
      messages,
      onCommitted: (ends): void => {
        const { offset } = ends.find(({ topic }) => topic === topics.waiting) as Position;
        log.persist(bookmark(offset - 1, checkpoint));
        this.arena.release();
        reportDeadLetters(context, deadLetters);
        // Where no page is kept, these are the offsets of this transaction, whose checkpoint must stay.
        log.offsets.joinOffset = reached.joinOffset;
        this.joinTrimmer.trimIfDue(() => log.stamp(log.firstPage).joinOffset);
        this.logTrimmer.trimIfDue(() => log.stamp(log.firstPage).logOffset);
        log.offsets.logOffset = offset;
      },
    };
  }
}
