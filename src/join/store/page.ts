import { ByteReader, ByteWriter, copyBytes, viewOf } from '../../codec/bytes.js';
import {
  ENVELOPE_BYTES,
  FORMAT_VERSION,
  markKind,
  unseal,
  versionOf,
  withChecksum,
} from '../../codec/envelope.js';
import { allocateBytes, type Bytes } from '../../platform.js';
import { type Entry, isWaiting } from './entry.js';
import { readEntry, writeEntry } from './entry-bytes.js';
import { extentOf, startOf } from './extent.js';

const TARGET_BYTES = 16 * 1024;
/**
 * A page stores a long class list only once. To share that cost, it takes at least this many entries even if their rows
 * are wide, up to this many bytes.
 */
const FEWEST_ENTRIES = 8;
const LARGE_BYTES = 256 * 1024;
/** Each entry spells out any shorter text for itself, so that reading it seldom needs another part of the page. */
const SHORTEST_SHARED_TEXT = 48;

/** The head holds the page's `number`, `earliestMs`, `latestMs`, `logOffset` and `count`. */
const HEAD_BYTES = 40;
export const BODY_START = ENVELOPE_BYTES + HEAD_BYTES;
/** The listing has three words for each entry: its hash, how many pages back its last version lies, and its start. */
const LISTING_BYTES = 12;
/** This bit of the start is set if nothing in the entry is waiting. */
const SETTLED = 1 << 30;

/**
 * A run of entries that never changes. It goes to disk, to Kafka and to a state file in the same bytes: a head, the
 * entries, and a listing of them. In format 2 the listing comes before the entries.
 */
export class Page {
  readonly number: number;
  /** The range of its entries' `sinceMs`. */
  readonly earliestMs: number;
  readonly latestMs: number;
  /** On Kafka, nothing before this offset of the log is needed to recover this page or a later one. */
  readonly logOffset: number;
  readonly count: number;
  private readonly view: DataView;
  private readonly listingStart: number;
  private readonly bodyStart: number;
  private reader: ByteReader | undefined;

  /** For bytes that were verified when this process first saw them. */
  constructor(readonly sealed: Bytes) {
    this.view = viewOf(sealed);
    this.number = this.view.getFloat64(ENVELOPE_BYTES, true);
    this.earliestMs = this.view.getFloat64(ENVELOPE_BYTES + 8, true);
    this.latestMs = this.view.getFloat64(ENVELOPE_BYTES + 16, true);
    this.logOffset = this.view.getFloat64(ENVELOPE_BYTES + 24, true);
    this.count = this.view.getFloat64(ENVELOPE_BYTES + 32, true);
    const listingBytes = this.count * LISTING_BYTES;
    const isFormat2 = versionOf(sealed) === 2;
    this.listingStart = isFormat2 ? BODY_START : sealed.length - listingBytes;
    this.bodyStart = isFormat2 ? BODY_START + listingBytes : BODY_START;
  }

  static verified(sealed: Bytes | null): Page {
    unseal('page', sealed);
    return new Page(sealed as Bytes);
  }

  /** A copy that has its checksum, and so can leave the process. */
  finished(allocate = allocateBytes): Page {
    return new Page(withChecksum(copyBytes(this.sealed, allocate)));
  }

  hashAt(position: number): number {
    return this.listed(position, 0);
  }

  /** The page whose version of this entry is now out of date. */
  replacedPageAt(position: number): number | undefined {
    const pagesBack = this.listed(position, 1);
    return pagesBack === 0 ? undefined : this.number - pagesBack;
  }

  /** An entry of an older format is given no length, so it is read with its page, which says what format that is. */
  extentAt(position: number): number {
    const start = this.startAt(position);
    if (versionOf(this.sealed) !== FORMAT_VERSION) return extentOf(start, undefined);
    const end = position + 1 < this.count ? this.startAt(position + 1) : this.listingStart - BODY_START;
    return extentOf(start, end - start);
  }

  isSettledAt(position: number): boolean {
    return (this.listed(position, 2) & SETTLED) !== 0;
  }

  entryAt(position: number): Entry {
    return this.entryIn(this.extentAt(position), this.hashAt(position));
  }

  entryIn(extent: number, hash: number): Entry {
    this.reader ??= new ByteReader(this.sealed.subarray(this.bodyStart), versionOf(this.sealed));
    this.reader.position = startOf(extent);
    return readEntry(this.reader, hash, this.number, extent);
  }

  private startAt(position: number): number {
    return this.listed(position, 2) & ~SETTLED;
  }

  private listed(position: number, field: number): number {
    return this.view.getInt32(this.listingStart + position * LISTING_BYTES + field * 4, true);
  }
}

const listing = new ByteWriter();
/** A fresh buffer for each page would set off a full garbage collection for every few thousand wide rows. */
const drafts = new ByteWriter(SHORTEST_SHARED_TEXT);

/** The pages are drafts: they have no checksums, and their bytes are valid only until the next call. */
export function draftPages(entries: readonly Entry[], firstNumber: number, logOffset: number): Page[] {
  drafts.reset();
  const pages: Page[] = [];
  for (let start = 0; start < entries.length; start += pages[pages.length - 1].count)
    pages.push(writePage(entries, start, firstNumber + pages.length, logOffset));
  return pages;
}

/** Takes as many entries from `start` on as fill it. */
function writePage(entries: readonly Entry[], start: number, number: number, logOffset: number): Page {
  listing.reset();
  drafts.beginSection(BODY_START);
  const bodyStart = drafts.length;
  let earliestMs = Infinity;
  let latestMs = -Infinity;
  let count = 0;
  while (
    start + count < entries.length &&
    drafts.length - bodyStart < (count < FEWEST_ENTRIES ? LARGE_BYTES : TARGET_BYTES)
  ) {
    const entry = entries[start + count++];
    const pagesBack = entry.page === undefined ? 0 : number - entry.page;
    listing.words(entry.hash, pagesBack, (drafts.length - bodyStart) | (isWaiting(entry) ? 0 : SETTLED));
    earliestMs = Math.min(earliestMs, entry.sinceMs);
    latestMs = Math.max(latestMs, entry.sinceMs);
    writeEntry(drafts, entry);
  }
  drafts.bytes(listing.written);
  const bytes = drafts.written.subarray(bodyStart - BODY_START);
  markKind('page', bytes);
  const view = viewOf(bytes);
  for (const [at, value] of [number, earliestMs, latestMs, logOffset, count].entries())
    view.setFloat64(ENVELOPE_BYTES + 8 * at, value, true);
  return new Page(bytes);
}
