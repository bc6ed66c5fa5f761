import type { ByteReader, ByteWriter } from '../../codec/bytes.js';
import { readStoredLabel, writeLabel } from '../../codec/events.js';
import { readStoredTicket, writeTicket } from '../../codec/tickets.js';
import type { Label } from '../../records/events.js';
import { readOldTicket } from '../../tasks/index.js';
import { type Entry, newEntry, type Slot } from './entry.js';

/** What an entry holds of its label. Format 2 kept only the name of one that had counted, and its sample rate. */
const NO_LABEL = 0;
const WHOLE_LABEL = 1;
const NAME_AND_RATE = 3;

/** What a slot holds. */
const NO_TICKET = 0;
const WAITING_TICKET = 1;
const TICKET_AND_ENTRY_LABEL = 2;
const TICKET_AND_OWN_LABEL = 3;

export function writeEntry(writer: ByteWriter, entry: Entry): void {
  writer.text(entry.id);
  writer.float(entry.sinceMs);
  writer.count(entry.label ? WHOLE_LABEL : NO_LABEL);
  // An origin serves to name a label that is refused, which is rare once a prediction has taken it.
  if (entry.label) writeLabel(writer, entry.label, !entry.slots);
  for (let slot = entry.slots; slot; slot = slot.next) {
    const { ticket, label } = slot;
    const hasOwnLabel = label !== undefined && label !== entry.label;
    const ticketKind = !label ? WAITING_TICKET : hasOwnLabel ? TICKET_AND_OWN_LABEL : TICKET_AND_ENTRY_LABEL;
    writer.sharedText(slot.model);
    writer.count(ticket ? ticketKind : NO_TICKET);
    if (ticket) writeTicket(writer, ticket);
    else writer.float(slot.fingerprint);
    if (hasOwnLabel) writeLabel(writer, label);
  }
  writer.sharedText(undefined);
}

export function readEntry(reader: ByteReader, hash: number, page: number, extent: number): Entry {
  const entry = newEntry(reader.text(), hash);
  entry.page = page;
  entry.extent = extent;
  entry.sinceMs = reader.float();
  entry.label = readEntryLabel(reader, entry);
  let last: Slot | undefined;
  for (let model = reader.sharedText(); model !== undefined; model = reader.sharedText()) {
    const kind = reader.count();
    const ticket =
      kind === NO_TICKET
        ? undefined
        : reader.version < 4
          ? readOldTicket(reader, entry.id)
          : readStoredTicket(reader);
    const fingerprint = ticket ? ticket.fingerprint : reader.float();
    const slot: Slot = { model, ticket, label: undefined, fingerprint, next: undefined };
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
