import type { Alert, AlertFigures, AlertKind } from '../../records/alert.js';
import { countsOf } from '../../records/evidence.js';
import type { AlphaStatistics } from '../statistics/alpha-statistics.js';
import { CLOSE_UP_SPANS, type Span } from '../statistics/history.js';
import type { ModelCalibration } from '../windows/model-calibration.js';

/** The alerts that are raised by what the labels say of the sets. */
export const KINDS_WITH_FIGURES: readonly AlertKind[] = ['coverage', 'drift', 'unreachable'];

/** A fall must beat the target's miss rate by this many standard deviations of one label, and by this many misses. */
const FALL = { deviations: 1 / 6, misses: 5 };

interface Stretch {
  /** Places in the list of spans. The end is exclusive. */
  start: number;
  end: number;
  excessMisses: number;
}

/** The sets around an alert: the deepest fall at any of the alphas or, with none, all of those at the first. */
export function figuresAround(
  { atLabel }: Alert,
  alphas: readonly AlphaStatistics[],
  calibration: ModelCalibration,
): AlertFigures | undefined {
  const { auditsOnly } = calibration.ledger;
  const falls = alphas.map((figures) => {
    const spans = figures.spans(calibration);
    const first = Math.max(0, spans.findLastIndex(({ end }) => end.atLabel <= atLabel) + 1 - CLOSE_UP_SPANS);
    return { alpha: figures.alpha, spans, first, ...deepestFall(spans, first, figures.alpha, auditsOnly) };
  });
  const deepest = falls.reduce((a, b) => (b.excessMisses > a.excessMisses ? b : a));
  const { alpha, spans, start, end } =
    deepest.excessMisses >= FALL.misses
      ? deepest
      : { ...falls[0], start: falls[0].first, end: falls[0].spans.length };
  const counts = countsOf(
    spans.slice(start, end).map(({ evidence }) => evidence),
    auditsOnly,
  );
  if (counts.count === 0) return undefined;
  return {
    alpha,
    fromLabel: (spans[start - 1]?.end.atLabel ?? 0) + 1,
    toLabel: spans[end - 1].end.atLabel,
    labelled: counts.count,
    coverage: counts.coverage,
    meanSetSize: counts.meanSetSize,
  };
}

/** The run of spans with the most misses beyond an allowance, by Kadane's algorithm. */
function deepestFall(spans: Span[], first: number, alpha: number, auditsOnly: boolean): Stretch {
  const allowed = alpha + FALL.deviations * Math.sqrt(alpha * (1 - alpha));
  let deepest: Stretch = { start: first, end: first, excessMisses: 0 };
  let start = first;
  let excessMisses = 0;
  for (let i = first; i < spans.length; i++) {
    const { count, coverage } = countsOf([spans[i].evidence], auditsOnly);
    if (count > 0) excessMisses += count * (1 - coverage - allowed);
    if (excessMisses > deepest.excessMisses) deepest = { start, end: i + 1, excessMisses };
    if (excessMisses > 0) continue;
    start = i + 1;
    excessMisses = 0;
  }
  return deepest;
}
