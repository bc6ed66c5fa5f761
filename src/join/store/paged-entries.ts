import { StateError } from '../../errors.js';
import type { Bytes } from '../../platform.js';
import type { Entry } from './entry.js';
import { EntryReader } from './entry-reader.js';
import { HashIndex } from './hash-index.js';
import type { Page } from './page.js';

/** This keeps one sweep short. The next one carries on. */
const MOST_PAGES_PER_SWEEP = 500;

export type SealedPage = Pick<Page, 'number' | 'sealed'>;

/** Keeps sealed pages by number. */
export interface PageStore {
  read(pageNumber: number): Bytes | undefined;
  /** Copies part of a page into `target`, stopping at the page's end. False if there is no such page. */
  copy(pageNumber: number, start: number, length: number, target: Bytes, at: number): boolean;
  /** Copies in the next pages, and stores the checkpoint. Pages numbered below `keepFrom` are no longer needed. */
  write(pages: readonly SealedPage[], keepFrom: number, checkpoint?: Bytes): void;
}

/** The entries that lie in pages on a page store, and the index that finds them. */
export class PagedEntries {
  /** The live pages are numbered from `firstPage` up to, but not including, `nextPage`. */
  nextPage: number;
  /** For the hash of each id, the page and the extent of its latest version. */
  private readonly index = new HashIndex();
  private readonly reader: EntryReader;
  /** Nothing on the first page can expire before this. */
  private dueMs = -Infinity;

  constructor(
    private readonly pageStore: PageStore,
    public firstPage = 0,
  ) {
    this.nextPage = firstPage;
    this.reader = new EntryReader(pageStore);
  }

  get oldest(): Page | undefined {
    return this.firstPage < this.nextPage ? this.reader.page(this.firstPage) : undefined;
  }

  find(id: string, hash: number): Entry | undefined {
    const { index, firstPage } = this;
    for (let slot = index.find(hash); slot >= 0; slot = index.find(hash, slot)) {
      // The index holds page numbers modulo 2^32.
      const number = firstPage + ((index.valueAt(slot) - firstPage) >>> 0);
      const entry = this.reader.entry(number, index.detailAt(slot), hash);
      if (entry.id === id) return entry;
    }
    return undefined;
  }

  /** The entry has changed, so the version on its page is out of date. */
  unlist({ hash, page, extent }: Entry): void {
    if (page !== undefined) this.index.remove(hash, page, extent);
  }

  /** Takes in the next page, whose entries have been unlisted from any earlier one. It must then be persisted. */
  list(page: Page): void {
    for (let position = 0; position < page.count; position++)
      this.index.add(page.hashAt(position), page.number, page.extentAt(position));
    this.nextPage = page.number + 1;
  }

  /** Takes in the next page of an earlier run. The pages before it must be on the page store. */
  recover(page: Page): void {
    if (page.number !== this.nextPage) {
      throw new StateError(
        `page ${this.nextPage} of the waiting predictions is missing: found ${page.number}`,
      );
    }
    for (let position = 0; position < page.count; position++) {
      const replaced = page.replacedPageAt(position);
      if (replaced === undefined) continue;
      const hash = page.hashAt(position);
      const extents = this.index.detailsOf(hash, replaced);
      // If two ids on the old page share the hash, only reading them tells which one was replaced.
      const extent = extents.length > 1 ? this.find(page.entryAt(position).id, hash)?.extent : extents[0];
      if (extent !== undefined) this.index.remove(hash, replaced, extent);
    }
    this.list(page);
  }

  /** Also takes the expired pages off the page store. */
  persist(pages: readonly Page[], checkpoint?: Bytes): void {
    this.pageStore.write(pages, this.firstPage, checkpoint);
  }

  /**
   * Drops pages, oldest first, once all of their entries are older than the cutoff. One entry with a timestamp far in
   * the future would keep its page, and so every later page, for ever. A page is therefore also dropped once its oldest
   * entry is `graceMs` past the cutoff. `onDropped` gets each dropped entry that was still waiting or may not have
   * expired, and must store the unexpired ones again.
   */
  expire(cutoffMs: number, graceMs: number, onDropped: (entry: Entry) => void): void {
    for (let swept = 0; swept < MOST_PAGES_PER_SWEEP && this.firstPage < this.nextPage; swept++) {
      if (this.dueMs >= cutoffMs) return;
      const page = this.reader.page(this.firstPage);
      this.dueMs = Math.min(page.latestMs, page.earliestMs + graceMs);
      if (this.dueMs < cutoffMs) this.dropFirstPage(page, page.latestMs < cutoffMs, onDropped);
    }
  }

  *[Symbol.iterator](): Generator<Page> {
    for (let number = this.firstPage; number < this.nextPage; number++) yield this.reader.page(number);
  }

  *newestFirst(): Generator<Entry> {
    for (let number = this.nextPage - 1; number >= this.firstPage; number--) {
      const page = this.reader.page(number);
      for (let position = page.count - 1; position >= 0; position--) {
        const isLatest = this.index
          .detailsOf(page.hashAt(position), number)
          .includes(page.extentAt(position));
        if (isLatest) yield page.entryAt(position);
      }
    }
  }

  private dropFirstPage(page: Page, hasAllExpired: boolean, onDropped: (entry: Entry) => void): void {
    for (let position = 0; position < page.count; position++) {
      const wasLatest = this.index.remove(page.hashAt(position), page.number, page.extentAt(position));
      if (wasLatest && !(hasAllExpired && page.isSettledAt(position))) onDropped(page.entryAt(position));
    }
    this.firstPage++;
    this.dueMs = -Infinity;
  }
}
