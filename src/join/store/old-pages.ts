import { ByteReader, ByteWriter, viewOf } from '../../codec/bytes.js';
import { FORMAT_VERSION, seal, unseal, versionOf } from '../../codec/envelope.js';
import { readStoredLabel } from '../../codec/events.js';
import { ITEM, SHORTEST_SHARED_TEXT } from '../../codec/join-items.js';
import type { Bytes } from '../../platform.js';
import { type Label, withHandling } from '../../records/events.js';
import { readOldTicket } from '../../tasks/index.js';
import { type Entry, newEntry, newSlot, type Slot } from './entry.js';
import { UNKNOWN_EXTENT } from './extent.js';
import { writeNote, writeTicketItem } from './notes.js';
import { Page } from './page.js';

// A page of format 2 or 3 holds whole entries. Its head is five numbers. Its listing has three words for each entry: its
// hash, how many pages back its last version lies, and its start. In format 2 the listing comes before the entries.
const HEAD_BYTES = 40;
const LISTING_BYTES = 12;

/** What an entry holds of its label. Format 2 kept only the name of one that had counted, and its sample rate. */
const NO_LABEL = 0;
const WHOLE_LABEL = 1;
const NAME_AND_RATE = 3;

/** What a slot holds. */
const NO_TICKET = 0;
const TICKET_AND_ENTRY_LABEL = 2;
const TICKET_AND_OWN_LABEL = 3;

const writer = new ByteWriter(SHORTEST_SHARED_TEXT);

/** Reads a page of any format. Each entry of an earlier one becomes copies of its tickets, and a note. */
export function readAnyPage(sealed: Bytes): Page {
  const version = versionOf(sealed);
  if (!(version < FORMAT_VERSION)) return Page.from(sealed);
  const body = unseal('page', sealed);
  const view = viewOf(body);
  const [number, , , logOffset, count] = [0, 1, 2, 3, 4].map((at) => view.getFloat64(8 * at, true));
  const listingBytes = count * LISTING_BYTES;
  const listingStart = version === 2 ? HEAD_BYTES : body.length - listingBytes;
  const reader = new ByteReader(body.subarray(HEAD_BYTES + (version === 2 ? listingBytes : 0)), version);
  writer.reset();
  for (let at = listingStart; at < listingStart + listingBytes; at += LISTING_BYTES) {
    const entry = convertEntry(reader, number, view.getInt32(at, true));
    const pagesBack = view.getInt32(at + 4, true);
    if (pagesBack > 0) entry.replaces.push({ page: number - pagesBack, extent: UNKNOWN_EXTENT });
    writeNote(writer, number, entry);
  }
  return Page.stamped({ number, floorMs: 0, logOffset, joinOffset: 0 }, seal('join batch', writer.written));
}

/** Writes the copies of its tickets. */
function convertEntry(reader: ByteReader, page: number, hash: number): Entry {
  const entry = newEntry(reader.text(), hash);
  entry.sinceMs = reader.float();
  entry.label = readEntryLabel(reader, entry);
  let last: Slot | undefined;
  for (let model = reader.sharedText(); model !== undefined; model = reader.sharedText()) {
    const kind = reader.count();
    const ticket = kind === NO_TICKET ? undefined : readOldTicket(reader, entry.id);
    const slot = ticket
      ? newSlot(ticket, { page, extent: writeTicketItem(writer, ITEM.copy, ticket) })
      : newSlot({ model, fingerprint: reader.float() }, undefined);
    if (ticket) {
      // Each of its outcomes was counted by its own handling alone.
      slot.handling = withHandling(slot.handling, ticket);
      entry.handling = withHandling(entry.handling, ticket);
    }
    if (kind === TICKET_AND_ENTRY_LABEL) slot.label = entry.label;
    if (kind === TICKET_AND_OWN_LABEL) slot.label = readStoredLabel(reader, entry.id, hash);
    if (last) last.next = slot;
    else entry.slots = slot;
    last = slot;
  }
  return entry;
}

function readEntryLabel(reader: ByteReader, { id, hash: idHash, sinceMs }: Entry): Label | undefined {
  const kind = reader.count();
  if (kind === NO_LABEL) return undefined;
  if (kind === WHOLE_LABEL) return readStoredLabel(reader, id, idHash);
  const truth = reader.sharedText();
  const sampleRate = kind === NAME_AND_RATE ? reader.float() : undefined;
  return {
    id,
    idHash,
    truth,
    sampleRate,
    timeMs: sinceMs,
    madeAtMs: sinceMs,
    isDated: false,
    origin: undefined,
  };
}
