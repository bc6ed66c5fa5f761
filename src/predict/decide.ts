import { isSafe } from '../conformal/decisions/error-curve.js';
import type { Ticket } from '../records/events.js';
import type { UndecidedReason } from '../records/records.js';
import type { DeciderView } from '../records/thresholds.js';
import type { Prediction } from '../tasks/task.js';

/**
 * Fills in a ticket's handling, and returns why it is not decided, if it is not. Only its confidence and the draw
 * for audits have a say, so equal rows get equal decisions.
 */
export function decide(
  ticket: Ticket<Prediction>,
  decider: DeciderView,
  auditRate: number,
  isDrawn: boolean,
): UndecidedReason | undefined {
  const status = decider.statusAt(ticket.sequence - 1);
  const cut = decider.cutAt(ticket.sequence - 1) ?? decider.withheldCut;
  const reason = status === 'deciding' ? 'unsure' : status;
  if (!isSafe(cut, ticket.confidence, ticket.body.isTied === true)) return reason;
  // Audits go on during a stall, because only their labels can end it. Without audits, any of these events can.
  if (status === 'audits-stalled' && !isDrawn && auditRate > 0) return reason;
  ticket.auditRate = auditRate;
  if (status !== 'deciding') {
    ticket.handling = 'probed';
    return reason;
  }
  ticket.handling = isDrawn ? 'audited' : 'decided';
  return isDrawn ? 'audit' : undefined;
}
