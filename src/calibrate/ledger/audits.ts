import { surpriseAbove } from '../../conformal/metrics.js';
import type { Outcome } from '../../records/events.js';

/**
 * Chance gives so many audits among the labels, or among the wrong ones, with a probability below `exp(-surprise)`.
 * It takes more to doubt labels that seem complete.
 */
const SURPRISE = { usual: 7, ifComplete: 13 };

/** Labels of ids that were decided or audited. */
export interface AuditCounts {
  labels: number;
  audits: number;
  /** How many would be audits, if decided events got labels as audits do. */
  fairAudits: number;
  wrongLabels: number;
  wrongAudits: number;
}

/** How decided events get their labels, beside audits. */
export type DecidedLabels = 'alike' | 'fewer' | 'hiding errors';

export function newAuditCounts(): AuditCounts {
  return { labels: 0, audits: 0, fairAudits: 0, wrongLabels: 0, wrongAudits: 0 };
}

export function countAudit(counts: AuditCounts, outcome: Outcome, sign: number): void {
  const { idHandling, idAuditRate, isGuessRight } = outcome;
  if (!idAuditRate) return;
  const audits = idHandling === 'audited' ? sign : 0;
  counts.labels += sign;
  counts.audits += audits;
  counts.fairAudits += sign * idAuditRate;
  if (isGuessRight) return;
  counts.wrongLabels += sign;
  counts.wrongAudits += audits;
}

export function addAuditCounts(into: AuditCounts, from: AuditCounts): void {
  into.labels += from.labels;
  into.audits += from.audits;
  into.fairAudits += from.fairAudits;
  into.wrongLabels += from.wrongLabels;
  into.wrongAudits += from.wrongAudits;
}

/**
 * Audits are drawn at a known rate, so they should be that share of the labels. They are more where decided events
 * go unlabelled. Decisions that are sent back as labels pass that count, but leave the audits with all of the errors.
 * A change may be recent, so each run of periods up to the newest is tried, until one has `mostAudits`.
 */
export function compareWithAudits(
  periods: readonly { audits: AuditCounts }[],
  isFullyLabelled: boolean,
  mostAudits = Infinity,
): DecidedLabels {
  const sum = newAuditCounts();
  const enough = isFullyLabelled ? SURPRISE.ifComplete : SURPRISE.usual;
  let hidesErrors = false;
  for (let at = periods.length - 1; at >= 0 && sum.audits < mostAudits; at--) {
    addAuditCounts(sum, periods[at].audits);
    const rate = sum.fairAudits / sum.labels;
    if (surpriseAbove(rate, sum.audits / sum.labels, sum.labels) > enough) return 'fewer';
    hidesErrors ||=
      surpriseAbove(rate, sum.wrongAudits / sum.wrongLabels, sum.wrongLabels) > SURPRISE.ifComplete;
  }
  return hidesErrors ? 'hiding errors' : 'alike';
}
