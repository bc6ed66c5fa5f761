import type { CoverageCounts } from '../../conformal/metrics.js';
import type { Alert } from '../../records/alert.js';
import type { SetStatus } from '../../records/records.js';
import type {
  AlphaBrief,
  AlphaDetail,
  BreakdownFigures,
  HistoryPoint,
  Judged,
  ModelBrief,
  ModelDetail,
} from '../../records/summary.js';
import { supportedCoverage } from '../../records/summary.js';
import { SET_SIZE_BINS } from '../../records/tally.js';
import type { Calibrator } from '../calibrator.js';
import { NO_UNLABELLED_GROUPS } from '../traffic/unlabelled-groups.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import type { Stratum } from '../windows/stratum.js';
import type { AlphaStatistics } from './alpha-statistics.js';
import type { Breakdown } from './breakdown.js';
import { describeActing } from './describe-decisions.js';
import { describeTraffic, type Skews, skewsOf } from './describe-traffic.js';
import type { Span } from './history.js';
import { shortClassesOf } from './short-classes.js';
import { verdictOf } from './verdict.js';

const RECENT_LABELS = 1000;
const SCORE_BINS = 30;

export function ratio(part: number, whole: number): number | null {
  return whole > 0 ? part / whole : null;
}

export function describeBrief(calibrator: Calibrator, model: string, openAlerts: Alert[]): ModelBrief {
  const calibration = calibrator.calibrationOf(model);
  const statistics = calibrator.statistics.statisticsOf(model);
  const { counts, current, earlier, isForgotten } = statistics;
  const [first, ...later] = current;
  const { alpha, threshold, plainThreshold } = first.spanEnd(calibration);
  const status = calibration.settings.by
    ? statusOfStrata(calibration)
    : calibration.pooled.current.statuses[0];
  const alerts = openAlerts.filter((alert) => alert.model === undefined || alert.model === model);
  const labelled = statistics.all.filter((figures) => figures.counts.lastLabel > 0);
  const lastLabelAtMs = Math.max(0, ...labelled.map((figures) => figures.counts.lastLabelAtMs));
  const skews = skewsOf(calibration, statistics, alerts);
  const traffic = describeTraffic(calibration, statistics, skews);
  // A class's figures are not weighted to match the traffic, so under a skew they prove nothing.
  const shortClasses = skews.total || skews.recent ? [] : shortClassesOf(first.byClass, alpha);
  return {
    model,
    verdict: verdictOf({
      // A forgotten model is judged on the sets that it made, not on the window that it has lost.
      status: isForgotten ? 'calibrated' : status,
      recent: skews.recent?.counts(0) ?? first.history.latest(RECENT_LABELS, alpha),
      unverifiedShare: traffic.unverifiedShare,
      calibratedLabels: first.total.count - first.counts.warmingLabels,
      alpha,
      failsClass: calibration.settings.by === 'class' && shortClasses.length > 0,
      alerts,
    }),
    shortClasses,
    status,
    ...(isForgotten ? { forgotten: true } : {}),
    predictions: counts.predictions,
    warmingSets: counts.warming,
    meanSetSize: ratio(counts.setSizeSum, counts.predictions),
    ...alphaBrief(first, skews),
    ...traffic,
    more: later.map((figures, i) => {
      const brief = alphaBrief(figures, skews, i + 1);
      return {
        ...brief,
        coverage: brief.total?.skew ? supportedCoverage(brief.total) : coverageWithUnsized(figures),
      };
    }),
    earlier: earlier.map((figures) =>
      alphaBrief(figures, { groups: NO_UNLABELLED_GROUPS, abandonedShare: 0, stalledShare: 0 }),
    ),
    ...describeActing(statistics, calibration, skews),
    amended: { ...counts.amended },
    unlistedLabels: counts.unlistedLabels,
    lastLabelAtMs: labelled.length > 0 ? lastLabelAtMs : null,
    activeAtMs: Math.max(lastLabelAtMs, calibration.isActive ? calibrator.nowMs : calibration.activeAtMs),
    calibrationCount: calibration.pooled.window.size,
    threshold: finite(threshold),
    plainThreshold: finite(plainThreshold),
  };
}

export function describeDetail(calibrator: Calibrator, model: string): ModelDetail {
  const calibration = calibrator.calibrationOf(model);
  const statistics = calibrator.statistics.statisticsOf(model);
  const [first, ...others] = statistics.all;
  return {
    ...alphaDetail(first, calibration),
    otherAlphas: others.map((figures) => ({ alpha: figures.alpha, ...alphaDetail(figures, calibration) })),
    setSizes: SET_SIZE_BINS.map((largest, bin) => ({
      from: bin === 0 ? 0 : SET_SIZE_BINS[bin - 1] + 1,
      to: finite(largest),
      count: statistics.counts.setSizes[bin],
    })),
    settings: calibration.settings.record,
    scores: scoreHistogram(calibration.pooled),
  };
}

function alphaBrief({ alpha, counts, history, total }: AlphaStatistics, skews: Skews, place = 0): AlphaBrief {
  const recent = history.latest(RECENT_LABELS, alpha);
  return {
    alpha,
    total:
      total.count > 0 ? { ...judgedUnderSkew(total, skews, 'total', place), labelled: total.count } : null,
    recent: recent.count > 0 ? judgedUnderSkew(recent, skews, 'recent', place) : null,
    warmingLabels: counts.warmingLabels,
  };
}

function coverageWithUnsized({ counts, total }: AlphaStatistics): number | null {
  const { weight, coveredWeight } = total.save();
  return ratio(coveredWeight + counts.unsizedCoveredWeight, weight + counts.unsizedWeight);
}

function alphaDetail(figures: AlphaStatistics, calibration: ModelCalibration): AlphaDetail {
  const { by, missRates } = calibration.settings;
  const at = missRates.findIndex(({ alpha }) => alpha === figures.alpha);
  const ownWindow = (name: string): Pick<BreakdownFigures, 'status' | 'threshold'> => {
    const { statuses, thresholds } = calibration.stratumOf(name).current;
    return { status: statuses[at], threshold: finite(thresholds[at]) };
  };
  const windowOf = (kind: typeof by): typeof ownWindow | undefined =>
    by === kind && at >= 0 ? ownWindow : undefined;
  const isSkewed = Boolean(calibration.traffic.skew('total') ?? calibration.traffic.skew('recent'));
  // Rows are not weighted to match the traffic, so under a skew they say nothing sure about it.
  const supported = (row: BreakdownFigures): BreakdownFigures =>
    isSkewed
      ? { ...row, total: { ...row.total, low: 0, high: 1 }, recent: { ...row.recent, low: 0, high: 1 } }
      : row;
  return {
    history: figures.spans(calibration).map((span, i, spans) => historyPoint(span, spans[i - 1])),
    byClass: worstFirst(figures.byClass, windowOf('class')).map(supported),
    byGroup: worstFirst(figures.byGroup, windowOf('group')).map(supported),
    bySetSize: worstFirst(figures.bySize).map(supported),
  };
}

function finite(value: number): number | null {
  return value < Infinity ? value : null;
}

function judged(counts: CoverageCounts): Judged {
  const { count, coverage, meanSetSize } = counts;
  return { labelled: count, weight: counts.save().weight, coverage, ...counts.interval(), meanSetSize };
}

/** The interval allows the events that no labels speak for to be all covered or all missed. */
function judgedUnderSkew(
  asLabelled: CoverageCounts,
  skews: Skews,
  period: 'total' | 'recent',
  placeOfAlpha: number,
): Judged {
  const plain = judged(asLabelled);
  const skew = skews[period];
  const unverifiedShare = Math.max(skew?.gaps.share ?? 0, skews.groups[period], skews.abandonedShare);
  if (!skew && unverifiedShare === 0) return plain;
  const figures = skew ? judged(skew.counts(placeOfAlpha)) : plain;
  return {
    ...figures,
    low: (1 - unverifiedShare) * figures.low,
    high: (1 - unverifiedShare) * figures.high + unverifiedShare,
    skew: { unverifiedShare, labelledWeight: plain.weight, labelledCoverage: plain.coverage },
  };
}

function historyPoint({ counts, end, isCloseUp }: Span, before: Span | undefined): HistoryPoint {
  const { count, weight, squaredWeight } = counts.save();
  return {
    atLabel: end.atLabel,
    timeMs: end.timeMs,
    alpha: end.alpha,
    labelled: count,
    warmingLabels: end.warmingLabels - (before?.end.warmingLabels ?? 0),
    weight,
    effectiveLabels: weight ** 2 / squaredWeight,
    coverage: counts.coverage,
    meanSetSize: counts.meanSetSize,
    threshold: finite(end.threshold),
    plainThreshold: finite(end.plainThreshold),
    ...(isCloseUp ? { closeUp: true } : {}),
  };
}

/** `windowOf` is given where each row has a window of its own. */
function worstFirst(
  { rows }: Breakdown,
  windowOf?: (name: string) => Partial<BreakdownFigures>,
): BreakdownFigures[] {
  return Array.from(rows, ([name, row]): BreakdownFigures => {
    const figures = { name, total: judged(row.total), recent: judged(row.recent) };
    return name === null ? figures : { ...figures, ...windowOf?.(name) };
  }).sort((a, b) => a.total.coverage - b.total.coverage);
}

function statusOfStrata({ establishedStrata }: ModelCalibration): SetStatus {
  const statuses = new Set(establishedStrata.map(({ current }) => current.statuses[0]));
  return (['unreachable', 'calibrated'] as const).find((status) => statuses.has(status)) ?? 'warming';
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
