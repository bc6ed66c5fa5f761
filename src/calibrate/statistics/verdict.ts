import type { CoverageCounts } from '../../conformal/metrics.js';
import type { Alert, AlertKind } from '../../records/alert.js';
import type { SetStatus } from '../../records/records.js';
import { FEWEST_CHECKED_LABELS, type Verdict } from '../../records/summary.js';

const FAILING_KINDS: readonly AlertKind[] = ['coverage', 'unreachable', 'decision-error'];
/** People look often, so a 95% interval would cry wolf at one look in forty. This is one in a thousand. */
const SHORTFALL_Z = 3.1;

export interface Evidence {
  status: SetStatus;
  recent: CoverageCounts;
  /** Labels for sets that were not warming. A set of every class proves nothing. */
  calibratedLabels: number;
  unverifiedShare: number;
  alpha: number;
  /** A class falls far short, though the promise is made for each class. */
  failsClass: boolean;
  /** The open alerts that concern the model. */
  alerts: readonly Alert[];
}

/** Only the sequential tests behind the alerts, which stay valid under watching, can call a model failing. */
export function verdictOf({
  status,
  recent,
  calibratedLabels,
  unverifiedShare,
  alpha,
  failsClass,
  alerts,
}: Evidence): Verdict {
  if (status === 'unreachable' || alerts.some(({ kind }) => FAILING_KINDS.includes(kind))) return 'failing';
  if (alerts.length > 0 || failsClass || recent.interval(SHORTFALL_Z).high < 1 - alpha) return 'watch';
  if (status === 'warming') return 'warming';
  const isChecked =
    Math.min(recent.count, calibratedLabels) >= FEWEST_CHECKED_LABELS && unverifiedShare === 0;
  return isChecked ? 'on-target' : 'unchecked';
}
