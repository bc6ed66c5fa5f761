import type { Arena } from '../../codec/arena.js';
import { type Entry, isWaiting, newEntry } from './entry.js';
import { EntryList } from './entry-list.js';
import { draftPages, type Page } from './page.js';
import type { PagedEntries } from './paged-entries.js';

/**
 * Entries that wait for nothing are written to a page as soon as they fill one, while they are still in the CPU cache.
 */
const FEWEST_ENTRIES_TO_TIDY = 128;
/** With more entries in memory, they would cost the garbage collector more than it costs to page them out and back. */
const MOST_HEAP_BYTES = 1024 * 1024;
/** One sweep steps over at most this many entries whose time lies ahead of the clock. */
const MOST_STEPPED_OVER = 16;

function heapBytesOf({ id, label, slots }: Entry): number {
  let bytes = 240 + id.length + (label ? 160 + (label.truth?.length ?? 0) : 0);
  for (let slot = slots; slot; slot = slot.next) {
    const { ticket } = slot;
    if (ticket) bytes += 600 + ticket.body.length;
  }
  return bytes;
}

/**
 * Keeps an entry for each id. One that changed lately is an object in memory, until the store's owner turns it into part
 * of a page. A page never changes, so an entry that changes again comes back to memory, and goes into a later page.
 */
export class JoinStore {
  private readonly memory = new EntryList();
  /** About how much heap the entries in memory take. */
  memoryBytes = 0;
  private tidyAtLength = FEWEST_ENTRIES_TO_TIDY;

  constructor(readonly paged: PagedEntries) {}

  /** An id that is not known gets an empty entry, which is stored only once it changes. */
  get(id: string, hash: number): Entry {
    return this.memory.get(id, hash) ?? this.paged.find(id, hash) ?? newEntry(id, hash);
  }

  /** The entry has gained a ticket or a label, so it is kept for a horizon from this time. */
  hold(entry: Entry, sinceMs: number): void {
    if (sinceMs > entry.sinceMs) {
      entry.sinceMs = sinceMs;
      if (entry.place >= 0) this.moveToBack(entry);
    }
    this.changed(entry);
  }

  /** Empties an expired entry, so that its id can begin again. */
  clear(entry: Entry): void {
    entry.slots = entry.label = undefined;
    this.changed(entry);
  }

  changed(entry: Entry): void {
    const heapBytes = heapBytesOf(entry);
    this.memoryBytes += heapBytes - entry.heapBytes;
    entry.heapBytes = heapBytes;
    if (entry.place >= 0) return;
    this.memory.push(entry);
    this.paged.unlist(entry);
  }

  /**
   * Drops the entries that are older than the horizon. Some stay a while longer, but none goes early. `onExpired` is
   * called once for each that still had a prediction or a label waiting, and may be called for others too.
   */
  expire(nowMs: number, horizonMs: number, onExpired: (entry: Entry) => void): void {
    const { memory, paged } = this;
    const cutoffMs = nowMs - horizonMs;
    paged.expire(cutoffMs, horizonMs, (entry) => {
      if (entry.sinceMs >= cutoffMs) return this.changed(entry);
      onExpired(entry);
    });
    for (let entry = memory.first, steppedOver = 0; entry; entry = memory.first) {
      // While a page still holds an older version, dropping this one would let a restart bring that version back.
      if (entry.sinceMs < cutoffMs && (entry.page ?? -1) < paged.firstPage) {
        onExpired(entry);
        memory.remove(entry);
        this.forget(entry);
      } else if (entry.sinceMs > nowMs && steppedOver++ < MOST_STEPPED_OVER) {
        this.moveToBack(entry);
      } else {
        return;
      }
    }
  }

  /**
   * An owner that has no transactions calls this between records. Settled entries become pages every so often. Waiting
   * ones stay in memory, in case their labels are prompt, until they take too much room or more than `mostBytes`.
   */
  tidy(mostBytes: number): void {
    const isFull = this.memoryBytes > Math.min(mostBytes, MOST_HEAP_BYTES);
    if (!isFull && this.memory.length < this.tidyAtLength) return;
    const pages = this.takeDrafts(0, !isFull);
    this.tidyAtLength = Math.max(FEWEST_ENTRIES_TO_TIDY, 2 * this.memory.length);
    this.paged.persist(pages);
  }

  /** Every entry, the last to change first. Some may have expired. */
  *newestFirst(): Generator<Entry> {
    yield* this.memory.toArray().reverse();
    yield* this.paged.newestFirst();
  }

  /** What memory holds, as drafts of the pages that would come next. */
  peekPages(): Page[] {
    return draftPages(this.memory.toArray(), this.paged.nextPage, 0);
  }

  /** Moves entries from memory into pages. Nothing else may be asked of the store until they are persisted. */
  takePages(logOffset: number, arena: Arena): Page[] {
    return this.takeDrafts(logOffset, false).map((draft) => draft.finished(arena.allocate));
  }

  private takeDrafts(logOffset: number, keepsWaiting: boolean): Page[] {
    const leaving: Entry[] = [];
    for (const entry of this.memory.takeAll()) {
      if (!entry) continue;
      if (keepsWaiting && isWaiting(entry)) this.memory.push(entry);
      else leaving.push(entry);
    }
    const pages = draftPages(leaving, this.paged.nextPage, logOffset);
    for (const entry of leaving) this.forget(entry);
    for (const page of pages) this.paged.list(page);
    return pages;
  }

  /** A sweep stops at the first entry that has not expired, so the list is kept roughly in the order of expiry. */
  private moveToBack(entry: Entry): void {
    this.memory.remove(entry);
    this.memory.push(entry);
  }

  private forget(entry: Entry): void {
    this.memoryBytes -= entry.heapBytes;
  }
}
