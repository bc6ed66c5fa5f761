import { isKind } from '../../../codec/envelope.js';
import { StateError } from '../../../errors.js';
import { JoinStore } from '../../../join/store/join-store.js';
import { Page } from '../../../join/store/page.js';
import { PagedEntries } from '../../../join/store/paged-entries.js';
import type { DiskPageStore } from '../../../storage/disk-page-store.js';
import type { OffsetRange, Position, TopicPartition } from '../../client/types.js';
import { rangeOf, readLog } from '../../topics/logs.js';
import type { Checkpoint } from '../../topics/messages/checkpoint.js';
import { readCheckpoint } from '../../topics/messages/checkpoint.js';
import { PartJoiner } from '../../topics/messages/page-parts.js';
import { joinPartitionsChanged } from '../../topics/topics.js';
import { type Context, throwIfStopping } from '../context.js';

const PAGES_BETWEEN_YIELDS = 500;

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

/** Brings a page store level with its partition's log, whose writer must be fenced already, and indexes it. */
export async function recover(
  context: Context,
  partition: number,
  pageStore: DiskPageStore,
): Promise<Recovered> {
  const startMs = performance.now();
  const where = { topic: context.topics.waiting, partition };
  const range = await rangeOf(context, where);
  const resumeAt = await verifiedOffset(context, where, range, pageStore);
  const restore = async (offset: number | undefined): Promise<Recovered> => {
    if (offset === undefined) pageStore.clear();
    const bytesRead = await copyLog(
      context,
      { ...where, offset: offset ?? range.low },
      range.high,
      pageStore,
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
  if (!saved || saved.length <= 8) return undefined;
  const offset = saved.readDoubleLE();
  if (!(Number.isInteger(offset) && offset >= low && offset < high)) return undefined;
  for await (const [first] of readLog(context, { ...where, offset }, offset + 1)) {
    if (first?.offset === offset && first.value?.equals(saved.subarray(8))) return offset + 1;
  }
  return undefined;
}

async function copyLog(
  context: Context,
  from: Position,
  end: number,
  pageStore: DiskPageStore,
): Promise<number> {
  let bytesRead = 0;
  let keepFrom = 0;
  const joiner = new PartJoiner();
  for await (const messages of readLog(context, from, end)) {
    const pages: Page[] = [];
    let latest: Buffer | undefined;
    for (const message of messages) {
      const value = joiner.add(message);
      if (!value) continue;
      bytesRead += value.length;
      if (isKind('checkpoint', value)) {
        keepFrom = readCheckpoint(value).firstPage;
        latest = bookmark(message.offset, value);
      } else {
        pages.push(Page.verified(value));
      }
    }
    pageStore.write(pages, keepFrom, latest);
  }
  return bytesRead;
}

function checkpointOf({ topics: { joinPartitions } }: Context, pageStore: DiskPageStore): Checkpoint {
  const saved = pageStore.checkpoint;
  if (!saved) return { joinPartitions, joinOffset: 0, watermarkMs: 0, firstPage: 0, nextPage: 0 };
  const checkpoint = readCheckpoint(saved.subarray(8));
  if (checkpoint.joinPartitions !== joinPartitions)
    throw joinPartitionsChanged(checkpoint.joinPartitions, joinPartitions);
  return checkpoint;
}

async function indexPages(
  context: Context,
  pageStore: DiskPageStore,
  { firstPage, nextPage }: Checkpoint,
): Promise<JoinStore> {
  const paged = new PagedEntries(pageStore, firstPage);
  for (let number = firstPage; number < nextPage; number++) {
    throwIfStopping(context);
    const sealed = pageStore.read(number);
    if (!sealed) throw new StateError(`page ${number} of the waiting predictions is missing`);
    paged.recover(Page.verified(sealed));
    // Heartbeats and the other stages share this thread.
    if (number % PAGES_BETWEEN_YIELDS === 0) await new Promise(setImmediate);
  }
  return new JoinStore(paged);
}
