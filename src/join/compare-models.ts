import { RecordError } from '../errors.js';
import { addPair, type Comparisons } from '../records/comparison.js';
import type { Label, Outcome } from '../records/events.js';
import type { Pairs } from './pairs.js';
import type { Entry, Slot } from './store/entry.js';
import type { JoinStore } from './store/join-store.js';

/** Only the first models to answer an id are compared, because pairs grow with the square of their number. */
const MOST_MODELS = 6;

/** Counts one model's new label against the others of its id, in place of the label that it still has. */
export function compareModels(
  comparisons: Comparisons,
  pairs: Pairs,
  store: JoinStore,
  entry: Entry,
  slot: Slot,
  label: Label | undefined,
): void {
  const newestFirst: Slot[] = [];
  for (let each = entry.slots; each; each = each.next) newestFirst.push(each);
  const compared = newestFirst.slice(-MOST_MODELS);
  if (!compared.includes(slot)) return;
  const [before, after] = [slot.label, label].map((each) => outcomeOf(pairs, store, slot, each));
  for (const other of compared) {
    const theirs = other === slot ? undefined : outcomeOf(pairs, store, other, other.label);
    if (theirs && before) addPair(comparisons, before, theirs, -1);
    if (theirs && after) addPair(comparisons, after, theirs, 1);
  }
}

function outcomeOf(
  pairs: Pairs,
  store: JoinStore,
  slot: Slot,
  label: Label | undefined,
): Outcome | undefined {
  const ticket = label && store.ticketOf(slot);
  try {
    return ticket && pairs.outcomeOf?.(ticket, label, slot.handling);
  } catch (error) {
    // The classes may have changed since that label was read. That must not refuse this one.
    if (error instanceof RecordError) return undefined;
    throw error;
  }
}
