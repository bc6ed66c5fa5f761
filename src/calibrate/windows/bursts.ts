import type { Outcome } from '../../records/events.js';
import { PREDICTIONS_PER_REVIEW } from '../../records/tally.js';

/** A burst lasts while labels come more than this many times as fast as predictions. */
const LABELS_PER_PREDICTION = 2;
/**
 * A burst ends when predictions have used up the labels' lead. The lead is capped at this many labels, or at this share
 * of a huge burst, so that the end comes soon after the labels slow down.
 */
const LONGEST_LEAD = 2000;
const LONGEST_LEAD_SHARE = 0.1;
/**
 * A straggler is a label for a prediction older than the newest that earlier bursts had labelled. Their share is
 * averaged over about this many labels, and above this share a burst is taken in random order.
 */
const STRAGGLER_MEMORY = 1000;
const MANY_STRAGGLERS = 0.01;

export interface BurstsState {
  /** Counts the bursts. A label that comes on its own is a burst of one. */
  number: number;
  size: number;
  /** How far labels were ahead of predictions at the last label, and how many predictions there had been. */
  lead: number;
  predictions: number;
  /** Whether predictions have come between its labels. */
  isInterleaved: boolean;
  /** The latest prediction to have been labelled, and the same before this burst. */
  latest: number;
  latestBefore: number;
  /** Stragglers are labels for predictions that an earlier burst had already passed. */
  stragglers: number;
  stragglerShare: number;
}

/**
 * Groups one model's labels into bursts, and gives each label a sort key. Windows take a burst in the order of those
 * keys, so it does not matter how an export happened to be sorted. Time is counted in predictions, so that a replay
 * gives the same sets at any speed.
 */
export class Bursts {
  constructor(private readonly counted = { predictions: 0 }) {}

  state: BurstsState = {
    number: 0,
    size: 0,
    lead: 0,
    predictions: 0,
    isInterleaved: false,
    latest: 0,
    latestBefore: 0,
    stragglers: 0,
    stragglerShare: 0,
  };

  /** Whether a label would begin a new burst, once the model has had this many predictions. */
  isOver(predictions: number): boolean {
    return this.leadAt(predictions) === 0;
  }

  /**
   * Whether more of a burst of at least this size is likely to come, as it did after earlier predictions. While the
   * join lags, the rest may already be on its way, so only the predictions that it has counted can end the burst.
   */
  isArriving(predictions: number, smallestSize: number): boolean {
    const { isInterleaved, size } = this.state;
    if (size < smallestSize) return false;
    const counted = Math.max(this.counted.predictions, this.state.predictions);
    const lags = predictions > counted + PREDICTIONS_PER_REVIEW;
    return lags ? !this.isOver(counted) : isInterleaved && !this.isOver(predictions);
  }

  /**
   * Returns the label's key. Labels are taken in the order of their predictions, so a burst that came in that
   * order is left as it is. But where some labels take longer than others, the latest predictions of a burst
   * have only the quick kind, and a random order is the fair one.
   */
  place(outcome: Outcome, predictions: number): number {
    const { state } = this;
    const { sequence } = outcome;
    const lead = this.leadAt(predictions);
    state.isInterleaved = lead > 0 && (state.isInterleaved || predictions > state.predictions);
    if (lead === 0) this.begin();
    state.lead = Math.min(lead + 1, Math.max(LONGEST_LEAD, LONGEST_LEAD_SHARE * state.size));
    state.predictions = Math.max(state.predictions, predictions);
    state.size++;
    if (sequence > state.latest) state.latest = sequence;
    else if (sequence < state.latestBefore) state.stragglers++;
    return this.keyOf(outcome);
  }

  keyOf({ sequence, draw }: Outcome): number {
    return this.state.stragglerShare > MANY_STRAGGLERS ? draw : sequence + draw;
  }

  private leadAt(predictions: number): number {
    const { state } = this;
    return Math.max(0, state.lead - LABELS_PER_PREDICTION * Math.max(0, predictions - state.predictions));
  }

  private begin(): void {
    const { state } = this;
    const share =
      (state.stragglerShare * STRAGGLER_MEMORY + state.stragglers) / (STRAGGLER_MEMORY + state.size);
    // Left to decay, it would reach the denormal numbers, which are slow.
    state.stragglerShare = share < 1e-9 ? 0 : share;
    state.number++;
    state.size = state.stragglers = 0;
    state.latestBefore = state.latest;
  }
}
