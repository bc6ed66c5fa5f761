import type { BreakdownFigures, Judged } from '../../records/summary.js';

/** Fewer labels than this say next to nothing about a class or group. */
export const FEWEST_ROW_LABELS = 20;

/** Which figures count: the latest, or all since the start. */
export type Period = 'recent' | 'total';

export interface LeastCovered {
  lowest?: BreakdownFigures;
  /** The commonest name that no set has held. It is most often a misspelt label, so it must not hide `lowest`. */
  never?: BreakdownFigures;
}

/** A row whose labels do not stand for its traffic has an interval from 0 to 1. */
export function isSupported({ low, high }: Judged): boolean {
  return high - low < 1;
}

export function leastCovered(rows: readonly BreakdownFigures[], period: Period): LeastCovered {
  const named = rows.filter(
    (row) => row.name !== null && isSupported(row[period]) && row[period].labelled >= FEWEST_ROW_LABELS,
  );
  const [lowest] = named
    .filter(({ total }) => total.coverage > 0)
    .sort((a, b) => a[period].coverage - b[period].coverage);
  const [never] = named
    .filter(({ total }) => total.coverage === 0)
    .sort((a, b) => b.total.labelled - a.total.labelled);
  return { lowest, never };
}
