import type { ActedOn, DecisionFigures } from '../../records/summary.js';
import { AUDITED, DECIDED, handlingOf, sizeOf } from '../ledger/kinds.js';
import { FIRST_ALPHA, TOP_ANSWER } from '../ledger/period.js';
import type { Estimate, Filter, Reading } from '../ledger/reading.js';
import type { ModelStatistics } from '../statistics/model-statistics.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { basisOf } from './describe-detail.js';
import { errorOf, intervalOf, type Readings, ratio } from './judged.js';
import { shortClassesOf } from './short-classes.js';

/** Up to this share, the interval of an error only widens. Past it, the interval would be most of what it says. */
const MOST_UNVERIFIED_SHARE_OF_ERRORS = 0.05;

/** A class is named if far more than this share of it is decided wrongly, or than the limit if that is higher. */
const TOLERATED_SHARE = 0.15;

const isSingle: Filter = (kind) => sizeOf(kind) === 1;
const isDecided: Filter = (kind) => handlingOf(kind) === DECIDED;

/** How often it is wrong to act on a set of one. */
export function describeSingles({ counts }: ModelStatistics, readings: Readings): ActedOn {
  return {
    share: ratio(counts.setSizes[1], counts.predictions),
    recentShare: readings.recent.shareOf(isSingle),
    ...errorsOf(readings, (reading) =>
      reading.estimate(({ alphas }) => (alphas.length > 0 ? FIRST_ALPHA : -1), isSingle),
    ),
  };
}

export function describeDecisions(
  { counts, decisions, wrongDecisions, ledger }: ModelStatistics,
  { decider, settings, predictions }: ModelCalibration,
  readings: Readings,
): DecisionFigures | null {
  if (!decisions || !wrongDecisions || !decider) return null;
  const { maxError, since, decided, audited } = decisions;
  const { boundary, periods } = ledger.state;
  const status = decider.statusAt(predictions);
  const checked = periods
    .filter(({ from }) => from > boundary)
    .map(({ audits }) => audits.labels - audits.audits);
  const { auditsOnly } = readings.total;
  return {
    maxError,
    auditRate: settings.auditRate,
    status,
    confidence: (status === 'deciding' && decider.cutAt(predictions)?.confidence) || null,
    decided,
    audited,
    share: ratio(decided, counts.predictions - since),
    recentShare: readings.recent.shareOf(isDecided, boundary),
    ...errorsOf(readings, (reading) =>
      reading.estimate(
        () => TOP_ANSWER,
        (kind, from) =>
          from > boundary && (isDecided(kind, from) || (reading.auditsOnly && handlingOf(kind) === AUDITED)),
      ),
    ),
    wronglyDecided: shortClassesOf(
      wrongDecisions,
      () => Math.max(TOLERATED_SHARE, maxError),
      basisOf(readings),
    ).map(({ coverage, ...named }) => ({ ...named, share: 1 - coverage })),
    auditsOnly,
    ignoredLabels: auditsOnly ? checked.reduce((sum, labels) => sum + labels, 0) : 0,
  };
}

function errorsOf(
  readings: Readings,
  estimateIn: (reading: Reading) => Estimate,
): Pick<ActedOn, 'total' | 'recent' | 'withheld'> {
  const estimates = [readings.total, readings.recent].map(estimateIn);
  const isWithheld = ({ unverifiedShare }: Estimate): boolean =>
    unverifiedShare > MOST_UNVERIFIED_SHARE_OF_ERRORS;
  const [total, recent] = estimates.map((each) =>
    isWithheld(each) ? null : errorOf(each.counts, intervalOf(each)),
  );
  return { total, recent, ...(estimates.some(isWithheld) ? { withheld: true } : {}) };
}
