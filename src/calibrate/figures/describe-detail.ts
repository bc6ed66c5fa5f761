import type { CoverageCounts } from '../../conformal/metrics.js';
import { countsOf, labelsIn } from '../../records/evidence.js';
import type {
  AlphaDetail,
  BreakdownFigures,
  HistoryPoint,
  Judged,
  ModelDetail,
} from '../../records/summary.js';
import { SET_SIZE_BINS } from '../../records/tally.js';
import type { AlphaStatistics } from '../statistics/alpha-statistics.js';
import type { Breakdown } from '../statistics/breakdown.js';
import type { Span } from '../statistics/history.js';
import type { ModelStatistics } from '../statistics/model-statistics.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import type { Stratum } from '../windows/stratum.js';
import { withForecasts } from './describe-intervals.js';
import { finite, isFairSample, judgedOf, type Readings } from './judged.js';

const SCORE_BINS = 30;
const SKEWED =
  'Some kinds of case are checked more often than others, so the checked ones alone would mislead.';
const DOUBTED = 'The labels depend on the sets, so they would mislead.';

/** Charts and tables do not know an event's kind. So they stand for the traffic only where labels treat all kinds alike. */
export interface Basis {
  auditsOnly: boolean;
  isDoubted: boolean;
  isTotalFair: boolean;
  /** The sequence from which that holds, and how many labels it holds for. Both are infinite if it always or never does. */
  evenFrom: number;
  evenLabels: number;
}

export function basisOf({ total, recent }: Readings): Basis {
  const trust = { auditsOnly: total.auditsOnly, isDoubted: total.doubt.trusted === 'none' };
  const even = recent.evenPeriods.length < recent.periods.length ? [] : total.evenPeriods;
  if (even.length === total.periods.length && total.doubtedEnd === 0)
    return { ...trust, isTotalFair: isFairSample(total), evenFrom: -Infinity, evenLabels: Infinity };
  const evenLabels = even.reduce((sum, { period }) => sum + labelsIn(period.labels), 0);
  return {
    ...trust,
    isTotalFair: false,
    evenFrom: evenLabels > 0 ? even[0].period.from : Infinity,
    evenLabels,
  };
}

export function describeDetail(
  statistics: ModelStatistics,
  calibration: ModelCalibration,
  readings: Readings,
): ModelDetail {
  const basis = basisOf(readings);
  const [first, ...others] = statistics.all;
  const detail: ModelDetail = {
    ...alphaDetail(first, calibration, basis),
    otherAlphas: others.map((figures) => ({
      alpha: figures.alpha,
      ...alphaDetail(figures, calibration, basis),
    })),
    setSizes: SET_SIZE_BINS.map((largest, bin) => ({
      from: bin === 0 ? 0 : SET_SIZE_BINS[bin - 1] + 1,
      to: finite(largest),
      count: statistics.counts.setSizes[bin],
    })),
    settings: calibration.settings.record,
    scores: scoreHistogram(calibration.pooled),
  };
  return calibration.settings.hasWidths ? withForecasts(detail, statistics) : detail;
}

function alphaDetail(figures: AlphaStatistics, calibration: ModelCalibration, basis: Basis): AlphaDetail {
  const { by, isPerTruth, missRates, ownMissRates } = calibration.settings;
  const at = missRates.findIndex(({ alpha }) => alpha === figures.alpha);
  const rowsOf = (breakdown: Breakdown, hasOwnWindows: boolean): BreakdownFigures[] =>
    describeRows(breakdown, basis).map((row) => {
      if (row.name === null || !hasOwnWindows || at < 0) return row;
      const { statuses, thresholds } = calibration.thresholdsOf(calibration.stratumOf(row.name));
      const own = ownMissRates.get(row.name);
      return {
        ...row,
        ...(own && { alpha: own.alpha }),
        status: statuses[at],
        threshold: finite(thresholds[at]),
      };
    });
  const members = figures.byMember ? describeRows(figures.byMember, basis) : [];
  const precisions = new Map(members.map(({ name, ...precision }) => [name, precision]));
  const withPrecision = (row: BreakdownFigures): BreakdownFigures =>
    row.name !== null && precisions.has(row.name) ? { ...row, precision: precisions.get(row.name) } : row;
  const isWithheld = basis.evenLabels === 0;
  return {
    withheld: isWithheld ? (basis.isDoubted ? DOUBTED : SKEWED) : null,
    history: historyOf(
      figures.spans(calibration),
      basis.auditsOnly,
      isWithheld ? Infinity : basis.evenLabels,
    ),
    byClass: rowsOf(figures.byTruth, isPerTruth).map(withPrecision),
    byGroup: rowsOf(figures.byGroup, by === 'group'),
    bySetSize: rowsOf(figures.bySize, false),
  };
}

/** The lowest coverage comes first. Where a row's labels do not stand for its traffic, its interval runs from 0 to 1. */
function describeRows({ rows }: Breakdown, { auditsOnly, isTotalFair, evenFrom }: Basis): BreakdownFigures[] {
  const supported = (counts: CoverageCounts, isFair: boolean): Judged =>
    isFair ? judgedOf(counts) : { ...judgedOf(counts), low: 0, high: 1 };
  const described: BreakdownFigures[] = [];
  for (const [name, { earlier, previous, current, previousFrom }] of rows) {
    const all = countsOf([earlier, previous, current], auditsOnly);
    if (all.count === 0) continue;
    const latest = countsOf([previous, current], auditsOnly);
    const total = supported(all, isTotalFair);
    // The earlier labels stand in if all recent ones have been withdrawn.
    described.push({
      name,
      total,
      recent: latest.count > 0 ? supported(latest, previousFrom >= evenFrom) : total,
    });
  }
  return described.sort((a, b) => a.total.coverage - b.total.coverage);
}

/** The points of the latest spans that hold no more than this many labels. */
function historyOf(spans: readonly Span[], auditsOnly: boolean, mostLabels: number): HistoryPoint[] {
  const points: HistoryPoint[] = [];
  let labels = 0;
  for (let at = spans.length - 1; at >= 0; at--) {
    const { evidence, end, isCloseUp } = spans[at];
    labels += labelsIn(evidence);
    if (labels > mostLabels) break;
    const counts = countsOf([evidence], auditsOnly);
    const { count, weight, squaredWeight } = counts.save();
    if (count === 0) continue;
    points.push({
      atLabel: end.atLabel,
      timeMs: end.timeMs,
      alpha: end.alpha,
      labelled: count,
      warmingLabels: end.warmingLabels - (spans[at - 1]?.end.warmingLabels ?? 0),
      weight,
      effectiveLabels: weight ** 2 / squaredWeight,
      coverage: counts.coverage,
      meanSetSize: counts.meanSetSize,
      threshold: finite(end.threshold),
      plainThreshold: finite(end.plainThreshold),
      ...(isCloseUp ? { closeUp: true } : {}),
    });
  }
  return points.reverse();
}

/** Read off the sorted window, so it is exact and costs nothing per label. */
function scoreHistogram({ window, current }: Stratum): ModelDetail['scores'] {
  const finiteShare = 1 - window.pValue(Infinity);
  if (finiteShare === 0) return [];
  const top = Math.ceil(Math.max(1, finite(current.thresholds[0]) ?? 1) * 11) / 10;
  const edges = Array.from({ length: SCORE_BINS + 1 }, (_, bin) => (bin * top) / SCORE_BINS);
  return edges.map((from, bin) => {
    const to = edges[bin + 1] ?? Infinity;
    // Rounding can leave a score a hair under zero.
    const atLeastFrom = bin === 0 ? 1 : window.pValue(from);
    return { from, to: finite(to), share: (atLeastFrom - window.pValue(to)) / finiteShare };
  });
}
