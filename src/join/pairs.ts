import type { KeptTicket } from '../codec/tickets.js';
import type { IdHandling, Label, Outcome } from '../records/events.js';

/**
 * Takes what the Joiner pairs. A ticket's body is valid only during the call. Either method may throw a RecordError to
 * refuse the label for this ticket.
 */
export interface Pairs {
  /** `untallied` is how many of the model's predictions the Joiner has counted since its last tally. */
  pair: (ticket: KeptTicket, label: Label, id: IdHandling, untallied: number) => void;
  /** Replaces the ticket's earlier label, or withdraws it if there is no new one. False if both mean the same. */
  amend: (ticket: KeptTicket, earlier: Label, label: Label | undefined, id: IdHandling) => boolean;
  /** How the ticket fared, to be set beside other models of its id. Without it, models are not compared. */
  outcomeOf?: (ticket: KeptTicket, label: Label, id: IdHandling) => Outcome | undefined;
}
