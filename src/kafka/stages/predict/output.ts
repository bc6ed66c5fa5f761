import type { TicketBody } from '../../../codec/tickets.js';
import { Draw } from '../../../conformal/draw.js';
import type { Ticket } from '../../../records/events.js';
import type { Answer } from '../../../records/records.js';
import type { RefusalCauses } from '../../../records/refusal-causes.js';
import { bytesAlone } from '../../client/encode-batch.js';
import type { OutgoingMessage } from '../../client/types.js';
import type { JoinBatch } from '../../topics/messages/join-batch.js';
import { tooLarge } from '../../topics/size-limits.js';
import type { Context } from '../context.js';
import type { DeadLetter } from '../dead-letters.js';

/** It must not follow the user's seed, which may change while tickets wait. */
const PARTITION_DRAW = new Draw(0, 'join partition');

/** What a round has made so far. */
export class Output {
  readonly sets: Answer[] = [];
  readonly setMessages: OutgoingMessage[] = [];
  readonly producedAtMs: number[] = [];
  readonly deadLetters: DeadLetter[] = [];
  readonly positionMessages: OutgoingMessage[] = [];
  /** What a user's pipeline has emitted. */
  readonly emitted: OutgoingMessage[] = [];
  readonly refusals: RefusalCauses = new Map();
  deletions = 0;
  /** How many more predictions of each model the Pacer allows the task at work. */
  readonly allowances = new Map<string, number>();

  /** One batch for each join partition. */
  constructor(readonly joinBatches: readonly JoinBatch[]) {}

  /** Throws a RecordError, and keeps neither, if the set or the ticket is too large. */
  addAnswer(
    { topics, sizeLimits }: Context,
    ticket: Ticket<TicketBody>,
    set: Answer,
    { value, headers }: Pick<OutgoingMessage, 'value' | 'headers'>,
    inputPartition: number,
  ): void {
    // Placed by input partition, so that each partition of sets has one writer.
    const partition = inputPartition % topics.setsPartitions;
    const message = { topic: topics.sets, partition, key: set.id, value, headers };
    const setBytes = bytesAlone(message);
    if (setBytes > sizeLimits.of(topics.sets)) throw tooLarge('its set', setBytes, topics.sets);
    const ticketLimit = sizeLimits.of(topics.join);
    const ticketBytes = this.batchFor(ticket.idHash).ticket(ticket, ticketLimit);
    if (ticketBytes > ticketLimit) throw tooLarge('keeping it for its label', ticketBytes, topics.join);
    this.sets.push(set);
    this.setMessages.push(message);
    this.producedAtMs.push(ticket.timeMs);
  }

  /** An id's ticket and label meet here, however the input topics were keyed. */
  batchFor(idHash: number): JoinBatch {
    return this.joinBatches[Math.floor(PARTITION_DRAW.forId(idHash) * this.joinBatches.length)];
  }
}
