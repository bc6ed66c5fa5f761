import type { Label, Ticket } from '../events.js';
import { heapBytesOfRow, releaseRow } from '../row-pool.js';
import { type Entry, hashId, isWaiting, newEntry } from './entry.js';
import { type Page, paginate } from './page.js';
import type { PagedEntries } from './paged-entries.js';

const ENTRY_HEAP_BYTES = 240;
const FEWEST_ENTRIES_TO_TIDY = 1024;

function heapBytesOf(waiting: Ticket | Label): number {
  if (!('row' in waiting)) return 160 + waiting.name.length;
  return 400 + heapBytesOfRow(waiting.row) + (waiting.sets[0].length + waiting.levels.length) * 8;
}

/** Entries by id. Those changed lately are objects in memory, and the owner decides when they become pages. */
export class JoinStore {
  private memory = new Map<string, Entry>();
  /** About how much heap the entries in memory take. */
  private memoryBytes = 0;
  /** Nothing in memory can expire before this. */
  private dueMs = Infinity;
  private tidyAtSize = FEWEST_ENTRIES_TO_TIDY;

  constructor(readonly paged: PagedEntries) {}

  /** An id that is not known gets an empty entry, which is stored only once it changes. */
  get(id: string): Entry {
    const entry = this.memory.get(id);
    if (entry) return entry;
    const hash = hashId(id);
    return this.paged.find(id, hash) ?? newEntry(id, hash);
  }

  /** The entry has begun to wait for this ticket's label, or this label's ticket. */
  hold(entry: Entry, sinceMs: number, waiting: Ticket | Label): void {
    if (entry.inMemory && sinceMs > entry.sinceMs) {
      // Memory is swept in order, so it goes to the back.
      this.memory.delete(entry.id);
      this.memory.set(entry.id, entry);
    }
    entry.sinceMs = Math.max(entry.sinceMs, sinceMs);
    if (entry.inMemory) this.memoryBytes += heapBytesOf(waiting);
    else this.changed(entry);
  }

  /** The ticket or label has left the entry. A ticket's row may be used again. */
  release(entry: Entry, waiting: Ticket | Label): void {
    if (entry.inMemory) this.memoryBytes -= heapBytesOf(waiting);
    else this.changed(entry);
    if ('row' in waiting) releaseRow(waiting.row);
  }

  /** Empties an expired entry, so that its id can begin again. */
  clear(entry: Entry): void {
    this.changed(entry);
    this.releaseAll(entry);
    entry.slots = entry.waitingLabel = entry.labelName = entry.sampleRate = undefined;
  }

  changed(entry: Entry): void {
    if (entry.inMemory) return;
    entry.inMemory = true;
    this.memory.set(entry.id, entry);
    this.dueMs = Math.min(this.dueMs, entry.sinceMs);
    this.memoryBytes += ENTRY_HEAP_BYTES + entry.id.length;
    if (entry.waitingLabel) this.memoryBytes += heapBytesOf(entry.waitingLabel);
    for (let slot = entry.slots; slot; slot = slot.next)
      if (slot.ticket) this.memoryBytes += heapBytesOf(slot.ticket);
    this.paged.unlist(entry);
  }

  /** Hands over each entry whose wait began before the cutoff, once. One on a page waits for all of that page. */
  expire(cutoffMs: number, onExpired: (entry: Entry) => void): void {
    this.paged.expire(cutoffMs, (entry) => this.memory.has(entry.id) || onExpired(entry));
    if (this.dueMs >= cutoffMs) return;
    this.dueMs = Infinity;
    for (const entry of this.memory.values()) {
      // An entry must outlast its older version on a page, which would otherwise come back to life.
      if (entry.sinceMs >= cutoffMs || (entry.page ?? -1) >= this.paged.firstPage) {
        this.dueMs = entry.sinceMs;
        return;
      }
      onExpired(entry);
      this.forget(entry);
      this.memory.delete(entry.id);
    }
  }

  /**
   * For an owner with no transactions. Entries that no longer wait leave memory early: a small map of young
   * objects is several times faster than a large one. The rest leave when they take more than `mostBytes`.
   */
  tidy(mostBytes: number): void {
    const isFull = this.memoryBytes > mostBytes;
    if (!isFull && this.memory.size < this.tidyAtSize) return;
    const pages = this.takePages(0, isFull ? undefined : isWaiting);
    this.tidyAtSize = Math.max(FEWEST_ENTRIES_TO_TIDY, 2 * this.memory.size);
    this.paged.shelve(pages);
  }

  /** What memory holds, as the pages that would come next. */
  peekPages(): Page[] {
    return paginate(this.memory.values(), this.paged.nextPage, 0);
  }

  /** Moves entries from memory into pages. Nothing else may be asked of the store until they are shelved. */
  takePages(logOffset: number, stays?: (entry: Entry) => boolean): Page[] {
    const staying = new Map<string, Entry>();
    const leaving: Entry[] = [];
    for (const entry of this.memory.values()) {
      if (stays?.(entry)) staying.set(entry.id, entry);
      else leaving.push(entry);
    }
    const pages = paginate(leaving, this.paged.nextPage, logOffset);
    for (const entry of leaving) this.forget(entry);
    this.memory = staying;
    for (const page of pages) this.paged.list(page);
    return pages;
  }

  private forget(entry: Entry): void {
    this.releaseAll(entry);
    this.memoryBytes -= ENTRY_HEAP_BYTES + entry.id.length;
  }

  private releaseAll(entry: Entry): void {
    if (entry.waitingLabel) this.release(entry, entry.waitingLabel);
    for (let slot = entry.slots; slot; slot = slot.next) if (slot.ticket) this.release(entry, slot.ticket);
  }
}
