import { isWouldBeDecision, type Outcome } from '../../records/events.js';

/** Leads are counted in audits. A new one starts so high that chance seldom undoes it, if every event is labelled. */
const FIRST_LEAD = 5;
const LONGEST_LEAD = 10;
/** A lead grows while more than this share of the decided events get labels, as compared with audits. */
const LABELLED_SHARE = 0.5;
const PERIODS_KEPT = 32;

export interface AuditWeightsState {
  /** How far labels of decided events lead those of audits, among the right guesses and among the wrong. */
  rightLead: number;
  wrongLead: number;
  /** The latest prediction whose label has been weighed. */
  latest: number;
  /** Each holds for the predictions past its `after`. Oldest first. */
  periods: { after: number; auditsOnly: boolean }[];
}

/**
 * Says what the labels of would-be decisions stand for.
 *
 * Where decided events get labels as audits do, each label stands for itself. Otherwise an audit stands for all
 * the decisions that it was drawn from, and labels of decided events count for nothing: they may be complaints,
 * or the decisions themselves sent back. Right and wrong guesses are compared apart, to tell those cases.
 */
export class AuditWeights {
  state: AuditWeightsState = {
    rightLead: 0,
    wrongLead: FIRST_LEAD,
    latest: 0,
    periods: [{ after: 0, auditsOnly: true }],
  };

  get auditsOnly(): boolean {
    return this.state.rightLead <= 0 || this.state.wrongLead <= 0;
  }

  /** Whether decided events get labels, but too few of those say that the decision was wrong. */
  get hidesErrors(): boolean {
    return this.state.rightLead > 0 && this.state.wrongLead <= 0;
  }

  /** The outcome with the weight that it counts at, which may be 0. It is the same when its label is corrected. */
  weigh(outcome: Outcome): Outcome {
    const { handling, auditRate, sequence, weight } = outcome;
    if (!isWouldBeDecision(outcome) || auditRate === 0) return outcome;
    const { periods } = this.state;
    const { auditsOnly } = periods.findLast(({ after }) => after < sequence) ?? periods[0];
    if (!auditsOnly) return outcome;
    // A sampleRate is the whole chance of being labelled, so it includes that of an audit.
    return { ...outcome, weight: handling === 'audited' ? Math.max(weight, 1 / auditRate) : 0 };
  }

  /** From a would-be decision. What it learns holds only for later predictions than any that has been weighed. */
  learn(outcome: Outcome): void {
    const { handling, auditRate, isTopClass, sequence } = outcome;
    const { state, auditsOnly } = this;
    const step = handling === 'audited' ? -1 : auditRate / (1 - auditRate) / LABELLED_SHARE;
    const lead = isTopClass ? 'rightLead' : 'wrongLead';
    const moved = Math.max(-LONGEST_LEAD, Math.min(LONGEST_LEAD, state[lead] + step));
    state[lead] = moved > 0 && state[lead] <= 0 ? FIRST_LEAD : moved;
    if (this.auditsOnly !== auditsOnly) {
      const period = { after: state.latest, auditsOnly: !auditsOnly };
      state.periods = [...state.periods.slice(1 - PERIODS_KEPT), period];
    }
    state.latest = Math.max(state.latest, sequence);
  }
}
