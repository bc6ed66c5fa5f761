import type { KeptTicket } from '../../codec/tickets.js';
import {
  type IdHandling,
  isRetraction,
  type Label,
  UNDECIDED_ID,
  withHandling,
} from '../../records/events.js';

/** One model's prediction of an id. */
export interface Slot {
  model: string;
  /**
   * The ticket is kept after its label has come, to judge a correction. It is absent after an id conflict, and if a
   * release of format 2 joined the label.
   */
  ticket: KeptTicket | undefined;
  /** The label that counts for the ticket. It is the entry's own, unless this model could not read that one. */
  label: Label | undefined;
  fingerprint: number;
  next: Slot | undefined;
}

/** All that is known of one id. */
export interface Entry {
  id: string;
  hash: number;
  /** When it last gained a prediction or a new label. It expires a horizon later. */
  sinceMs: number;
  slots: Slot | undefined;
  /** The latest label or retraction, which also serves any model that has yet to predict this id. */
  label: Label | undefined;
  /** The page that held it last, if any, and where it lay there. */
  page: number | undefined;
  extent: number;
  /** Its place among the entries in memory, or -1, and about how much heap it takes there. */
  place: number;
  heapBytes: number;
}

export function newEntry(id: string, hash: number): Entry {
  return {
    id,
    hash,
    sinceMs: -Infinity,
    slots: undefined,
    label: undefined,
    page: undefined,
    extent: 0,
    place: -1,
    heapBytes: 0,
  };
}

export function handlingOf({ slots }: Entry): IdHandling {
  let id = UNDECIDED_ID;
  for (let slot = slots; slot; slot = slot.next) if (slot.ticket) id = withHandling(id, slot.ticket);
  return id;
}

export function hasWaitingLabel({ label, slots }: Entry): boolean {
  return !slots && label !== undefined && !isRetraction(label);
}

export function isWaitingSlot({ ticket, label }: Slot): boolean {
  return ticket !== undefined && !label;
}

/** Whether it holds a ticket or a label that has yet to be joined. */
export function isWaiting(entry: Entry): boolean {
  for (let slot = entry.slots; slot; slot = slot.next) if (isWaitingSlot(slot)) return true;
  return hasWaitingLabel(entry);
}
