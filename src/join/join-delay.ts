import { type KeptTicket, keepTicket, type TicketBody } from '../codec/tickets.js';
import { RecordError } from '../errors.js';
import type { Label, Ticket } from '../records/events.js';
import type { Refusal } from '../records/records.js';
import { type Joiner, refusalOf } from './joiner.js';

/**
 * Makes every label take effect a number of predictions late. It holds back tickets and labels alike, in their order,
 * so it works whether a label is on its prediction's line, on a later one or in another file.
 */
export class JoinDelay {
  private queue: (KeptTicket | Label)[] = [];
  private next = 0;
  private heldTickets = 0;

  constructor(
    private readonly predictions: number,
    private readonly joiner: Joiner,
    private readonly refuse: (refusal: Refusal) => void,
  ) {}

  /** Only the labels are late, so the caller has counted the ticket as traffic already. */
  addCountedTicket(ticket: Ticket<TicketBody>): void {
    this.queue.push(keepTicket(ticket));
    this.heldTickets++;
    this.releaseDownTo(this.predictions);
  }

  addLabel(label: Label): void {
    if (this.heldTickets > 0) this.queue.push(label);
    else this.join(label);
  }

  flush(): void {
    this.releaseDownTo(0);
  }

  /** Passes on the oldest tickets until only this many are held, and with them the labels that follow them. */
  private releaseDownTo(heldTickets: number): void {
    const { queue } = this;
    for (; this.next < queue.length; this.next++) {
      const item = queue[this.next];
      if (!('body' in item)) {
        this.join(item);
      } else if (this.heldTickets > heldTickets) {
        this.heldTickets--;
        this.joiner.addCountedTicket(item);
      } else {
        break;
      }
    }
    if (this.next * 2 < queue.length) return;
    this.queue = queue.slice(this.next);
    this.next = 0;
  }

  private join(label: Label): void {
    try {
      this.joiner.addLabel(label);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.refuse(refusalOf(label, error));
    }
  }
}
