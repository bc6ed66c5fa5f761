import type { ByteReader, ByteWriter } from '../../codec/bytes.js';
import { readStoredLabel, writeLabel } from '../../codec/events.js';
import { beginItem, endItem, ITEM, writeHashAndTime } from '../../codec/join-items.js';
import { type TicketBody, writeTicket } from '../../codec/tickets.js';
import { type IdHandling, type Ticket, UNDECIDED_ID } from '../../records/events.js';
import {
  type Address,
  type Entry,
  hasWaitingLabel,
  newEntry,
  newSlot,
  type Slot,
  waitingPredictionsIn,
} from './entry.js';
import { extentOf } from './extent.js';

// The flags of an entry and of a slot. Their two lowest bits are the handling.
const ID_HANDLINGS = ['undecided', 'decided', 'audited'] as const;
const HANDLING = 3;
const HAS_LABEL = 4;
const HAS_NEXT = 8;
const HAS_TICKET = 16;
const HAS_OWN_LABEL = 32;

/** Returns its extent. */
export function writeTicketItem(writer: ByteWriter, kind: number, ticket: Ticket<TicketBody>): number {
  const at = beginItem(writer, kind);
  writeTicket(writer, ticket);
  endItem(writer, at);
  return extentOf(at, writer.length - at);
}

/** Expiry and recovery read no further than they need, so what they want comes first. Returns its extent. */
export function writeNote(writer: ByteWriter, page: number, entry: Entry): number {
  const { label, slots, replaces } = entry;
  const at = beginItem(writer, ITEM.note);
  writeHashAndTime(writer, entry.hash, entry.sinceMs);
  writer.count(waitingPredictionsIn(entry));
  writer.count(Number(hasWaitingLabel(entry)));
  writer.count(replaces.length);
  for (const address of replaces) writeAddress(writer, page, address);
  writer.text(entry.id);
  writeFlags(writer, entry.handling, (label ? HAS_LABEL : 0) | (slots ? HAS_NEXT : 0));
  // An origin serves to name a label that is refused, which is rare once a prediction has taken it.
  if (label) writeLabel(writer, label, !slots);
  for (let slot = slots; slot; slot = slot.next) {
    const labelFlag = !slot.label ? 0 : slot.label === label ? HAS_LABEL : HAS_OWN_LABEL;
    writeFlags(
      writer,
      slot.handling,
      labelFlag | (slot.next ? HAS_NEXT : 0) | (slot.address ? HAS_TICKET : 0),
    );
    writer.sharedText(slot.model);
    writer.float(slot.fingerprint);
    if (slot.address) writeAddress(writer, page, slot.address);
    if (slot.label && slot.label !== label) writeLabel(writer, slot.label);
  }
  endItem(writer, at);
  return extentOf(at, writer.length - at);
}

/** Each of these three begins where the one before it ends. The first begins behind the note's hash and time. */
export function readWaiting(reader: ByteReader): [predictions: number, labels: number] {
  return [reader.count(), reader.count()];
}

export function readReplaced(reader: ByteReader, page: number): Address[] {
  return reader.list(() => readAddress(reader, page));
}

export function readNote(reader: ByteReader, page: number, hash: number): Entry {
  const entry = newEntry(reader.text(), hash);
  let flags = reader.count();
  entry.handling = readHandling(reader, flags);
  if (flags & HAS_LABEL) entry.label = readStoredLabel(reader, entry.id, hash);
  for (let last: Slot | undefined; flags & HAS_NEXT; ) {
    flags = reader.count();
    const handling = readHandling(reader, flags);
    const prediction = { model: reader.sharedText() as string, fingerprint: reader.float() };
    const slot = newSlot(prediction, flags & HAS_TICKET ? readAddress(reader, page) : undefined);
    slot.handling = handling;
    if (flags & HAS_LABEL) slot.label = entry.label;
    if (flags & HAS_OWN_LABEL) slot.label = readStoredLabel(reader, entry.id, hash);
    if (last) last.next = slot;
    else entry.slots = slot;
    last = slot;
  }
  return entry;
}

function writeFlags(writer: ByteWriter, { idHandling, idAuditRate }: IdHandling, flags: number): void {
  writer.count(flags | ID_HANDLINGS.indexOf(idHandling));
  if (idHandling !== 'undecided') writer.float(idAuditRate);
}

function readHandling(reader: ByteReader, flags: number): IdHandling {
  const code = flags & HANDLING;
  return code === 0 ? UNDECIDED_ID : { idHandling: ID_HANDLINGS[code], idAuditRate: reader.float() };
}

function writeAddress(writer: ByteWriter, from: number, { page, extent }: Address): void {
  writer.count(from - page);
  writer.count(extent >>> 0);
}

function readAddress(reader: ByteReader, from: number): Address {
  return { page: from - reader.count(), extent: reader.count() | 0 };
}
