import type { Arena } from '../../../codec/arena.js';
import { ByteReader, ByteWriter } from '../../../codec/bytes.js';
import { FORMAT_VERSION, unseal, versionOf } from '../../../codec/envelope.js';
import { readStoredLabel, writeLabel } from '../../../codec/events.js';
import {
  beginItem,
  endItem,
  ITEM,
  ITEM_HEAD_BYTES,
  lengthAt,
  SHORTEST_SHARED_TEXT,
} from '../../../codec/join-items.js';
import { type KeptTicket, peekTicket, type TicketBody, writeTicket } from '../../../codec/tickets.js';
import { StateError } from '../../../errors.js';
import type { Label, Ticket, TicketHead } from '../../../records/events.js';
import type { RefusalCause } from '../../../records/refusal-causes.js';
import { readOldTicket } from '../../../tasks/index.js';
import { Packer } from './packer.js';

/** Follows a transaction's items, one for each predict task in it. */
export interface Watermark {
  task: number;
  taskCount: number;
  /** The task has passed on all of its input up to this time. */
  watermarkMs: number;
}

export interface JoinItems {
  /** The ticket stays where it lies among the batch's items. Its head is valid only during the call. */
  ticket(head: TicketHead, start: number, length: number): void;
  /** One of format 2 or 3, whose batch cannot be a page. */
  oldTicket(ticket: KeptTicket): void;
  label(label: Label): void;
  watermark(watermark: Watermark): void;
  refusals(cause: RefusalCause): void;
  deletions(count: number): void;
}

export class JoinBatch extends Packer {
  constructor(arena?: Arena) {
    super('join batch', arena, new ByteWriter(SHORTEST_SHARED_TEXT));
  }

  /** Keeps the ticket only if it fits a message of `maxBytes`. Returns the size of the message that it needs. */
  ticket(ticket: Ticket<TicketBody>, maxBytes = Infinity): number {
    // If it does not fit behind the others, it may yet fit alone.
    for (let isAlone = false; ; isAlone = true) {
      writeTicket(this.begin(ITEM.ticket), ticket);
      this.end();
      const bytes = this.messageBytes;
      if (bytes > maxBytes) this.dropLastItem();
      if (bytes <= maxBytes || isAlone) return bytes;
    }
  }

  label(label: Label): void {
    const writer = this.begin(ITEM.label);
    writer.text(label.id);
    writeLabel(writer, label);
    this.end();
  }

  watermark({ task, taskCount, watermarkMs }: Watermark): void {
    const writer = this.begin(ITEM.watermark);
    writer.count(task);
    writer.count(taskCount);
    writer.float(watermarkMs);
    this.end();
  }

  refusals({ example, count }: RefusalCause): void {
    const writer = this.begin(ITEM.refusals);
    writer.text(example);
    writer.count(count);
    this.end();
  }

  deletions(count: number): void {
    this.begin(ITEM.deletions).count(count);
    this.end();
  }

  private begin(kind: number): ByteWriter {
    beginItem(this.item(), kind);
    return this.writer;
  }

  private end(): void {
    endItem(this.writer, this.lastItemAt);
  }
}

export function readJoinBatch(message: Buffer | null, items: JoinItems): void {
  const reader = new ByteReader(unseal('join batch', message), versionOf(message as Buffer));
  // The items of earlier formats do not give their lengths.
  const isOld = reader.version < FORMAT_VERSION;
  while (!reader.done) {
    const at = reader.take(isOld ? 1 : ITEM_HEAD_BYTES);
    const kind = reader.buffer[at];
    if (kind === ITEM.ticket && isOld) items.oldTicket(readOldTicket(reader, reader.text()));
    else if (kind === ITEM.ticket) items.ticket(peekTicket(reader), at, lengthAt(reader, at));
    else if (kind === ITEM.label) items.label(readStoredLabel(reader, reader.text()));
    else if (kind === ITEM.refusals) items.refusals({ example: reader.text(), count: reader.count() });
    else if (kind === ITEM.deletions) items.deletions(reader.count());
    else if (kind === ITEM.watermark) readWatermark(reader, items);
    else throw new StateError(`a join batch holds an item of unknown kind ${kind}`);
    if (!isOld) reader.position = at + lengthAt(reader, at);
  }
}

/** In format 2 it ended in a count of refusals. */
function readWatermark(reader: ByteReader, items: JoinItems): void {
  items.watermark({ task: reader.count(), taskCount: reader.count(), watermarkMs: reader.float() });
  const count = reader.version === 2 ? reader.count() : 0;
  if (count > 0) items.refusals({ example: 'see the dead letters', count });
}
