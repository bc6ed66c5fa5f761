import { binOf } from '../../conformal/confidence-grid.js';
import { type CoverageCounts, SIZE_STRATA } from '../../conformal/metrics.js';
import {
  type ActedOn,
  type DecisionFigures,
  type ErrorFigures,
  MOST_UNVERIFIED_SHARE,
  type ModelBrief,
} from '../../records/summary.js';
import { BINS_PER_STEP, BY_DIFFICULTY, stepOfCell } from '../traffic/cells.js';
import type { Standing } from '../traffic/label-skew.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import type { Skews } from './describe-traffic.js';
import type { ModelStatistics } from './model-statistics.js';

type Period = 'total' | 'recent';

/** How often it is wrong to act on a decision, and on a set of one class. */
export function describeActing(
  statistics: ModelStatistics,
  calibration: ModelCalibration,
  skews: Skews,
): Pick<ModelBrief, 'singleClass' | 'decisions'> {
  const { counts, current } = statistics;
  const smallest = current[0].bySize.rows.get(SIZE_STRATA[0]);
  const isSingleClass = (cell: number): boolean => BY_DIFFICULTY.lineOf(cell) === 1;
  return {
    singleClass: {
      share: counts.predictions > 0 ? counts.setSizes[1] / counts.predictions : null,
      ...errorsOf((period) => {
        const standing = standingOf(skews, period, isSingleClass);
        if (standing === 'unverified') return 'withheld';
        return standing === 'weighted'
          ? skews[period]?.counts(0, isSingleClass)
          : smallest?.[period].withoutEmptySets();
      }),
    },
    decisions: describeDecisions(statistics, calibration, skews),
  };
}

function describeDecisions(
  { counts, decisions }: ModelStatistics,
  { decider, audits, settings, predictions }: ModelCalibration,
  skews: Skews,
): DecisionFigures | null {
  if (!decisions || !decider) return null;
  const { maxError, since, decided, audited, ignoredLabels } = decisions.counts;
  const status = decider.statusAt(predictions);
  const auditsOnly = settings.auditRate > 0 && audits.auditsOnly;
  const cut = decider.cutAt(predictions) ?? decider.withheldCut;
  const isDecided = (cell: number): boolean =>
    !cut || stepOfCell(cell) * BINS_PER_STEP >= binOf(cut.confidence);
  return {
    maxError,
    auditRate: settings.auditRate,
    status,
    confidence: (status === 'deciding' && decider.cutAt(predictions)?.confidence) || null,
    decided,
    audited,
    share: counts.predictions > since ? decided / (counts.predictions - since) : null,
    // Audits are a fair sample by design. Cells do not say which events were decided, so no weights can mend others.
    ...errorsOf((period) =>
      auditsOnly || standingOf(skews, period, isDecided) === 'fair' ? decisions.checked[period] : 'withheld',
    ),
    auditsOnly,
    ignoredLabels,
  };
}

/** Cells do not say which events were of an unlabelled group, so any of them may have been. */
function standingOf(skews: Skews, period: Period, isIncluded: (cell: number) => boolean): Standing {
  if (skews.groups[period] > MOST_UNVERIFIED_SHARE) return 'unverified';
  return skews[period]?.standingIn(isIncluded) ?? 'fair';
}

type Checked = CoverageCounts | 'withheld' | undefined;

function errorsOf(checkedIn: (period: Period) => Checked): Omit<ActedOn, 'share'> {
  const [total, recent] = [checkedIn('total'), checkedIn('recent')];
  const isWithheld = total === 'withheld' || recent === 'withheld';
  return { total: errorOf(total), recent: errorOf(recent), ...(isWithheld ? { withheld: true } : {}) };
}

function errorOf(counts: Checked): ErrorFigures | null {
  if (!counts || counts === 'withheld' || counts.count === 0) return null;
  const { low, high } = counts.interval();
  return { labelled: counts.count, error: 1 - counts.coverage, low: 1 - high, high: 1 - low };
}
