import { addCause, commonestFirst } from '../../records/refusal-causes.js';
import type { Tally } from '../../records/tally.js';

/** A period ends after this many records, or on a slow stream after this long. */
const RECORDS_PER_PERIOD = 500;
const LONGEST_PERIOD_MS = 60_000;
/** Fewer refusals than this are accidents, whatever their share. */
const FEWEST_REFUSALS = 20;
/** The alert begins at the first share of a period's records, and ends below the second. */
const OPENING_SHARE = 0.05;
const CLOSING_SHARE = 0.025;

/** The counts of the period under way. */
export interface RefusalsState {
  records: number;
  refused: number;
  causes: Tally['refusals'];
  sinceMs?: number;
  /** Set while the alert is open. */
  reason?: string;
}

const newRefusalsState = (): RefusalsState => ({ records: 0, refused: 0, causes: new Map() });

/** Tells when a lasting share of all records is refused, and why. */
export class RefusalWatch {
  state = newRefusalsState();

  absorb({ counters, models, refusals }: Tally): void {
    const { state } = this;
    state.refused += counters.refused;
    state.records += counters.refused + counters.labels;
    for (const { predictions } of models.values()) state.records += predictions;
    for (const { example, count } of refusals.values()) addCause(state.causes, example, count);
  }

  /** Returns the commonest reason while the alert should be open. */
  review(nowMs: number): string | undefined {
    const { state } = this;
    const { records, refused, causes } = state;
    state.sinceMs ??= nowMs;
    const isOverdue = nowMs - state.sinceMs >= LONGEST_PERIOD_MS && records >= FEWEST_REFUSALS;
    const hasEnough = refused >= FEWEST_REFUSALS || refused < CLOSING_SHARE * records;
    if (records < RECORDS_PER_PERIOD && !(isOverdue && hasEnough)) return state.reason;
    const isHigh = refused >= (state.reason === undefined ? OPENING_SHARE : CLOSING_SHARE) * records;
    const reason = isHigh ? (state.reason ?? commonestFirst(causes)[0]?.example) : undefined;
    this.state = { ...newRefusalsState(), sinceMs: nowMs, reason };
    return reason;
  }
}
