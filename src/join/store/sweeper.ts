import type { ByteReader } from '../../codec/bytes.js';
import { AFTER_TIME, hashAt, ITEM, lengthAt, timeAt } from '../../codec/join-items.js';
import { extentOf } from './extent.js';
import type { JoinStore } from './join-store.js';
import { readWaiting } from './notes.js';

/** These keep one sweep short. The next one carries on. */
const MOST_BYTES_PER_SWEEP = 8 * 1024 * 1024;
const SMALLEST_PAGE_COST = 16 * 1024;
/** A swept page goes once no more than this share of it is tickets that notes still point to. */
const MOST_COPIED_SHARE = 1 / 8;
/** Else it is looked at again after this share of a horizon. */
const RETRY_SHARE = 1 / 16;

/** Hears what an expired entry still had waiting. */
export type OnExpired = (predictions: number, labels: number) => void;

/**
 * Expires a store's items in the order in which they were written, which is nearly that of their times. Some stay a
 * while longer, but none goes early. Behind that, it frees the pages.
 */
export class Sweeper {
  /** Until the cutoff has passed these, the next item cannot be swept, and the first page is not freed. */
  private sweepAfterMs = -Infinity;
  private freeAfterMs = -Infinity;
  /** The page that is being swept, if it lies on the page store. */
  private held: { page: number; items: ByteReader } | undefined;
  private bytesLeft = 0;
  private nowMs = -Infinity;

  constructor(
    private readonly store: JoinStore,
    private readonly horizonMs: number,
    private readonly onExpired: OnExpired,
  ) {}

  sweep(nowMs: number): void {
    const { store } = this;
    const cutoffMs = nowMs - this.horizonMs;
    // The clock goes back when an old stream follows records that had no time.
    if (nowMs < this.nowMs) this.sweepAfterMs = this.freeAfterMs = -Infinity;
    this.nowMs = nowMs;
    const lastPage = store.log.openPage;
    store.putDown();
    this.bytesLeft = MOST_BYTES_PER_SWEEP;
    while (this.bytesLeft > 0 && this.sweepAfterMs < cutoffMs && store.sweptPage <= lastPage)
      if (!this.sweepPage(nowMs, cutoffMs)) break;
    this.bytesLeft = MOST_BYTES_PER_SWEEP;
    while (this.bytesLeft > 0 && this.freeAfterMs < cutoffMs && store.log.firstPage < store.sweptPage)
      this.freePage(cutoffMs);
  }

  /** False if it cannot go on to the next page. */
  private sweepPage(nowMs: number, cutoffMs: number): boolean {
    const { store } = this;
    const { sweptPage: page, index, log } = store;
    const isOpen = page === log.openPage;
    const items = this.held?.page === page ? this.held.items : this.read(page);
    this.held = page < log.openPage - log.unwritten.length ? { page, items } : undefined;
    const floorMs = log.stamp(page).floorMs;
    const { buffer } = items;
    let nearbyMs: number | undefined;
    for (; store.sweptBytes < buffer.length; store.sweptBytes += lengthAt(items, store.sweptBytes)) {
      const at = store.sweptBytes;
      const extent = extentOf(at, lengthAt(items, at));
      if (!isListable(buffer[at]) || !index.has(hashAt(items, at), page, extent)) continue;
      const sinceMs = Math.max(floorMs, timeAt(items, at));
      if (sinceMs >= cutoffMs) {
        // An item whose time lies ahead of the clock would hold up all behind it. Once those near it are due, it moves.
        const isAhead = sinceMs > nowMs;
        if (isAhead) nearbyMs ??= this.earliestNear(items, page, at);
        const dueMs = isAhead ? (nearbyMs as number) : sinceMs;
        if (dueMs >= cutoffMs) {
          if (!isAhead || page + 1 < log.openPage) this.sweepAfterMs = dueMs;
          return false;
        }
        store.getAt(page, extent);
        store.changed();
        store.putDown();
        // The open page has changed, and must be read again.
        if (isOpen) return true;
        continue;
      }
      index.remove(hashAt(items, at), page, extent);
      items.position = at + AFTER_TIME;
      if (buffer[at] === ITEM.note) this.onExpired(...readWaiting(items));
      else this.onExpired(1, 0);
    }
    if (isOpen) return false;
    store.sweptPage++;
    store.sweptBytes = 0;
    return true;
  }

  /** In the rest of this page, and in the next. */
  private earliestNear(items: ByteReader, page: number, at: number): number {
    const inNextMs = page < this.store.log.openPage ? earliestIn(this.read(page + 1), 0) : Infinity;
    return Math.min(earliestIn(items, at), inNextMs);
  }

  /** Copies its tickets forward if few are still needed, or if it is a whole horizon overdue. Else it is kept. */
  private freePage(cutoffMs: number): void {
    const { store, horizonMs } = this;
    const page = store.log.firstPage;
    const items = this.read(page);
    const { buffer } = items;
    const needed: number[] = [];
    let neededBytes = 0;
    let earliestMs = Infinity;
    for (let at = 0; at < buffer.length; at += lengthAt(items, at)) {
      if ((buffer[at] !== ITEM.ticket && buffer[at] !== ITEM.copy) || store.index.find(hashAt(items, at)) < 0)
        continue;
      needed.push(extentOf(at, lengthAt(items, at)));
      neededBytes += lengthAt(items, at);
      earliestMs = Math.min(earliestMs, timeAt(items, at));
    }
    if (neededBytes > MOST_COPIED_SHARE * buffer.length && earliestMs >= cutoffMs - horizonMs) {
      this.freeAfterMs = cutoffMs + RETRY_SHARE * horizonMs;
      return;
    }
    for (const extent of needed) {
      const { id, idHash } = store.ticketAt({ page, extent });
      store.get(id, idHash);
      store.copyOutOf(page);
    }
    store.log.firstPage++;
  }

  private read(page: number): ByteReader {
    const items = this.store.log.items(page);
    this.bytesLeft -= Math.max(SMALLEST_PAGE_COST, items.buffer.length);
    return items;
  }
}

const isListable = (kind: number): boolean => kind === ITEM.ticket || kind === ITEM.note;

function earliestIn(items: ByteReader, from: number): number {
  let earliestMs = Infinity;
  for (let at = from; at < items.buffer.length; at += lengthAt(items, at))
    if (isListable(items.buffer[at])) earliestMs = Math.min(earliestMs, timeAt(items, at));
  return earliestMs;
}
