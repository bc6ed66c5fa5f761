import type { Alert } from '../../records/alert.js';
import type { SetStatus } from '../../records/records.js';
import { type AlphaBrief, type ModelBrief, type Share, supportedCoverage } from '../../records/summary.js';
import { RECENT_LABELS } from '../ledger/ledger.js';
import { PRECISION, RECALL } from '../ledger/period.js';
import { Reading } from '../ledger/reading.js';
import type { Doubt } from '../ledger/reviewers.js';
import type { AlphaStatistics } from '../statistics/alpha-statistics.js';
import { type ModelStatistics, sizedOf } from '../statistics/model-statistics.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { describeDecisions, describeSingles } from './describe-decisions.js';
import { basisOf } from './describe-detail.js';
import { describeEvidence } from './describe-evidence.js';
import { missesOf } from './describe-intervals.js';
import { finite, judgedTraffic, type Readings, ratio, setsAt } from './judged.js';
import { shortClassesOf } from './short-classes.js';
import { concernOf, verdictOf } from './verdict.js';

const NO_SINGLES = { share: null, recentShare: null, total: null, recent: null };

/** One model, as the Calibrator holds it. */
export interface Subject {
  model: string;
  statistics: ModelStatistics;
  calibration: ModelCalibration;
  /** The open alerts that concern it. */
  alerts: readonly Alert[];
  /** Another model's, if they share their labels. */
  doubt?: Doubt;
}

/** With an alpha, only for the periods in which sets were made at it. */
export function readingsOf({ statistics: { ledger }, alerts, doubt }: Subject, alpha?: number): Readings {
  const haveStopped = alerts.some(({ kind }) => kind === 'labels-stalled');
  return {
    total: Reading.of(ledger, { labels: Infinity, alpha, haveStopped, doubt }),
    recent: Reading.of(ledger, { labels: RECENT_LABELS, alpha, haveStopped, doubt }),
  };
}

export function describeBrief(subject: Subject, readings: Readings, nowMs: number): ModelBrief {
  const { model, statistics, calibration, alerts } = subject;
  const { counts, current, earlier, isForgotten } = statistics;
  const [first, ...later] = current;
  const { alpha, threshold, plainThreshold } = first.spanEnd(calibration);
  const { task, hasWidths, isPerTruth, ownMissRates } = calibration.settings;
  const status = statusOf(calibration);
  const labelled = statistics.all.filter(({ state }) => state.lastLabel > 0);
  const lastLabelAtMs = Math.max(0, ...labelled.map(({ state }) => state.lastLabelAtMs));
  const atFirst = alphaBrief(first, readings);
  const evidence = describeEvidence(statistics, calibration, readings);
  const decisions = describeDecisions(statistics, calibration, readings);
  const basis = basisOf(readings);
  const shortClasses = hasWidths
    ? []
    : shortClassesOf(first.byTruth, (name) => ownMissRates.get(name)?.alpha ?? alpha, basis);
  const concern = concernOf({
    recent: setsAt(readings.recent, alpha).counts,
    alpha: Math.max(alpha, ...Array.from(ownMissRates.values(), (own) => own.alpha)),
    failsClass: isPerTruth && shortClasses.length > 0,
    decisions,
    spans: first.state.history.spans,
    auditsOnly: readings.total.auditsOnly,
  });
  return {
    model,
    task,
    verdict: verdictOf({
      // A forgotten model is judged on the sets that it made, not on the window that it has lost.
      status: isForgotten ? 'calibrated' : status,
      alerts,
      concern,
      checkedLabels: Math.min(
        atFirst.recent?.labelled ?? 0,
        (atFirst.total?.labelled ?? 0) - atFirst.warmingLabels,
      ),
      isVerified: evidence.unverifiedShare === 0 && evidence.advice === null,
    }),
    concern,
    shortClasses,
    status,
    ...(isForgotten ? { forgotten: true } : {}),
    predictions: counts.predictions,
    warmingSets: counts.warming,
    meanSetSize: ratio(counts.setSizeSum, sizedOf(counts)),
    ...(hasWidths && { misses: missesOf(first.byTruth, basis) }),
    ...atFirst,
    ...evidence,
    more: later.map((figures) => {
      const brief = alphaBrief(figures, readings);
      return { ...brief, coverage: supportedCoverage(brief.total) };
    }),
    earlier: earlier.map((figures) => alphaBrief(figures, readingsOf(subject, figures.alpha))),
    singleClass: task === 'classification' ? describeSingles(statistics, readings) : NO_SINGLES,
    decisions,
    firstLabels: { ...counts.firstLabels },
    amended: { ...counts.amended },
    unlistedLabels: counts.unlistedLabels,
    unlistedLabelExample: counts.unlistedLabels > 0 ? counts.unlistedLabelExample : null,
    lastLabelAtMs: labelled.length > 0 ? lastLabelAtMs : null,
    activeAtMs: Math.max(lastLabelAtMs, calibration.isActive ? nowMs : calibration.activeAtMs),
    calibrationCount: calibration.pooled.window.size,
    threshold: finite(threshold),
    plainThreshold: finite(plainThreshold),
  };
}

function alphaBrief(
  { state: { alpha, warmingLabels } }: AlphaStatistics,
  { total, recent }: Readings,
): AlphaBrief {
  const shareOf = (measure?: number): Share => ({
    total: judgedTraffic(total, alpha, measure),
    recent: judgedTraffic(recent, alpha, measure),
  });
  const hasTags = total.periods.some(({ period }) => period.tables.some((table) => table.hasTags));
  const ofTags = hasTags && { recall: shareOf(RECALL), precision: shareOf(PRECISION) };
  return { alpha, ...shareOf(), warmingLabels: total.doubtedEnd > 0 ? 0 : warmingLabels, ...ofTags };
}

function statusOf(calibration: ModelCalibration): SetStatus {
  const strata = calibration.settings.by ? calibration.establishedStrata : [calibration.pooled];
  const statuses = new Set(strata.map((stratum) => calibration.thresholdsOf(stratum).statuses[0]));
  return (['unreachable', 'calibrated'] as const).find((status) => statuses.has(status)) ?? 'warming';
}
