import { hashText } from '../../conformal/draw.js';
import type { Label, Ticket } from '../events.js';

/** One model's prediction of an id. Once it is settled, its fingerprint stands in for its ticket. */
export interface Slot {
  model: string;
  ticket: Ticket | undefined;
  fingerprint: number;
  next: Slot | undefined;
}

/** All that is known of one id. It outlives the join by design, to tell repeats from new events. */
export interface Entry {
  id: string;
  hash: number;
  /** When its latest wait began. */
  sinceMs: number;
  slots: Slot | undefined;
  /** A label that came before any prediction. */
  waitingLabel: Label | undefined;
  /** The label that counted, kept for other models that predict this id. */
  labelName: string | undefined;
  sampleRate: number | undefined;
  /** The page that held it last, if any. */
  page: number | undefined;
  inMemory: boolean;
}

export function newEntry(id: string, hash: number): Entry {
  return {
    id,
    hash,
    sinceMs: -Infinity,
    slots: undefined,
    waitingLabel: undefined,
    labelName: undefined,
    sampleRate: undefined,
    page: undefined,
    inMemory: false,
  };
}

/** A signed 32-bit integer, but never 0, which marks a free slot in the index. */
export function hashId(id: string): number {
  return hashText(id, 2) | 0 || 1;
}

/** Whether it holds a ticket or a label that has yet to be joined. */
export function isWaiting(entry: Entry): boolean {
  for (let slot = entry.slots; slot; slot = slot.next) if (slot.ticket) return true;
  return entry.waitingLabel !== undefined;
}
