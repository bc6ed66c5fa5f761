import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { ENVELOPE_BYTES, seal, unseal } from '../encoding/envelope.js';
import { readStoredLabel, readTicket, writeLabel, writeTicket } from '../encoding/events.js';
import { type Entry, newEntry, type Slot } from './entry.js';

const TARGET_BYTES = 16 * 1024;
/** Class names are written once a page, so long rows go several to a page, up to a point. */
const FEWEST_ENTRIES = 8;
const LARGE_BYTES = 256 * 1024;

/** The page's `number`, `latestMs`, `logOffset` and `count`. */
const HEAD_BYTES = 28;
/** An entry's hash, how many pages back its last version lies (0 for none), and where its bytes begin. */
const LISTING_BYTES = 12;

const WAITING_LABEL = 1;
const COUNTED_LABEL = 2;

/** An unchanging run of entries: the unit that goes to disk, to Kafka and to a state file, in the same bytes. */
export class Page {
  readonly number: number;
  /** The latest `sinceMs` of its entries. */
  readonly latestMs: number;
  /** On Kafka, nothing before this offset of the log is needed to recover this page or a later one. */
  readonly logOffset: number;
  readonly count: number;
  private readonly view: DataView;
  private readonly reader: ByteReader;

  /** For bytes that were verified when this process first saw them. */
  constructor(readonly sealed: Buffer) {
    this.view = new DataView(
      sealed.buffer,
      sealed.byteOffset + ENVELOPE_BYTES,
      sealed.length - ENVELOPE_BYTES,
    );
    this.number = this.view.getFloat64(0, true);
    this.latestMs = this.view.getFloat64(8, true);
    this.logOffset = this.view.getFloat64(16, true);
    this.count = this.view.getUint32(24, true);
    this.reader = new ByteReader(sealed.subarray(ENVELOPE_BYTES + HEAD_BYTES + this.count * LISTING_BYTES));
  }

  static verified(sealed: Buffer | null): Page {
    unseal('page', sealed);
    return new Page(sealed as Buffer);
  }

  hashAt(position: number): number {
    return this.listed(position, 0);
  }

  /** The page whose version of this entry is now out of date. */
  replacedPageAt(position: number): number | undefined {
    const pagesBack = this.listed(position, 1);
    return pagesBack === 0 ? undefined : this.number - pagesBack;
  }

  entryAt(position: number): Entry {
    this.reader.position = this.listed(position, 2);
    const entry = readEntry(this.reader, this.hashAt(position));
    entry.page = this.number;
    return entry;
  }

  find(id: string, hash: number): Entry | undefined {
    for (let position = 0; position < this.count; position++) {
      if (this.hashAt(position) !== hash) continue;
      const entry = this.entryAt(position);
      if (entry.id === id) return entry;
    }
    return undefined;
  }

  private listed(position: number, field: number): number {
    return this.view.getInt32(HEAD_BYTES + position * LISTING_BYTES + field * 4, true);
  }
}

const body = new ByteWriter();

export function paginate(entries: Iterable<Entry>, firstNumber: number, logOffset: number): Page[] {
  const pages: Page[] = [];
  const listing: number[] = [];
  let latestMs = -Infinity;
  const finishPage = (): void => {
    const head = Buffer.allocUnsafe(HEAD_BYTES + listing.length * 4);
    head.writeDoubleLE(firstNumber + pages.length, 0);
    head.writeDoubleLE(latestMs, 8);
    head.writeDoubleLE(logOffset, 16);
    head.writeUInt32LE(listing.length / 3, 24);
    const view = new DataView(head.buffer, head.byteOffset + HEAD_BYTES);
    for (let i = 0; i < listing.length; i++) view.setInt32(i * 4, listing[i], true);
    pages.push(new Page(seal('page', head, body.written)));
    body.reset();
    listing.length = 0;
    latestMs = -Infinity;
  };
  for (const entry of entries) {
    const pagesBack = entry.page === undefined ? 0 : firstNumber + pages.length - entry.page;
    listing.push(entry.hash, pagesBack, body.length);
    latestMs = Math.max(latestMs, entry.sinceMs);
    writeEntry(body, entry);
    if (body.length >= (listing.length / 3 >= FEWEST_ENTRIES ? TARGET_BYTES : LARGE_BYTES)) finishPage();
  }
  if (listing.length > 0) finishPage();
  return pages;
}

function writeEntry(writer: ByteWriter, entry: Entry): void {
  const { waitingLabel, labelName } = entry;
  writer.text(entry.id);
  writer.float(entry.sinceMs);
  writer.count(waitingLabel ? WAITING_LABEL : labelName === undefined ? 0 : COUNTED_LABEL);
  if (waitingLabel) {
    writeLabel(writer, waitingLabel);
  } else if (labelName !== undefined) {
    writer.sharedText(labelName);
    writer.float(entry.sampleRate ?? 0);
  }
  for (let slot = entry.slots; slot; slot = slot.next) {
    writer.sharedText(slot.model);
    writer.count(slot.ticket ? 1 : 0);
    if (slot.ticket) writeTicket(writer, slot.ticket);
    else writer.float(slot.fingerprint);
  }
  writer.sharedText(undefined);
}

function readEntry(reader: ByteReader, hash: number): Entry {
  const entry = newEntry(reader.text(), hash);
  entry.sinceMs = reader.float();
  const labelState = reader.count();
  if (labelState === WAITING_LABEL) {
    entry.waitingLabel = readStoredLabel(reader, entry.id);
  } else if (labelState === COUNTED_LABEL) {
    entry.labelName = reader.sharedText();
    entry.sampleRate = reader.float() || undefined;
  }
  let last: Slot | undefined;
  for (let model = reader.sharedText(); model !== undefined; model = reader.sharedText()) {
    const ticket = reader.count() === 1 ? readTicket(reader, entry.id) : undefined;
    const slot: Slot = { model, ticket, fingerprint: ticket ? 0 : reader.float(), next: undefined };
    if (last) last.next = slot;
    else entry.slots = slot;
    last = slot;
  }
  return entry;
}
