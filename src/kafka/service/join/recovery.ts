import { StateError } from '../../../errors.js';
import { isKind } from '../../../pipeline/encoding/envelope.js';
import { JoinStore } from '../../../pipeline/store/join-store.js';
import { Page } from '../../../pipeline/store/page.js';
import { PagedEntries } from '../../../pipeline/store/paged-entries.js';
import type { Shelf } from '../../../pipeline/store/shelf.js';
import type { Position, TopicPartition } from '../../client/types.js';
import { type Context, throwIfStopping } from '../context.js';
import { type LogRange, rangeOf, readLog } from '../logs.js';
import { type Checkpoint, readCheckpoint } from '../messages/checkpoint.js';
import { PartJoiner } from '../messages/page-parts.js';
import { joinPartitionsChanged } from '../topics.js';

const PAGES_BETWEEN_YIELDS = 500;

export interface Recovered {
  store: JoinStore;
  checkpoint: Checkpoint;
  /** The end of the recovery log. */
  logOffset: number;
}

/** How a shelf remembers where it stands: a checkpoint's offset in the log, then its bytes. */
export function bookmark(offset: number, sealedCheckpoint: Buffer): Buffer {
  const head = Buffer.alloc(8);
  head.writeDoubleLE(offset);
  return Buffer.concat([head, sealedCheckpoint]);
}

/** Brings a shelf level with its partition's log, whose writer must be fenced already, and indexes it. */
export async function recover(context: Context, partition: number, shelf: Shelf): Promise<Recovered> {
  const startMs = performance.now();
  const where = { topic: context.topics.waiting, partition };
  const range = await rangeOf(context, where);
  const resumeAt = await verifiedOffset(context, where, range, shelf);
  const restore = async (offset: number | undefined): Promise<Recovered> => {
    if (offset === undefined) shelf.clear();
    const bytesRead = await copyLog(context, { ...where, offset: offset ?? range.low }, range.high, shelf);
    const checkpoint = checkpointOf(context, shelf);
    const store = await indexShelf(context, shelf, checkpoint);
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

/** The offset after the shelf's checkpoint, if the log holds that same checkpoint. Topics can be made anew. */
async function verifiedOffset(
  context: Context,
  where: TopicPartition,
  { low, high }: LogRange,
  shelf: Shelf,
): Promise<number | undefined> {
  const saved = shelf.checkpoint;
  const offset = saved?.readDoubleLE() ?? -1;
  if (!saved || !(offset >= low && offset < high)) return undefined;
  for await (const [first] of readLog(context, { ...where, offset }, offset + 1)) {
    if (first?.offset === offset && first.value?.equals(saved.subarray(8))) return offset + 1;
  }
  return undefined;
}

async function copyLog(context: Context, from: Position, end: number, shelf: Shelf): Promise<number> {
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
    shelf.write(pages, keepFrom, latest);
  }
  return bytesRead;
}

function checkpointOf({ topics: { joinPartitions } }: Context, shelf: Shelf): Checkpoint {
  const saved = shelf.checkpoint;
  if (!saved) return { joinPartitions, joinOffset: 0, watermarkMs: 0, firstPage: 0, nextPage: 0 };
  const checkpoint = readCheckpoint(saved.subarray(8));
  if (checkpoint.joinPartitions !== joinPartitions)
    throw joinPartitionsChanged(checkpoint.joinPartitions, joinPartitions);
  return checkpoint;
}

async function indexShelf(
  context: Context,
  shelf: Shelf,
  { firstPage, nextPage }: Checkpoint,
): Promise<JoinStore> {
  const paged = new PagedEntries(shelf, firstPage);
  for (let number = firstPage; number < nextPage; number++) {
    throwIfStopping(context);
    const sealed = shelf.read(number);
    if (!sealed) throw new StateError(`page ${number} of the waiting predictions is missing`);
    paged.recover(Page.verified(sealed));
    // Heartbeats and the other stages share this thread.
    if (number % PAGES_BETWEEN_YIELDS === 0) await new Promise(setImmediate);
  }
  return new JoinStore(paged);
}
