import { countsOf } from '../../records/evidence.js';
import type { ModelBrief, ModelDetail } from '../../records/summary.js';
import { describeForecast } from '../../tasks/index.js';
import type { Breakdown } from '../statistics/breakdown.js';
import type { ModelStatistics } from '../statistics/model-statistics.js';

/** A number's truth is the half of the interval that it fell in, so each row's misses are beyond one end. */
export function missesOf(
  { rows }: Breakdown,
  { auditsOnly, isTotalFair }: { auditsOnly: boolean; isTotalFair: boolean },
): ModelBrief['misses'] {
  const [below, above] = ['below', 'above'].map((half) => {
    const row = rows.get(half);
    return countsOf(row ? [row.earlier, row.previous, row.current] : [], auditsOnly).save();
  });
  const weight = below.weight + above.weight;
  if (!isTotalFair || weight === 0 || rows.has(null)) return null;
  return {
    below: (below.weight - below.coveredWeight) / weight,
    above: (above.weight - above.coveredWeight) / weight,
  };
}

/** Puts the latest forecasts in the place of what is binned for classes, in bins that mean nothing in another unit. */
export function withForecasts(detail: ModelDetail, { latest }: ModelStatistics): ModelDetail {
  const unbinned = { byClass: [], bySetSize: [] };
  return {
    ...detail,
    ...unbinned,
    otherAlphas: detail.otherAlphas.map((each) => ({ ...each, ...unbinned })),
    setSizes: [],
    scores: [],
    forecasts: latest.shown.map(({ group, details }) => ({ ...describeForecast(details), group })),
  };
}
