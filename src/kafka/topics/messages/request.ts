import { ByteReader, ByteWriter } from '../../../codec/bytes.js';
import { seal, unseal, versionOf } from '../../../codec/envelope.js';
import { readStoredLabel, writeLabel } from '../../../codec/events.js';
import { type TicketBody, writeTicket } from '../../../codec/tickets.js';
import { StateError } from '../../../errors.js';
import type { Label, Ticket } from '../../../records/events.js';
import { readAnyTicket } from '../../../tasks/index.js';

const ANSWER = 0;
const LABEL = 1;

/** One record that came over HTTP. A prediction travels as its ticket, with the very set that was made for it. */
export type StoredRequest = { ticket: Ticket<TicketBody>; setJson: string } | { label: Label };

const writer = new ByteWriter();

export function sealRequest(request: StoredRequest): Buffer {
  writer.reset();
  if ('label' in request) {
    writer.count(LABEL);
    writer.text(request.label.id);
    writeLabel(writer, request.label);
  } else {
    writer.count(ANSWER);
    writer.text(request.setJson);
    writeTicket(writer, request.ticket);
  }
  return seal('request', writer.written);
}

export function readRequest(message: Buffer | null): StoredRequest {
  const reader = readerOf(message);
  const kind = reader.count();
  if (kind === LABEL) return { label: readStoredLabel(reader, reader.text()) };
  if (kind === ANSWER) return { setJson: reader.text(), ticket: readAnyTicket(reader) };
  throw new StateError(`a request is of unknown kind ${kind}`);
}

/** Reads only the set of a prediction's message. */
export function readRequestSet(message: Buffer | null): string {
  const reader = readerOf(message);
  reader.count();
  return reader.text();
}

function readerOf(message: Buffer | null): ByteReader {
  return new ByteReader(unseal('request', message), versionOf(message as Buffer));
}
