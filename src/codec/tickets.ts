import { allocateBytes, type Bytes } from '../platform.js';
import { HANDLINGS, type Ticket, type TicketHead } from '../records/events.js';
import { parseRecipe } from '../records/recipe.js';
import { ByteReader, ByteWriter, copyBytes } from './bytes.js';
import { FORMAT_VERSION } from './envelope.js';
import { remembering } from './remembering.js';

// A ticket begins with fields of fixed width, at these places, of which `join-items.ts` knows the first two. Its
// texts and its body follow.
const HASH = 0;
const TIME = 4;
const FINGERPRINT = 12;
const SEQUENCE = 20;
const CONFIDENCE = 28;
const SIZE = 36;
const EFFECTIVE_COUNT = 44;
const EPOCH = 48;
const PROFILE = 52;
const WIDTH = 56;
const BODY_LENGTH = 60;
const FLAGS = 64;
const FIXED_BYTES = 65;

/** The two lowest bits of the flags are the handling. */
const HANDLING = 3;
const WARMING = 4;
const SAMPLED = 8;
const AUDITABLE = 16;

const bodyReader = new ByteReader(allocateBytes(0), FORMAT_VERSION);
const recipeIn = remembering(parseRecipe);

/** A task's part of a ticket, which nothing else looks into. */
export interface TicketBody {
  /** A text that many tickets have, such as their class names. A batch holds it once. */
  readonly names: string | undefined;
  /** It must not use `sharedText`, because a body is copied as it is. */
  write(writer: ByteWriter): void;
}

/** A body in the bytes that it was read from, which must not change while it is in use. */
export class StoredBody implements TicketBody {
  private readonly buffer: Bytes;
  private readonly view: DataView;
  private readonly start: number;

  /** It is the reader's next `length` bytes. */
  constructor(
    readonly names: string | undefined,
    reader: ByteReader,
    readonly length: number,
  ) {
    this.buffer = reader.buffer;
    this.view = reader.view;
    this.start = reader.take(length);
  }

  /** Returns a reader that stands at its start, until the next body is opened. */
  open(): ByteReader {
    bodyReader.moveTo(this.buffer, this.view, this.start);
    return bodyReader;
  }

  write(writer: ByteWriter): void {
    writer.bytes(this.buffer.subarray(this.start, this.start + this.length));
  }
}

/** A ticket past the Predictor. */
export type KeptTicket = Ticket<StoredBody>;

export function writeTicket(writer: ByteWriter, ticket: Ticket<TicketBody>): void {
  const { sampleRate, handling, auditWeight, body } = ticket;
  const at = writer.take(FIXED_BYTES);
  writer.sharedText(ticket.model);
  writer.text(ticket.group ?? '');
  writer.sharedText(ticket.recipe.text);
  writer.text(ticket.id);
  if (sampleRate) writer.float(sampleRate);
  if (handling !== 'undecided') writer.float(ticket.auditRate);
  if (auditWeight !== undefined) writer.float(auditWeight);
  writer.sharedText(body.names);
  const bodyStart = writer.length;
  body.write(writer);
  const { view } = writer;
  view.setInt32(at + HASH, ticket.idHash, true);
  view.setFloat64(at + TIME, ticket.timeMs, true);
  view.setFloat64(at + FINGERPRINT, ticket.fingerprint, true);
  view.setFloat64(at + SEQUENCE, ticket.sequence, true);
  view.setFloat64(at + CONFIDENCE, ticket.confidence, true);
  view.setFloat64(at + SIZE, ticket.size, true);
  view.setUint32(at + EFFECTIVE_COUNT, ticket.effectiveCount, true);
  view.setUint32(at + EPOCH, ticket.epoch, true);
  view.setUint32(at + PROFILE, ticket.profile, true);
  view.setUint32(at + WIDTH, ticket.width ?? 0, true);
  view.setUint32(at + BODY_LENGTH, writer.length - bodyStart, true);
  view.setUint8(
    at + FLAGS,
    HANDLINGS.indexOf(handling) |
      (ticket.warming ? WARMING : 0) |
      (sampleRate ? SAMPLED : 0) |
      (auditWeight === undefined ? 0 : AUDITABLE),
  );
}

export function readStoredTicket(reader: ByteReader, likelyId?: string): KeptTicket {
  const at = reader.take(FIXED_BYTES);
  const { view } = reader;
  const flags = view.getUint8(at + FLAGS);
  const bodyLength = view.getUint32(at + BODY_LENGTH, true);
  return {
    model: reader.sharedText() as string,
    group: reader.recurringText() || undefined,
    recipe: recipeIn(reader.sharedText() as string),
    id: reader.text(likelyId),
    sampleRate: flags & SAMPLED ? reader.float() : undefined,
    auditRate: flags & HANDLING ? reader.float() : 0,
    auditWeight: flags & AUDITABLE ? reader.float() : undefined,
    body: new StoredBody(reader.sharedText(), reader, bodyLength),
    idHash: view.getInt32(at + HASH, true),
    timeMs: view.getFloat64(at + TIME, true),
    fingerprint: view.getFloat64(at + FINGERPRINT, true),
    sequence: view.getFloat64(at + SEQUENCE, true),
    confidence: view.getFloat64(at + CONFIDENCE, true),
    size: view.getFloat64(at + SIZE, true),
    effectiveCount: view.getUint32(at + EFFECTIVE_COUNT, true),
    epoch: view.getUint32(at + EPOCH, true),
    profile: view.getUint32(at + PROFILE, true),
    width: view.getUint32(at + WIDTH, true) || undefined,
    handling: HANDLINGS[flags & HANDLING],
    warming: (flags & WARMING) !== 0,
  };
}

/** For a ticket that is still at hand, and whose stored form ends here. It gets its body from that, and nothing else. */
export function withStoredBody(ticket: Ticket<TicketBody>, reader: ByteReader, end: number): KeptTicket {
  const length = reader.view.getUint32(reader.position + BODY_LENGTH, true);
  reader.position = end - length;
  ticket.body = new StoredBody(ticket.body.names, reader, length);
  return ticket as KeptTicket;
}

const head: TicketHead = {
  idHash: 0,
  model: '',
  group: undefined,
  width: undefined,
  size: 0,
  timeMs: 0,
  sequence: 0,
  confidence: 0,
  profile: 0,
  handling: 'undecided',
  warming: false,
};

/** Reads only the start of a ticket, and makes no object: each call returns the same one. */
export function peekTicket(reader: ByteReader): TicketHead {
  const at = reader.take(FIXED_BYTES);
  const { view } = reader;
  const flags = view.getUint8(at + FLAGS);
  head.model = reader.sharedText() as string;
  head.group = reader.recurringText() || undefined;
  head.idHash = view.getInt32(at + HASH, true);
  head.timeMs = view.getFloat64(at + TIME, true);
  head.sequence = view.getFloat64(at + SEQUENCE, true);
  head.confidence = view.getFloat64(at + CONFIDENCE, true);
  head.size = view.getFloat64(at + SIZE, true);
  head.profile = view.getUint32(at + PROFILE, true);
  head.width = view.getUint32(at + WIDTH, true) || undefined;
  head.handling = HANDLINGS[flags & HANDLING];
  head.warming = (flags & WARMING) !== 0;
  return head;
}

const copies = new ByteWriter();

/** A copy that lasts. A task's own body is valid only until it reads the next prediction. */
export function keepTicket(ticket: Ticket<TicketBody>): KeptTicket {
  const { body } = ticket;
  copies.reset();
  body.write(copies);
  const reader = new ByteReader(copyBytes(copies.written), FORMAT_VERSION);
  return { ...ticket, body: new StoredBody(body.names, reader, copies.length) };
}
