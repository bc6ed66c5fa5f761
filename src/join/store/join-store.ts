import type { ByteWriter } from '../../codec/bytes.js';
import { AFTER_TIME, hashAt, ITEM, ITEM_HEAD_BYTES, lengthAt, timeAt } from '../../codec/join-items.js';
import { type KeptTicket, readStoredTicket, type TicketBody, withStoredBody } from '../../codec/tickets.js';
import { type Ticket, withHandling } from '../../records/events.js';
import { type Address, type Entry, newEntry, newSlot, type Slot } from './entry.js';
import { extentOf, UNKNOWN_EXTENT } from './extent.js';
import { HashIndex } from './hash-index.js';
import { ItemReader } from './item-reader.js';
import { readNote, readReplaced, readWaiting, writeNote, writeTicketItem } from './notes.js';
import type { Page } from './page.js';
import { missing, PageLog } from './page-log.js';
import type { PageStore } from './page-store.js';

/** Where a store stands in its pages. It is saved with them. */
export interface StorePosition {
  firstPage: number;
  /** Every item before this place has expired or been replaced, though a later note may point to its ticket. */
  sweptPage: number;
  sweptBytes: number;
  nextPage: number;
}

/**
 * Finds each id's entry in the pages. The index lists one item for each id: its ticket, while that is all there is to
 * know, and else its latest note. Only the entry in hand is an object, and it lasts until another is asked for.
 */
export class JoinStore {
  readonly log: PageLog;
  /** For the hash of each id, a page and an extent. */
  readonly index = new HashIndex();
  sweptPage = 0;
  sweptBytes = 0;
  private readonly reader: ItemReader;
  private inHand: Entry | undefined;
  private isChanged = false;
  /** The last to be appended. Its label often comes next, and then it need not be decoded. */
  private newest: (Address & { ticket: Ticket<TicketBody> }) | undefined;

  constructor(pageStore: PageStore, pageBytes?: number) {
    this.log = new PageLog(pageStore, pageBytes);
    this.reader = new ItemReader(this.log);
  }

  /** Writes a ticket that is in no page yet, and takes it over. */
  append(ticket: Ticket<TicketBody>): Address {
    const extent = writeTicketItem(this.log.writer(), ITEM.ticket, ticket);
    this.newest = { page: this.log.openPage, extent, ticket };
    return this.newest;
  }

  /** Lets a ticket stand for its id. False if the id may be known already. */
  listIfNew(hash: number, page: number, extent: number): boolean {
    if (this.inHand?.hash === hash || this.index.find(hash) >= 0) return false;
    this.index.add(hash, page, extent);
    return true;
  }

  /** An id that is not known gets an empty entry, which is stored only once it changes. */
  get(id: string, hash: number): Entry {
    if (this.inHand?.hash === hash && this.inHand.id === id) return this.inHand;
    this.putDown();
    const { index } = this;
    const { firstPage } = this.log;
    let entry: Entry | undefined;
    for (let slot = index.find(hash); slot >= 0 && entry?.id !== id; slot = index.find(hash, slot)) {
      // The index holds page numbers modulo 2^32.
      entry = this.read(firstPage + ((index.valueAt(slot) - firstPage) >>> 0), index.detailAt(slot), id);
    }
    this.inHand = entry?.id === id ? entry : newEntry(id, hash);
    return this.inHand;
  }

  /** The entry that a listed item stands for. */
  getAt(page: number, extent: number): Entry {
    this.putDown();
    this.inHand = this.read(page, extent);
    return this.inHand;
  }

  /** The entry in hand needs a new note. */
  changed(): void {
    this.isChanged = true;
  }

  /** Its body lasts as long as the entry in hand. */
  ticketAt({ page, extent }: Address): KeptTicket {
    this.reader.open(page, extent);
    return readStoredTicket(this.reader);
  }

  ticketOf(slot: Slot): KeptTicket | undefined {
    slot.ticket ??= slot.address && this.ticketAt(slot.address);
    return slot.ticket;
  }

  /** Is done with the entry in hand, and writes its note if it has changed. */
  putDown(): void {
    if (this.inHand && this.isChanged) this.note(this.inHand, this.log.writer());
    this.inHand = undefined;
    this.isChanged = false;
    this.reader.restart();
  }

  /** Puts down the entry in hand. If it needs this page, all of its tickets first move to the page of its new note. */
  copyOutOf(page: number): void {
    const entry = this.inHand as Entry;
    const slots: Slot[] = [];
    for (let slot = entry.slots; slot; slot = slot.next) if (slot.address) slots.push(slot);
    if (slots.some(({ address }) => address?.page === page)) {
      const writer = this.log.writer();
      for (const slot of slots) {
        const extent = writeTicketItem(writer, ITEM.copy, this.ticketOf(slot) as KeptTicket);
        slot.address = { page: this.log.openPage, extent };
      }
      this.note(entry, writer);
    }
    this.putDown();
  }

  /** Puts all that has changed into closed pages. */
  close(): StorePosition {
    const { log, sweptPage, sweptBytes } = this;
    this.putDown();
    log.close();
    return { firstPage: log.firstPage, sweptPage, sweptBytes, nextPage: log.openPage };
  }

  /** On a new store, which must then `recover` each page from the first on. */
  restore({ firstPage, sweptPage, sweptBytes }: StorePosition): void {
    this.log.firstPage = this.log.openPage = firstPage;
    this.sweptPage = sweptPage;
    this.sweptBytes = sweptBytes;
  }

  /** Indexes the next page of an earlier run. It must be on the page store already. */
  recover(page: Page): void {
    const { number } = page;
    if (number !== this.log.openPage) missing(this.log.openPage);
    this.log.openPage++;
    if (number < this.sweptPage) return;
    const items = page.items();
    const { buffer } = items;
    for (
      let at = number === this.sweptPage ? this.sweptBytes : 0;
      at < buffer.length;
      at += lengthAt(items, at)
    ) {
      if (buffer[at] !== ITEM.ticket && buffer[at] !== ITEM.note) continue;
      const hash = hashAt(items, at);
      const extent = extentOf(at, lengthAt(items, at));
      if (buffer[at] === ITEM.note) {
        items.position = at + AFTER_TIME;
        readWaiting(items);
        for (const replaced of readReplaced(items, number)) {
          if (replaced.extent === UNKNOWN_EXTENT) this.unlistId(items.text(), hash);
          else this.index.remove(hash, replaced.page, replaced.extent);
        }
      }
      this.index.add(hash, number, extent);
    }
  }

  /** Every entry that has a note, the last to change first. Some may have expired. */
  *newestFirst(): Generator<Entry> {
    this.putDown();
    for (let page = this.log.openPage; page >= this.sweptPage; page--) {
      const items = this.log.items(page);
      const extents: number[] = [];
      for (let at = 0; at < items.buffer.length; at += lengthAt(items, at)) {
        const extent = extentOf(at, lengthAt(items, at));
        if (items.buffer[at] === ITEM.note && this.index.has(hashAt(items, at), page, extent))
          extents.push(extent);
      }
      for (const extent of extents.reverse()) yield this.getAt(page, extent);
    }
  }

  private note(entry: Entry, writer: ByteWriter): void {
    const { index, log } = this;
    for (const { page, extent } of entry.replaces) index.remove(entry.hash, page, extent);
    index.add(entry.hash, log.openPage, writeNote(writer, log.openPage, entry));
  }

  private unlistId(id: string, hash: number): void {
    for (const { page, extent } of this.get(id, hash).replaces) this.index.remove(hash, page, extent);
    this.putDown();
  }

  private read(page: number, extent: number, likelyId?: string): Entry {
    const { reader, newest } = this;
    const address = { page, extent };
    let entry: Entry;
    const kind = reader.open(page, extent);
    const at = reader.position - ITEM_HEAD_BYTES;
    if (kind === ITEM.ticket) {
      const ticket =
        newest?.extent === extent && newest.page === page
          ? withStoredBody(newest.ticket, reader, at + lengthAt(reader, at))
          : readStoredTicket(reader, likelyId);
      entry = newEntry(ticket.id, ticket.idHash, [address]);
      entry.sinceMs = Math.max(ticket.timeMs, reader.floorMsOf(page));
      entry.handling = withHandling(entry.handling, ticket);
      entry.slots = newSlot(ticket, address);
      entry.slots.ticket = ticket;
    } else {
      reader.position = at + AFTER_TIME;
      readWaiting(reader);
      readReplaced(reader, page);
      entry = readNote(reader, page, hashAt(reader, at));
      entry.sinceMs = timeAt(reader, at);
      entry.replaces.push(address);
    }
    return entry;
  }
}
