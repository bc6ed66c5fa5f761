import type { HeldOutScore } from '../records/events.js';
import type { Settings } from '../records/settings.js';
import { NO_GROUP } from '../records/thresholds.js';

/** Bands of confidence are filled from the pooled window, but these need each label's class or group. */
export const hasNamedStrata = (by: Settings['by']): boolean => by === 'class' || by === 'group';

/** Only where strata have names. */
export function stratumNameOf(
  { by }: Settings,
  { group, truths }: Pick<HeldOutScore, 'group' | 'truths'>,
): string {
  return by === 'class' ? truths[0] : (group ?? NO_GROUP);
}

/** A label that was not listed opens a window only if it names one of the configured classes. */
export function opensStratum({ by, classList }: Settings, { scores, truths }: HeldOutScore): boolean {
  return by !== 'class' || scores[0] < Infinity || (classList?.columnOf(truths[0]) ?? -1) >= 0;
}

/** Windows that were kept by column number pass to the names that `classes` has given those columns since. */
export function underTodaysNames<Saved>(
  { by, classList }: Settings,
  width: number | undefined,
  saved: Map<string, Saved>,
): Map<string, Saved> {
  if (by !== 'class' || !classList || classList.hasNumericName || classList.names.length !== width)
    return saved;
  const names = new Map(
    classList.names.flatMap((name, column) => (saved.has(name) ? [] : [[String(column), name]])),
  );
  return new Map(Array.from(saved, ([key, each]) => [names.get(key) ?? key, each]));
}
