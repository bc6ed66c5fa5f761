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

export function newEntry(id: string): Entry {
  return {
    id,
    sinceMs: -Infinity,
    slots: undefined,
    waitingLabel: undefined,
    labelName: undefined,
    sampleRate: undefined,
    page: undefined,
    inMemory: false,
  };
}
