import { ByteReader } from '../../codec/bytes.js';
import { FORMAT_VERSION } from '../../codec/envelope.js';
import { StateError } from '../../errors.js';
import { allocateBytes, areEqualBytes, type Bytes, decodeText } from '../../platform.js';
import type { Entry } from './entry.js';
import { readEntry } from './entry-bytes.js';
import { LONGEST_EXTENT_BYTES, lengthOf, startOf } from './extent.js';
import { BODY_START, Page } from './page.js';
import type { PageStore } from './paged-entries.js';

/** The most that the length of a text takes. */
const COUNT_BYTES = 5;

/** Reads pages, and single entries. An entry costs only its own bytes, which is what makes scattered labels cheap. */
export class EntryReader extends ByteReader {
  private pageNumber = 0;
  /** The shared text that was read last. It is nearly always the same class list, in whichever page. */
  private lastShared = { text: '', stored: allocateBytes(0), scratch: allocateBytes(COUNT_BYTES) };

  constructor(private readonly pageStore: PageStore) {
    super(allocateBytes(0), FORMAT_VERSION);
  }

  page(number: number): Page {
    const sealed = this.pageStore.read(number);
    if (!sealed) throw missing(number);
    return new Page(sealed);
  }

  entry(pageNumber: number, extent: number, hash: number): Entry {
    const length = lengthOf(extent);
    if (length === undefined) return this.page(pageNumber).entryIn(extent, hash);
    this.pageNumber = pageNumber;
    // Its rows stay where they are read to, so each entry goes behind the last.
    if (this.position + length > this.buffer.length) this.moveTo(allocateBytes(LONGEST_EXTENT_BYTES));
    this.copy(startOf(extent), length, this.buffer, this.position);
    return readEntry(this, hash, pageNumber, extent);
  }

  /** An earlier entry of the page spelt the text out, so it takes a read of its own. */
  protected override sharedTextAt(position: number): string {
    const { text, stored, scratch } = this.lastShared;
    this.copy(position, scratch.length, scratch);
    if (areEqualBytes(scratch, stored)) return text;
    const head = new ByteReader(scratch, FORMAT_VERSION);
    const length = head.count() + head.position;
    const bytes = allocateBytes(length);
    this.copy(position, length, bytes);
    this.lastShared = {
      text: decodeText(bytes, head.position, length),
      stored: bytes,
      scratch: allocateBytes(length),
    };
    return this.lastShared.text;
  }

  private copy(start: number, length: number, target: Bytes, at = 0): void {
    if (!this.pageStore.copy(this.pageNumber, BODY_START + start, length, target, at))
      throw missing(this.pageNumber);
  }
}

function missing(pageNumber: number): StateError {
  return new StateError(`page ${pageNumber} of the waiting predictions is missing from the disk`);
}
