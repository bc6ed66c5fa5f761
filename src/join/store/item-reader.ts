import { ByteReader, viewOf } from '../../codec/bytes.js';
import { FORMAT_VERSION } from '../../codec/envelope.js';
import { ITEM_HEAD_BYTES, lengthAt } from '../../codec/join-items.js';
import { allocateBytes, decodeText } from '../../platform.js';
import { lengthOf, startOf } from './extent.js';
import type { PageLog } from './page-log.js';

const SCRATCH_BYTES = 16 * 1024;
/** The most that the length of a text takes. */
const COUNT_BYTES = 5;
/** What is remembered of the pages that were read lately is forgotten when it takes about this much heap. */
const MOST_REMEMBERED_BYTES = 4 * 1024 * 1024;
const PAGE_COST = 250;
const TEXT_COST = 40;

/** What a page's items share. */
interface Shared {
  floorMs: number;
  texts: Map<number, string>;
}

/** Reads single items. One costs only its own bytes, which is what makes scattered labels cheap. */
export class ItemReader extends ByteReader {
  private used = 0;
  private page = 0;
  private readonly pages = new Map<number, Shared>();
  /** Most pages have the same few texts, and a class list can be long. */
  private readonly distinctTexts = new Map<string, string>();
  private rememberedBytes = 0;

  constructor(private readonly log: PageLog) {
    super(allocateBytes(SCRATCH_BYTES), FORMAT_VERSION);
  }

  /** Lets the next items overwrite those that it has read, and so the bodies of their tickets. */
  restart(): void {
    this.used = 0;
  }

  /** Stands behind the item's head, and returns its kind. */
  open(page: number, extent: number): number {
    const start = startOf(extent);
    const length = lengthOf(extent) || lengthAt(this.copyOf(page, start, ITEM_HEAD_BYTES), 0);
    if (this.used + length > this.buffer.length) {
      const buffer = allocateBytes(Math.max(SCRATCH_BYTES, 2 * length));
      this.moveTo(buffer, viewOf(buffer), 0);
      this.used = 0;
    }
    const at = this.used;
    this.log.copy(page, start, length, this.buffer, at);
    this.used += length;
    this.page = page;
    this.position = at + ITEM_HEAD_BYTES;
    return this.buffer[at];
  }

  floorMsOf(page: number): number {
    return this.sharedBy(page).floorMs;
  }

  /** An earlier item of the page spelt the text out, so it takes a read of its own. */
  protected override sharedTextAt(position: number): string {
    const { texts } = this.sharedBy(this.page);
    let text = texts.get(position);
    if (text === undefined) {
      const head = this.copyOf(this.page, position, COUNT_BYTES);
      const length = head.count();
      text = this.distinct(
        decodeText(this.copyOf(this.page, position + head.position, length).buffer, 0, length),
      );
      texts.set(position, text);
    }
    return text;
  }

  private distinct(text: string): string {
    const known = this.distinctTexts.get(text);
    this.rememberedBytes += TEXT_COST + (known === undefined ? text.length : 0);
    if (known === undefined) this.distinctTexts.set(text, text);
    return known ?? text;
  }

  private sharedBy(page: number): Shared {
    if (this.rememberedBytes > MOST_REMEMBERED_BYTES) {
      this.pages.clear();
      this.distinctTexts.clear();
      this.rememberedBytes = 0;
    }
    let shared = this.pages.get(page);
    if (!shared) {
      shared = { floorMs: this.log.stamp(page).floorMs, texts: new Map() };
      this.pages.set(page, shared);
      this.rememberedBytes += PAGE_COST;
    }
    return shared;
  }

  private copyOf(page: number, start: number, length: number): ByteReader {
    const bytes = allocateBytes(length);
    this.log.copy(page, start, length, bytes, 0);
    return new ByteReader(bytes, FORMAT_VERSION);
  }
}
