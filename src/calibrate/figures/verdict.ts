import type { CoverageCounts } from '../../conformal/metrics.js';
import type { Alert, AlertKind } from '../../records/alert.js';
import { EvidenceSum } from '../../records/evidence.js';
import { quote } from '../../records/read-fields.js';
import type { SetStatus } from '../../records/records.js';
import { type DecisionFigures, FEWEST_CHECKED_LABELS, type Verdict } from '../../records/summary.js';
import type { Span } from '../statistics/history.js';

const FAILING_KINDS: readonly AlertKind[] = ['coverage', 'unreachable', 'decision-error'];
/** People look often, so a 95% interval would cry wolf at one look in forty. This is one in a thousand. */
const SHORTFALL_Z = 3.1;
/** Sets have grown if those of the latest spans are this many times the size of the smallest earlier stretch. */
const GROWTH = { times: 2.5, labels: 500 };

export interface Grounds {
  status: SetStatus;
  /** The open alerts that concern the model. */
  alerts: readonly Alert[];
  concern: string | null;
  /** Recent labels for sets that were not warming. A set that holds everything proves nothing. */
  checkedLabels: number;
  /** Whether labels speak for all of the traffic that it answers for. */
  isVerified: boolean;
}

/** Only the sequential tests behind the alerts, which stay valid under watching, can call a model failing. */
export function verdictOf({ status, alerts, concern, checkedLabels, isVerified }: Grounds): Verdict {
  if (status === 'unreachable' || alerts.some(({ kind }) => FAILING_KINDS.includes(kind))) return 'failing';
  if (alerts.length > 0 || concern !== null) return 'watch';
  if (status === 'warming') return 'warming';
  return checkedLabels >= FEWEST_CHECKED_LABELS && isVerified ? 'on-target' : 'unchecked';
}

export interface Signs {
  recent: CoverageCounts;
  alpha: number;
  /** A class falls far short, though the promise is made for each class. */
  failsClass: boolean;
  decisions: Pick<DecisionFigures, 'status' | 'decided' | 'wronglyDecided'> | null;
  spans: readonly Span[];
  auditsOnly: boolean;
}

/** What needs a look, though no alert says so. */
export function concernOf({ recent, alpha, failsClass, decisions, spans, auditsOnly }: Signs): string | null {
  if (recent.interval(SHORTFALL_Z).high < 1 - alpha) return 'Recent coverage is clearly below the target.';
  if (failsClass) return 'A class falls far short of its own target.';
  const [worst] = decisions?.wronglyDecided ?? [];
  if (worst)
    return `${Math.round(100 * worst.share)}% of the cases of class ${quote(worst.name)} are decided as another class. With --by class, at most its alpha would be.`;
  if (decisions && decisions.decided > 0 && decisions.status !== 'deciding')
    return 'Decisions have stopped, so every case now goes to review.';
  const [latest, ...earlier] = sizesOfStretches(spans, auditsOnly);
  const smallest = Math.min(...earlier);
  if (!(smallest > 0 && latest > GROWTH.times * smallest)) return null;
  return `Its answers have grown to ${Math.round(latest / smallest)} times their earlier size, so they say much less than they did.`;
}

/** The mean sizes of runs of spans, the latest first. Each is longer than the one after it, and none is warming. */
function sizesOfStretches(spans: readonly Span[], auditsOnly: boolean): number[] {
  const sizes: number[] = [];
  let stretch = new EvidenceSum(auditsOnly);
  for (let at = spans.length - 1; at >= 0; at--) {
    const isWarming = spans[at].end.warmingLabels > (spans[at - 1]?.end.warmingLabels ?? 0);
    if (!isWarming) stretch.add(spans[at].evidence);
    const wanted = GROWTH.labels * (isWarming || at === 0 ? 1 : 2 ** (sizes.length / 2));
    if (stretch.labels < wanted) continue;
    sizes.push(stretch.counts.meanSetSize);
    stretch = new EvidenceSum(auditsOnly);
  }
  return sizes;
}
