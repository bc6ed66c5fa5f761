import {
  type BriefSummary,
  type DetailFilter,
  isOpen,
  MOST_UNVERIFIED_SHARE,
  type ModelBrief,
  NO_DETAIL,
  type Summary,
  VERDICTS,
} from '../records/summary.js';
import type { Calibrator } from './calibrator.js';
import { borrowedDoubt, borrowersOf, distrustBorrowedLabels } from './figures/borrowed-labels.js';
import { describeComparisons } from './figures/describe-comparisons.js';
import { describeDetail } from './figures/describe-detail.js';
import { describeBrief, readingsOf, type Subject } from './figures/describe-model.js';
import { type Readings, ratio } from './figures/judged.js';
import type { Doubt } from './ledger/reviewers.js';
import { addTraffic } from './statistics/statistics.js';

export type * from '../records/summary.js';

/** Even with the longest names, this many models and alerts fit one Kafka message of the default size. */
const MOST_IN_BRIEF = 50;

/** Detail is nearly all of the cost, so a caller that needs little of it can say so. The rest is left empty. */
export function summarize(calibrator: Calibrator, wantsDetail: DetailFilter = () => true): Summary {
  const { summary, readings } = overview(calibrator);
  const models = summary.models.map((brief, place) => {
    const { model } = brief;
    if (!wantsDetail(brief, place)) return { ...brief, ...NO_DETAIL };
    const [statistics, calibration] = [
      calibrator.statistics.statisticsOf(model),
      calibrator.calibrationOf(model),
    ];
    return { ...brief, ...describeDetail(statistics, calibration, readings.get(model) as Readings) };
  });
  return { ...summary, models };
}

export function briefSummary(calibrator: Calibrator): BriefSummary {
  const { summary } = overview(calibrator);
  const alerts = summary.alerts
    .sort((a, b) => Number(isOpen(a)) - Number(isOpen(b)) || a.id - b.id)
    .slice(-MOST_IN_BRIEF)
    .sort((a, b) => a.id - b.id);
  return { ...summary, alerts, models: summary.models.slice(0, MOST_IN_BRIEF) };
}

function overview(calibrator: Calibrator): { summary: BriefSummary; readings: Map<string, Readings> } {
  const { statistics, settings } = calibrator;
  const { counters, totals, comparisons } = statistics;
  const alerts = calibrator.alerts.listWithLatestFigures();
  const openAlerts = alerts.filter(isOpen);
  const borrowers = borrowersOf(statistics);
  const doubts = new Map<string, Doubt | undefined>();
  for (const [model, lender] of borrowers)
    doubts.set(model, doubts.get(model) ?? borrowedDoubt(statistics, model, lender));
  const subjects = [...statistics.models.keys()].sort().map(
    (model): Subject => ({
      model,
      statistics: statistics.statisticsOf(model),
      calibration: calibrator.calibrationOf(model),
      alerts: openAlerts.filter((alert) => alert.model === undefined || alert.model === model),
      doubt: doubts.get(model),
    }),
  );
  const readings = new Map(subjects.map((subject) => [subject.model, readingsOf(subject)]));
  for (const [model, lender] of borrowers)
    distrustBorrowedLabels(readings.get(model) as Readings, readings.get(lender) as Readings);
  const models = subjects
    .map(
      (subject): ModelBrief =>
        describeBrief(subject, readings.get(subject.model) as Readings, calibrator.nowMs),
    )
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const traffic = { ...totals.forgotten };
  const coverages = Array.from(readings.values(), ({ total }) => addTraffic(traffic, total));
  const { verified, covered, unverified } = traffic;
  // Scaling a lone model's labels to its traffic, and back, would change the last digit.
  const isLone = coverages.length === 1 && totals.forgotten.verified === 0;
  const coverage = isLone ? coverages[0] : ratio(covered, verified);
  const hasWidths = subjects.some(({ calibration }) => calibration.settings.hasWidths);
  const loneSize = models.length === 1 ? models[0].meanSetSize : null;
  const summary: BriefSummary = {
    predictions: totals.predictions,
    labelled: totals.labelled,
    refused: counters.refused,
    coverage: unverified > MOST_UNVERIFIED_SHARE * (verified + unverified) ? null : coverage,
    // Widths have units, so they are never averaged with another model's sizes.
    meanSetSize: hasWidths ? loneSize : ratio(totals.setSizeSum, totals.predictions),
    alpha: settings.missRates[0].alpha,
    by: settings.by ?? null,
    counters: {
      ...counters,
      unlistedLabels: totals.unlistedLabels,
      withdrawnUnlistedLabels: totals.withdrawnUnlisted,
    },
    labelDelayMs: statistics.delaysMs.read(),
    alerts,
    comparisons: describeComparisons(comparisons, readings, models),
    modelCount: models.length,
    models,
  };
  return { summary, readings };
}
