import { binOf, lowestIn } from '../confidence-grid.js';

/**
 * A cut leaves room for one more error, and for so many standard errors of the estimate. It takes the wide margin
 * where that keeps most of the decisions, as it does where errors rise steeply past the cut.
 */
const NARROW_MARGIN = 0.5;
const WIDE_MARGIN = 1.2;
const SHARE_KEPT = 0.9;
/** Even a rare bin remembers this many labels, until its traffic has all but gone. */
const FEWEST_REMEMBERED = 5;
const FORGOTTEN_TRAFFIC = 0.001;

/** The labels of the events whose confidence fell in one bin. */
export interface ErrorBin {
  index: number;
  /** How many events they stand for. */
  traffic: number;
  weight: number;
  wrongWeight: number;
  squaredWeight: number;
}

export interface ErrorCurveState {
  /** The most confident first. */
  bins: ErrorBin[];
  /** How many labels the traffic is worked out from. */
  labels: number;
}

export interface CheckedGuess {
  confidence: number;
  isGuessRight: boolean;
  /** One over its chance of being labelled, among the events of its confidence. */
  weight: number;
}

/** Events at least this confident may be decided. They are about this share of the traffic. */
export interface Cut {
  confidence: number;
  share: number;
}

/**
 * How often a model's top class is wrong, by its confidence.
 *
 * Whether an event is decided depends only on its confidence. So within a narrow bin an audit tells as much as
 * any other label, and counts the same. Only the mix of the bins needs to know that an audit stands for many.
 *
 * @example
 * const curve = new ErrorCurve();
 * for (const guess of heldOut) curve.add(guess);
 * curve.cutFor(0.02); // { confidence: 0.97, share: 0.61 }, or undefined if nothing is safe
 */
export class ErrorCurve {
  constructor(readonly state: ErrorCurveState = { bins: [], labels: 0 }) {}

  /** What a typical label weighs. */
  get usualWeight(): number {
    let weight = 0;
    let squaredWeight = 0;
    for (const bin of this.state.bins) {
      weight += bin.weight;
      squaredWeight += bin.squaredWeight;
    }
    return weight > 0 ? squaredWeight / weight : 1;
  }

  add({ confidence, isGuessRight, weight }: CheckedGuess, traffic = weight): void {
    const bin = this.binFor(confidence);
    this.state.labels++;
    bin.traffic += traffic;
    bin.weight += weight;
    bin.squaredWeight += weight * weight;
    if (!isGuessRight) bin.wrongWeight += weight;
  }

  /** Takes back an `add`, as far as its bin still remembers as much. */
  remove({ confidence, isGuessRight, weight }: CheckedGuess, traffic = weight): void {
    const { state } = this;
    const bin = this.binFor(confidence);
    state.labels = Math.max(0, state.labels - 1);
    bin.traffic = Math.max(bin.traffic - traffic, FORGOTTEN_TRAFFIC);
    bin.weight -= weight;
    bin.squaredWeight = Math.max(bin.squaredWeight - weight * weight, bin.weight);
    bin.wrongWeight = Math.max(0, Math.min(bin.wrongWeight - (isGuessRight ? 0 : weight), bin.weight));
    if (bin.weight <= 0) state.bins.splice(state.bins.indexOf(bin), 1);
  }

  /**
   * Lets old labels fade, so that each bin keeps its traffic's share of `memory` labels. A bin that gets only
   * audits thus looks further back than one that gets every label.
   */
  fade(memory: number): void {
    const { state } = this;
    // The mix looks back twice as far, because its noise would make bins forget too soon.
    const trafficKept = Math.min(1, (2 * memory) / state.labels);
    const total = this.traffic;
    state.labels *= trafficKept;
    let count = 0;
    for (const bin of state.bins) {
      const room = Math.max(FEWEST_REMEMBERED, (memory * bin.traffic) / total);
      const kept = Math.min(1, room / labelsIn(bin));
      bin.traffic *= trafficKept;
      bin.weight *= kept;
      bin.wrongWeight *= kept;
      bin.squaredWeight *= kept;
      if (bin.traffic >= FORGOTTEN_TRAFFIC) state.bins[count++] = bin;
    }
    state.bins.length = count;
  }

  /** The lowest cut above which the error, with its margin, is within the limit. Undefined if there is none. */
  cutFor(limit: number): Cut | undefined {
    const narrow = this.cutWithMargin(limit, NARROW_MARGIN);
    const wide = narrow && this.cutWithMargin(limit, WIDE_MARGIN);
    return wide && wide.share >= SHARE_KEPT * narrow.share ? wide : narrow;
  }

  private cutWithMargin(limit: number, standardErrors: number): Cut | undefined {
    let traffic = 0;
    let errors = 0;
    let spread = 0;
    let lowest: ErrorBin | undefined;
    let decided = 0;
    for (const bin of this.state.bins) {
      traffic += bin.traffic;
      errors += (bin.traffic * bin.wrongWeight) / bin.weight;
      spread += (bin.traffic * bin.traffic) / labelsIn(bin);
      const margin = spread / traffic + standardErrors * Math.sqrt(limit * spread);
      if (errors + margin > limit * traffic) continue;
      lowest = bin;
      decided = traffic;
    }
    return lowest && { confidence: lowestIn(lowest.index), share: decided / traffic };
  }

  private get traffic(): number {
    let traffic = 0;
    for (const bin of this.state.bins) traffic += bin.traffic;
    return traffic;
  }

  /** Makes the bin if there is none. */
  private binFor(confidence: number): ErrorBin {
    const { bins } = this.state;
    const index = binOf(confidence);
    let place = 0;
    for (let end = bins.length; place < end; ) {
      const middle = (place + end) >> 1;
      if (bins[middle].index > index) place = middle + 1;
      else end = middle;
    }
    if (bins[place]?.index !== index) {
      bins.splice(place, 0, { index, traffic: 0, weight: 0, wrongWeight: 0, squaredWeight: 0 });
    }
    return bins[place];
  }
}

/** How many unweighted labels would tell as much. */
function labelsIn({ weight, squaredWeight }: ErrorBin): number {
  return (weight * weight) / squaredWeight;
}

/** The cut for a batch of held-out rows, which are all remembered. */
export function cutOf(heldOut: Iterable<CheckedGuess>, limit: number): Cut | undefined {
  const curve = new ErrorCurve();
  for (const guess of heldOut) curve.add(guess);
  return curve.cutFor(limit);
}

/** A tie for the top class is never decided. */
export function isSafe(cut: Cut | undefined, confidence: number, isTied: boolean): boolean {
  return cut !== undefined && confidence >= cut.confidence && !isTied;
}
