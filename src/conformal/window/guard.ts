import {
  NO_TAG,
  RecencyQueue,
  type RecentState,
  type RecentStatistic,
  refill,
  toWeightUnits,
  WEIGHT_UNITS,
} from './recency-queue.js';

/** The guard looks back over two spans: as many labels as should hold this many misses. */
const MISSES_IN_SHORT_SPAN = 20;
const MISSES_IN_LONG_SPAN = 100;
const LONGEST_SPAN = 100_000;
/** An excess of this many standard errors shows drift, which is then expected for this many long spans. */
const ALARMING_ERRORS = 4;
const LONG_SPANS_ON_ALERT = 6;
/** An excess of this many standard errors counts by half: on a steady stream, and over the short span under drift. */
const STEADY_ERRORS = 3.5;
const DRIFTING_ERRORS = 0.9;
/** Labels lag a drift that is under way, so its excess over the long span counts this many times. */
const DRIFT_LEAD = 1.25;
/** Misses beyond this share of alpha add up, so that a small excess that lasts shows drift too (Page 1954). */
const TOLERATED_SHARE = 0.04;
/** Noise is worked out as if no weight were above this, which keeps the sums exact. */
const HEAVIEST_UNITS = 256 * WEIGHT_UNITS;

export interface GuardState {
  short: RecentState;
  long: RecentState;
  /** Labels since the excess was last alarming. */
  calmLabels: number;
  /** The excess that has added up, in weight units. */
  surplus: number;
}

/**
 * Lowers the miss rate that sets are made at, by as much as recent sets missed more often than their own
 * levels allowed:
 *
 *     excess = mean(loss - levelThatSetUsed)
 *     level  = alpha - max(0, excess over the long span, excess over the short span)
 *
 * An excess that could be noise is shrunk, and by much more on a stream that has shown no drift of late.
 *
 * As in adaptive conformal inference (Gibbs and Candès 2021), it settles where sets miss at about `alpha`. But
 * each set is judged against the level that it used, so late labels and bursts cannot wind it up.
 */
export class Guard {
  private readonly short: RecentMean;
  private readonly long: RecentMean;
  private readonly labelsOnAlert: number;
  private calmLabels: number;
  private surplus = 0;

  constructor(readonly alpha: number) {
    const spanFor = (misses: number): RecentMean =>
      new RecentMean(Math.min(Math.ceil(misses / alpha), LONGEST_SPAN), alpha * (1 - alpha));
    this.short = spanFor(MISSES_IN_SHORT_SPAN);
    this.long = spanFor(MISSES_IN_LONG_SPAN);
    this.labelsOnAlert = LONG_SPANS_ON_ALERT * this.long.queue.capacity;
    this.calmLabels = this.labelsOnAlert;
  }

  /** Never above alpha, so the guard never makes a set smaller. */
  get level(): number {
    const { short, long } = this;
    const excess =
      this.calmLabels < this.labelsOnAlert || this.isAlarming
        ? Math.max(short.evenness * short.believed(DRIFTING_ERRORS), DRIFT_LEAD * long.mean)
        : Math.max(short.evenness * short.believed(STEADY_ERRORS), long.believed(STEADY_ERRORS));
    return Math.max(0, this.alpha - excess);
  }

  /** Until `endBurst`, sets count as having been judged in the order of their keys. */
  judge(loss: number, levelThatSetUsed: number, weight: number, key: number, tag = NO_TAG): void {
    const excess = loss - levelThatSetUsed;
    this.calmLabels++;
    this.surplus += onGrid((excess - TOLERATED_SHARE * this.alpha) * toWeightUnits(weight));
    this.short.addToBurst(excess, weight, key, tag);
    this.long.addToBurst(excess, weight, key, tag);
  }

  /** Judges a set again, in each span that still holds it. */
  replace(tag: number, loss: number, levelThatSetUsed: number, weight: number): void {
    const excess = loss - levelThatSetUsed;
    this.short.replace(tag, excess, weight);
    this.surplus += this.long.replace(tag, excess, weight);
  }

  remove(tag: number): void {
    this.short.remove(tag);
    this.surplus += this.long.remove(tag);
  }

  endBurst(): void {
    if (this.isAlarming) this.calmLabels = this.surplus = 0;
    else if (this.surplus < 0) this.surplus = 0;
    this.short.endBurst();
    this.long.endBurst();
  }

  save(): GuardState {
    const { calmLabels, surplus } = this;
    return { short: this.short.queue.save(), long: this.long.queue.save(), calmLabels, surplus };
  }

  restore({ short, long, calmLabels, surplus }: GuardState): void {
    this.surplus = surplus;
    this.calmLabels = calmLabels;
    refill(this.short, short);
    refill(this.long, long);
  }

  private get isAlarming(): boolean {
    const { short, long } = this;
    return (
      Math.max(
        short.evenness * short.squaredErrors(),
        long.squaredErrors(),
        long.evenness * long.squaredErrors(this.surplus),
      ) >
      ALARMING_ERRORS * ALARMING_ERRORS
    );
  }
}

class RecentMean implements RecentStatistic {
  readonly queue: RecencyQueue;
  private weightedSum = 0;
  private totalUnits = 0;
  private squaredUnits = 0;

  /** `variance` is that of one value. */
  constructor(
    capacity: number,
    private readonly variance: number,
  ) {
    this.queue = new RecencyQueue(capacity);
  }

  /** Values that have yet to come count as 0. */
  get mean(): number {
    const { size, capacity } = this.queue;
    return size === 0 ? 0 : (this.weightedSum * size) / (this.totalUnits * capacity);
  }

  /** Kish's effective count over the count: 1 where weights are equal. A few heavy labels make a span jumpy. */
  get evenness(): number {
    const { totalUnits, queue } = this;
    return queue.size === 0
      ? 1
      : Math.min(1, (totalUnits * totalUnits) / (queue.size * this.squaredUnits * WEIGHT_UNITS));
  }

  /** The square of how many standard errors such a sum is above 0. Uneven weights make for fewer. */
  squaredErrors(sum = this.weightedSum): number {
    const { size, capacity } = this.queue;
    if (sum <= 0 || size === 0) return 0;
    return (sum * sum * size) / (this.variance * this.squaredUnits * WEIGHT_UNITS * capacity);
  }

  /** The mean, or next to nothing if it is well under this many standard errors. */
  believed(errors: number): number {
    const ratio = this.squaredErrors() / (errors * errors);
    return ratio === 0 ? 0 : (this.mean * ratio * ratio) / (1 + ratio * ratio);
  }

  addToBurst(value: number, weight: number, key: number, tag: number): void {
    const units = toWeightUnits(weight);
    if (this.queue.admit(value, units, key, tag)) this.exchange(value, units);
  }

  /** This and `remove` return how much the sum has changed. */
  replace(tag: number, value: number, weight: number): number {
    const units = toWeightUnits(weight);
    return this.queue.replace(tag, value, units) ? this.exchange(value, units) : 0;
  }

  remove(tag: number): number {
    return this.queue.remove(tag) ? this.exchange(0, 0) : 0;
  }

  endBurst(): void {
    this.queue.endBurst();
  }

  /** Follows the queue, which has taken in this value and let another go. */
  private exchange(value: number, units: number): number {
    const { evicted, evictedUnits } = this.queue;
    const change = onGrid(value * units) - onGrid(evicted * evictedUnits);
    this.weightedSum += change;
    this.totalUnits += units - evictedUnits;
    this.squaredUnits += squared(units) - squared(evictedUnits);
    return change;
  }
}

/** Sums of these are exact at any weight allowed, so they depend on no order and gather no error. */
function onGrid(value: number): number {
  return Math.floor(value * 256 + 0.5) / 256;
}

/** A whole number, for the same reason. */
function squared(units: number): number {
  return Math.ceil(Math.min(units, HEAVIEST_UNITS) ** 2 / WEIGHT_UNITS);
}
