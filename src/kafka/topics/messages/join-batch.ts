import type { Arena } from '../../../codec/arena.js';
import { ByteReader } from '../../../codec/bytes.js';
import { unseal, versionOf } from '../../../codec/envelope.js';
import { readStoredLabel, writeLabel } from '../../../codec/events.js';
import { type KeptTicket, type TicketBody, writeTicket } from '../../../codec/tickets.js';
import { StateError } from '../../../errors.js';
import type { Label, Ticket } from '../../../records/events.js';
import type { RefusalCause } from '../../../records/refusal-causes.js';
import { readAnyTicket } from '../../../tasks/index.js';
import { Packer } from './packer.js';

const TICKET = 0;
const LABEL = 1;
const WATERMARK = 2;
const REFUSALS = 3;
const DELETIONS = 4;

/** Follows a transaction's items, one for each predict task in it. */
export interface Watermark {
  task: number;
  taskCount: number;
  /** The task has passed on all of its input up to this time. */
  watermarkMs: number;
}

export interface JoinItems {
  ticket(ticket: KeptTicket): void;
  label(label: Label): void;
  watermark(watermark: Watermark): void;
  refusals(cause: RefusalCause): void;
  deletions(count: number): void;
}

export class JoinBatch extends Packer implements JoinItems {
  constructor(arena?: Arena) {
    super('join batch', arena);
  }

  /** Keeps the ticket only if it fits a message of `maxBytes`. Returns the size of the message that it needs. */
  ticket(ticket: Ticket<TicketBody>, maxBytes = Infinity): number {
    // If it does not fit behind the others, it may yet fit alone.
    for (let isAlone = false; ; isAlone = true) {
      const writer = this.item(TICKET);
      writeTicket(writer, ticket);
      const bytes = this.messageBytes;
      if (bytes > maxBytes) this.dropLastItem();
      if (bytes <= maxBytes || isAlone) return bytes;
    }
  }

  label(label: Label): void {
    const writer = this.item(LABEL);
    writer.text(label.id);
    writeLabel(writer, label);
  }

  watermark({ task, taskCount, watermarkMs }: Watermark): void {
    const writer = this.item(WATERMARK);
    writer.count(task);
    writer.count(taskCount);
    writer.float(watermarkMs);
  }

  refusals({ example, count }: RefusalCause): void {
    const writer = this.item(REFUSALS);
    writer.text(example);
    writer.count(count);
  }

  deletions(count: number): void {
    this.item(DELETIONS).count(count);
  }
}

export function readJoinBatch(message: Buffer | null, items: JoinItems): void {
  const reader = new ByteReader(unseal('join batch', message), versionOf(message as Buffer));
  while (!reader.done) {
    const tag = reader.count();
    if (tag === TICKET) items.ticket(readAnyTicket(reader));
    else if (tag === LABEL) items.label(readStoredLabel(reader, reader.text()));
    else if (tag === REFUSALS) items.refusals({ example: reader.text(), count: reader.count() });
    else if (tag === DELETIONS) items.deletions(reader.count());
    else if (tag === WATERMARK) readWatermark(reader, items);
    else throw new StateError(`a join batch holds an item of unknown kind ${tag}`);
  }
}

/** In format 2 it ended in a count of refusals. */
function readWatermark(reader: ByteReader, items: JoinItems): void {
  items.watermark({ task: reader.count(), taskCount: reader.count(), watermarkMs: reader.float() });
  const count = reader.version === 2 ? reader.count() : 0;
  if (count > 0) items.refusals({ example: 'see the dead letters', count });
}
