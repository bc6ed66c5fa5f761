import type { KeptTicket } from '../../codec/tickets.js';
import { type IdHandling, isRetraction, type Label, UNDECIDED_ID } from '../../records/events.js';

/** Where an item lies. */
export interface Address {
  page: number;
  extent: number;
}

/** One model's prediction of an id. */
export interface Slot {
  model: string;
  fingerprint: number;
  /**
   * Of its ticket, which is kept after its label has come, to judge a correction. It is absent after an id conflict,
   * and if a release of format 2 joined the label.
   */
  address: Address | undefined;
  /** The ticket itself, once it has been read. */
  ticket: KeptTicket | undefined;
  /** The label that counts for the ticket. It is the entry's own, unless this model could not read that one. */
  label: Label | undefined;
  /** The entry's, as it was when the ticket met a label. A correction must take back what was counted then. */
  handling: IdHandling;
  next: Slot | undefined;
}

/** All that is known of one id. */
export interface Entry {
  id: string;
  hash: number;
  /** When it last gained a prediction or a new label. It expires a horizon later. */
  sinceMs: number;
  /** The newest comes first. */
  slots: Slot | undefined;
  /** The latest label or retraction, which also serves any model that has yet to predict this id. */
  label: Label | undefined;
  handling: IdHandling;
  /** The items that its next note will stand in for: the one that it was read from, and any tickets since. */
  replaces: Address[];
}

export function newEntry(id: string, hash: number, replaces: Address[] = []): Entry {
  return {
    id,
    hash,
    sinceMs: -Infinity,
    slots: undefined,
    label: undefined,
    handling: UNDECIDED_ID,
    replaces,
  };
}

export function newSlot(
  { model, fingerprint }: Pick<Slot, 'model' | 'fingerprint'>,
  address: Address | undefined,
  next?: Slot,
): Slot {
  return { model, fingerprint, address, ticket: undefined, label: undefined, handling: UNDECIDED_ID, next };
}

export function hasWaitingLabel({ label, slots }: Entry): boolean {
  return !slots && label !== undefined && !isRetraction(label);
}

export function isWaitingSlot({ address, label }: Slot): boolean {
  return address !== undefined && !label;
}

export function waitingPredictionsIn({ slots }: Entry): number {
  let count = 0;
  for (let slot = slots; slot; slot = slot.next) count += Number(isWaitingSlot(slot));
  return count;
}
