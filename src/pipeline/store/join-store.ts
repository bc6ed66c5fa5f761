import { StateError } from '../../errors.js';
import type { Label, Ticket } from '../events.js';
import { heapBytesOfRow, releaseRow } from '../row-pool.js';
import type { Entry } from './entry.js';
import { hashId, Page, paginate } from './page.js';
import { PageIndex } from './page-index.js';
import type { Shelf } from './shelf.js';

const ENTRY_HEAP_BYTES = 240;
const CACHED_PAGE_BYTES = 4 * 1024 * 1024;
/** Keeps one sweep short. The next one carries on. */
const MOST_PAGES_PER_SWEEP = 500;

function heapBytesOf(waiting: Ticket | Label): number {
  if ('row' in waiting)
    return 400 + heapBytesOfRow(waiting.row) + (waiting.sets[0].length + waiting.levels.length) * 8;
  return 160 + waiting.name.length;
}

/**
 * Entries by id. Those changed lately are objects in memory. The owner decides when they become pages
 * (`takePages`), and puts those on the shelf (`shelve`) once they are safe.
 */
export class JoinStore {
  /** About how much heap the entries in memory take. */
  memoryBytes = 0;
  /** The live pages are numbered from `firstPage` up to, but not including, `nextPage`. */
  nextPage: number;
  private memory = new Map<string, Entry>();
  private readonly index = new PageIndex();
  private readonly cache = new Map<number, Page>();
  private cachedBytes = 0;
  /** Nothing in memory, or on the first page, can expire before these. */
  private memoryDueMs = Infinity;
  private firstPageDueMs = -Infinity;
  private shelf: Shelf | undefined;

  constructor(
    private readonly openShelf: () => Shelf,
    public firstPage = 0,
  ) {
    this.nextPage = firstPage;
  }

  get(id: string): Entry | undefined {
    return this.memory.get(id) ?? (this.index.size > 0 ? this.findOnShelf(id) : undefined);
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
    this.memoryDueMs = Math.min(this.memoryDueMs, entry.sinceMs);
    this.memoryBytes += ENTRY_HEAP_BYTES + entry.id.length;
    if (entry.waitingLabel) this.memoryBytes += heapBytesOf(entry.waitingLabel);
    for (let slot = entry.slots; slot; slot = slot.next)
      if (slot.ticket) this.memoryBytes += heapBytesOf(slot.ticket);
    if (entry.page !== undefined) this.index.remove(hashId(entry.id), entry.page);
  }

  /** Hands over each entry whose wait began before the cutoff, once. One on a page waits for all of that page. */
  expire(cutoffMs: number, onExpired: (entry: Entry) => void): void {
    for (let swept = 0; swept < MOST_PAGES_PER_SWEEP && this.firstPage < this.nextPage; swept++) {
      if (this.firstPageDueMs >= cutoffMs) break;
      const page = this.page(this.firstPage);
      this.firstPageDueMs = page.latestMs;
      if (page.latestMs < cutoffMs) this.dropFirstPage(page, onExpired);
    }
    if (this.memoryDueMs >= cutoffMs) return;
    this.memoryDueMs = Infinity;
    for (const entry of this.memory.values()) {
      // An entry must outlast its older version on a page, which would otherwise come back to life.
      if (entry.sinceMs >= cutoffMs || (entry.page ?? -1) >= this.firstPage) {
        this.memoryDueMs = entry.sinceMs;
        return;
      }
      onExpired(entry);
      this.releaseAll(entry);
      this.memoryBytes -= ENTRY_HEAP_BYTES + entry.id.length;
      this.memory.delete(entry.id);
    }
  }

  /** What memory holds, as the pages that would come next. */
  peekPages(logOffset = 0): Page[] {
    return paginate(this.memory.values(), this.nextPage, logOffset);
  }

  /** Empties memory into pages. Nothing else may be asked of the store until they are shelved. */
  takePages(logOffset = 0): Page[] {
    const pages = this.peekPages(logOffset);
    for (const entry of this.memory.values()) this.releaseAll(entry);
    this.memory = new Map();
    this.memoryBytes = 0;
    this.memoryDueMs = Infinity;
    for (const page of pages) this.list(page, false);
    return pages;
  }

  shelve(pages: readonly Page[], checkpoint?: Buffer): void {
    this.shelf ??= this.openShelf();
    this.shelf.write(pages, this.firstPage, checkpoint);
  }

  /** Takes in the next page of an earlier run. It must be on the shelf before the store is used. */
  recover(page: Page): void {
    if (page.number !== this.nextPage) {
      throw new StateError(
        `page ${this.nextPage} of the waiting predictions is missing: found ${page.number}`,
      );
    }
    this.list(page, true);
  }

  *shelvedPages(): Generator<Page> {
    for (let number = this.firstPage; number < this.nextPage; number++) yield this.page(number);
  }

  async close(): Promise<void> {
    const { shelf } = this;
    this.shelf = undefined;
    await shelf?.close();
  }

  private list(page: Page, unlistReplaced: boolean): void {
    for (let position = 0; position < page.count; position++) {
      const hash = page.hashAt(position);
      const replaced = unlistReplaced ? page.replacedPageAt(position) : undefined;
      if (replaced !== undefined) this.index.remove(hash, replaced);
      this.index.add(hash, page.number);
    }
    this.nextPage = page.number + 1;
  }

  /** Two ids may share a hash, so a listed page may hold an old version of this one: the latest page wins. */
  private findOnShelf(id: string): Entry | undefined {
    const hash = hashId(id);
    let latest: Entry | undefined;
    for (const listed of this.index.pagesOf(hash)) {
      const number = this.firstPage + ((listed - this.firstPage) >>> 0);
      if (number > (latest?.page ?? -1)) latest = this.page(number).find(id, hash) ?? latest;
    }
    return latest;
  }

  private dropFirstPage(page: Page, onExpired: (entry: Entry) => void): void {
    for (let position = 0; position < page.count; position++) {
      const hash = page.hashAt(position);
      if (!this.index.pagesOf(hash).includes(page.number >>> 0)) continue;
      const current = this.get(page.entryAt(position).id);
      if (current?.page !== page.number || current.inMemory) continue;
      onExpired(current);
      this.index.remove(hash, page.number);
    }
    this.firstPage++;
    this.firstPageDueMs = -Infinity;
  }

  private page(number: number): Page {
    let page = this.cache.get(number);
    if (page) return page;
    this.shelf ??= this.openShelf();
    const sealed = this.shelf.read(number);
    if (!sealed) throw new StateError(`page ${number} of the waiting predictions is missing from the disk`);
    if (this.cachedBytes > CACHED_PAGE_BYTES) {
      this.cache.clear();
      this.cachedBytes = 0;
    }
    page = new Page(sealed);
    this.cache.set(number, page);
    this.cachedBytes += sealed.length + 500;
    return page;
  }

  private releaseAll(entry: Entry): void {
    if (entry.waitingLabel) this.release(entry, entry.waitingLabel);
    for (let slot = entry.slots; slot; slot = slot.next) if (slot.ticket) this.release(entry, slot.ticket);
  }
}
