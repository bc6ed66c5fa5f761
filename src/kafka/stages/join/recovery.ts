import { FORMAT_VERSION, isKind, versionOf } from '../../../codec/envelope.js';
import { StateError, UnavailableError } from '../../../errors.js';
import { JoinStore, type StorePosition } from '../../../join/store/join-store.js';
import { readAnyPage } from '../../../join/store/old-pages.js';
import { Page } from '../../../join/store/page.js';
import { missing } from '../../../join/store/page-log.js';
import type { DiskPageStore } from '../../../storage/disk-page-store.js';
import type { OffsetRange, Position, TopicPartition } from '../../client/types.js';
import { rangeOf, readLog } from '../../topics/logs.js';
import { MessageFinder } from '../../topics/message-finder.js';
import type { Checkpoint } from '../../topics/messages/checkpoint.js';
import { readCheckpoint } from '../../topics/messages/checkpoint.js';
import { PartJoiner } from '../../topics/messages/page-parts.js';
import { joinPartitionsChanged } from '../../topics/topics.js';
import { type Context, throwIfStopping } from '../context.js';

/** Heartbeats and the other stages share this thread. */
const LONGEST_TURN_MS = 50;
const BATCH_FETCH_BYTES = 4 * 1024 * 1024;

const EMPTY_STORE: StorePosition = { firstPage: 0, sweptPage: 0, sweptBytes: 0, nextPage: 0 };

export interface Recovered {
  store: JoinStore;
  checkpoint: Checkpoint;
  /** The end of the recovery log. */
  logOffset: number;
}

/** How a page store remembers where it stands: a checkpoint's offset in the log, then its bytes. */
export function bookmark(offset: number, sealedCheckpoint: Buffer): Buffer {
  const head = Buffer.alloc(8);
  head.writeDoubleLE(offset);
  return Buffer.concat([head, sealedCheckpoint]);
}

/**
 * Brings a page store level with its partition's log, whose writer must be fenced already, and indexes it. `joinLow` is
 * the first offset that the `join` topic had before this began.
 */
export async function recover(
  context: Context,
  partition: number,
  pageStore: DiskPageStore,
  joinLow: number,
): Promise<Recovered> {
  const startMs = performance.now();
  const where = { topic: context.topics.waiting, partition };
  const range = await rangeOf(context, where);
  const joinRange = { ...(await rangeOf(context, { topic: context.topics.join, partition })), low: joinLow };
  const resumeAt = await verifiedOffset(context, where, range, pageStore);
  const restore = async (offset: number | undefined): Promise<Recovered> => {
    if (offset === undefined) pageStore.clear();
    const bytesRead = await copyLog(
      context,
      { ...where, offset: offset ?? range.low },
      range.high,
      pageStore,
      joinRange,
    );
    const checkpoint = checkpointOf(context, pageStore);
    const store = await indexPages(context, pageStore, checkpoint);
    const fields = {
      partition,
      warm: offset !== undefined,
      bytesRead,
      ms: Math.round(performance.now() - startMs),
    };
    context.log[range.high > 0 ? 'info' : 'debug'](fields, 'Recovered a join partition');
    return { store, checkpoint, logOffset: range.high };
  };
  try {
    return await restore(resumeAt);
  } catch (error) {
    if (resumeAt === undefined || !(error instanceof StateError)) throw error;
    context.log.warn({ partition }, `The disk cache is damaged, so Kafka will restore it: ${error.message}`);
    return restore(undefined);
  }
}

/** The offset after the page store's checkpoint, if the log holds that same checkpoint. Topics can be made anew. */
async function verifiedOffset(
  context: Context,
  where: TopicPartition,
  { low, high }: OffsetRange,
  pageStore: DiskPageStore,
): Promise<number | undefined> {
  const saved = pageStore.checkpoint;
  // An earlier release's cache has pages of its own format.
  if (!saved || versionOf(saved.subarray(8)) !== FORMAT_VERSION) return undefined;
  const offset = saved.readDoubleLE();
  if (!(Number.isInteger(offset) && offset >= low && offset < high)) return undefined;
  for await (const [first] of readLog(context, { ...where, offset }, offset + 1)) {
    if (first?.offset === offset && first.value?.equals(saved.subarray(8))) return offset + 1;
  }
  return undefined;
}

/** Returns how many bytes it read. */
async function copyLog(
  context: Context,
  from: Position,
  end: number,
  pageStore: DiskPageStore,
  joinRange: OffsetRange,
): Promise<number> {
  if (from.offset >= end) return 0;
  let bytesRead = 0;
  let keepFrom = 0;
  const joiner = new PartJoiner();
  const batches = new MessageFinder(await context.client.openReader(), BATCH_FETCH_BYTES);

  /** A batch that has been trimmed leaves its stamp alone. Only a later checkpoint shows whether it is needed. */
  async function withBatch(page: Page): Promise<Page> {
    const { joinOffset: offset } = page.stamp;
    if (page.batch.length > 0 || offset < joinRange.low || offset >= joinRange.high) return page;
    const { join: topic } = context.topics;
    const batch = (await batches.at({ topic, partition: from.partition, offset }))?.value;
    if (!batch) throw new UnavailableError(`Topic "${topic}" was trimmed while it was read.`);
    bytesRead += batch.length;
    return new Page(page.sealedStamp, batch);
  }

  try {
    for await (const messages of readLog(context, from, end)) {
      const pages: Page[] = [];
      let latest: Buffer | undefined;
      let writtenBytes = bytesRead;
      for (const message of messages) {
        // Earlier writers were fenced, so this is a later owner's. Its batch lies past `joinRange`, and would look lost.
        if (message.offset >= end)
          throw new UnavailableError('Another instance has moved this partition on.');
        const value = joiner.add(message);
        if (!value) continue;
        bytesRead += value.length;
        if (isKind('checkpoint', value)) {
          keepFrom = readCheckpoint(value).firstPage;
          latest = bookmark(message.offset, value);
        } else {
          pages.push(await withBatch(readAnyPage(value)));
        }
        // One fetch of stamps can stand for gigabytes of batches.
        if (bytesRead - writtenBytes < BATCH_FETCH_BYTES) continue;
        throwIfStopping(context);
        pageStore.write(pages.splice(0), keepFrom);
        writtenBytes = bytesRead;
      }
      pageStore.write(pages, keepFrom, latest);
    }
  } finally {
    await batches.reader.close();
  }
  return bytesRead;
}

function checkpointOf({ topics: { joinPartitions } }: Context, pageStore: DiskPageStore): Checkpoint {
  const saved = pageStore.checkpoint;
  if (!saved) return { joinPartitions, joinOffset: 0, watermarkMs: 0, ...EMPTY_STORE };
  const checkpoint = readCheckpoint(saved.subarray(8));
  if (checkpoint.joinPartitions !== joinPartitions)
    throw joinPartitionsChanged(checkpoint.joinPartitions, joinPartitions);
  return checkpoint;
}

async function indexPages(
  context: Context,
  pageStore: DiskPageStore,
  position: StorePosition,
): Promise<JoinStore> {
  const store = new JoinStore(pageStore);
  store.restore(position);
  let yieldAtMs = performance.now() + LONGEST_TURN_MS;
  for (let number = position.firstPage; number < position.nextPage; number++) {
    throwIfStopping(context);
    const page = Page.from(pageStore.read(number) ?? missing(number));
    if (page.batch.length === 0) {
      throw new StateError(
        `Topic "${context.topics.join}" no longer holds offset ${page.stamp.joinOffset}, where predictions wait. It was deleted or trimmed from outside. Start afresh under a new --app-id.`,
      );
    }
    store.recover(page.verified());
    if (performance.now() < yieldAtMs) continue;
    await new Promise(setImmediate);
    yieldAtMs = performance.now() + LONGEST_TURN_MS;
  }
  return store;
}
