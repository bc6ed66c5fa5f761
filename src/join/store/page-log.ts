import { Arena } from '../../codec/arena.js';
import { ByteReader, ByteWriter } from '../../codec/bytes.js';
import { ENVELOPE_BYTES, FORMAT_VERSION, seal } from '../../codec/envelope.js';
import { SHORTEST_SHARED_TEXT } from '../../codec/join-items.js';
import { StateError } from '../../errors.js';
import { allocateBytes, type Bytes, copyRange } from '../../platform.js';
import { ITEMS_START, Page, readStamp, STAMP_BYTES, type Stamp } from './page.js';
import type { PageStore } from './page-store.js';

export const PAGE_BYTES = 256 * 1024;

/**
 * The pages, in the order in which they were made. The last is open, and takes the join's own items. Those before it
 * wait in memory until their owner persists them, and then lie on the page store.
 */
export class PageLog {
  /** The number of the oldest page that is kept, and that of the open one. */
  firstPage = 0;
  openPage = 0;
  /** On Kafka: where the two topics stand, for the stamps. */
  readonly offsets = { logOffset: 0, joinOffset: 0 };
  unwritten: Page[] = [];
  private readonly open = new ByteWriter(SHORTEST_SHARED_TEXT);
  private readonly arena = new Arena();

  constructor(
    private readonly pageStore: PageStore,
    private readonly pageBytes = PAGE_BYTES,
  ) {}

  /** For one more item, which then lies in `openPage`. */
  writer(): ByteWriter {
    if (this.open.length >= this.pageBytes) this.close();
    return this.open;
  }

  /** Ends the open page, unless it is empty. */
  close(): void {
    if (this.open.length === 0) return;
    this.add(seal('join batch', this.open.written, this.arena.allocate), 0, false);
    this.open.reset();
  }

  /** Makes a batch from Kafka the next page, as it is, and returns its number. */
  adopt(batch: Bytes, floorMs: number): number {
    this.close();
    this.add(batch, floorMs, true);
    return this.openPage - 1;
  }

  /** Also takes the pages that are no longer kept off the page store. */
  persist(checkpoint?: Bytes): void {
    const { unwritten } = this;
    this.unwritten = [];
    this.pageStore.write(unwritten, this.firstPage, checkpoint);
    this.arena.release();
  }

  /** Any page but the open one. */
  page(number: number): Page {
    const unwritten = this.unwrittenPage(number);
    return unwritten ?? Page.from(this.pageStore.read(number) ?? missing(number));
  }

  *closedPages(): Generator<Page> {
    for (let number = this.firstPage; number < this.openPage; number++) yield this.page(number);
  }

  stamp(number: number): Stamp {
    if (number === this.openPage) return { number, floorMs: 0, ...this.offsets };
    const unwritten = this.unwrittenPage(number);
    if (unwritten) return unwritten.stamp;
    const sealed = allocateBytes(STAMP_BYTES);
    if (!this.pageStore.copy(number, 0, STAMP_BYTES, sealed, 0)) missing(number);
    return readStamp(sealed);
  }

  /** All the items of a page. Unless it has been persisted, they are valid only until something is added. */
  items(number: number): ByteReader {
    return number === this.openPage
      ? new ByteReader(this.open.written, FORMAT_VERSION)
      : this.page(number).items();
  }

  /** Copies part of a page's items. What lies past their end is arbitrary. */
  copy(number: number, start: number, length: number, target: Bytes, at: number): void {
    const unwritten = this.unwrittenPage(number);
    if (number === this.openPage) copyRange(this.open.buffer, start, length, target, at);
    else if (unwritten) copyRange(unwritten.batch, ENVELOPE_BYTES + start, length, target, at);
    else if (!this.pageStore.copy(number, ITEMS_START + start, length, target, at)) missing(number);
  }

  private unwrittenPage(number: number): Page | undefined {
    const at = number - this.openPage + this.unwritten.length;
    return at >= 0 && number < this.openPage ? this.unwritten[at] : undefined;
  }

  private add(batch: Bytes, floorMs: number, isFetched: boolean): void {
    this.unwritten.push(
      Page.stamped({ number: this.openPage++, floorMs, ...this.offsets }, batch, isFetched),
    );
  }
}

export function missing(pageNumber: number): never {
  throw new StateError(`page ${pageNumber} of the waiting predictions is missing`);
}
