import { NO_TAG } from '../../conformal/window/recency-queue.js';
import { RollingWindow } from '../../conformal/window/window.js';
import { type Outcome, tagOf } from '../../records/events.js';
import type { StratumView, Thresholds } from '../../records/thresholds.js';
import type { SparsePool } from './sparse-pool.js';
import type { Stratum } from './stratum.js';

/**
 * An entry is six numbers in a row: a score, then these. A held-out score has burst 0. An event's further scores follow
 * it as entries with no weight.
 */
const WEIGHT = 1;
const PROFILE = 2;
const TAG = 3;
const BURST = 4;
const KEY = 5;
const FIELDS = 6;

/**
 * A class or group with too few scores for a threshold of its own. It keeps a plain list, which takes a twentieth of the
 * memory of a sorted window and its guards, so that rare names are cheap.
 */
export class SparseStratum implements StratumView {
  constructor(
    private readonly pool: SparsePool,
    public entries: number[] = [],
  ) {}

  get window(): this {
    return this;
  }

  get current(): Thresholds {
    return this.pool.stratum.current;
  }

  held(): Thresholds {
    return this.current;
  }

  get size(): number {
    let size = 0;
    for (let at = 0; at < this.entries.length; at = this.endOf(at)) size++;
    return size;
  }

  get effectiveCount(): number {
    return this.size;
  }

  get unlisted(): number {
    return this.entries.filter((value, at) => at % FIELDS === 0 && value === Infinity).length;
  }

  pValue(score: number): number {
    const { entries, pool } = this;
    if (pool.isShared) return pool.stratum.window.pValue(score);
    const window = new RollingWindow(Math.max(1, this.size));
    for (let at = 0; at < entries.length; at += FIELDS) window.add(entries[at], entries[at + WEIGHT]);
    return window.pValue(score);
  }

  add(scores: readonly number[], weight: number, profile: number): void {
    // Unlike push, concat leaves no spare room.
    this.entries = this.entries.concat(entriesOf(scores, [weight, profile, NO_TAG, 0, 0]));
    this.pool.add(scores, weight);
  }

  record(outcome: Outcome, burst: number, key: number): void {
    const { scores, weight, profile } = outcome;
    this.entries = this.entries.concat(entriesOf(scores, [weight, profile, tagOf(outcome), burst, key]));
    this.pool.add(scores, weight);
  }

  replace(outcome: Outcome): void {
    const { scores, weight, profile } = outcome;
    const at = this.find(outcome);
    if (at === undefined) return;
    const own = entriesOf(scores, [weight, profile, ...this.entries.slice(at + TAG, at + FIELDS)]);
    this.entries.splice(at, this.endOf(at) - at, ...own);
    this.pool.noteLoss();
  }

  remove(outcome: Outcome): void {
    const at = this.find(outcome);
    if (at !== undefined) this.entries.splice(at, this.endOf(at) - at);
    this.pool.noteLoss();
  }

  forgetFrom(tag: number): void {
    const { entries } = this;
    for (let at = 0; at < entries.length; ) {
      if (entries[at + TAG] < tag) at = this.endOf(at);
      else entries.splice(at, this.endOf(at) - at);
    }
  }

  /** Hands its scores to a new stratum, in the order and the bursts that they came in. */
  fill(stratum: Stratum): void {
    const { entries } = this;
    for (let at = 0; at < entries.length; at = this.endOf(at))
      stratum.admit(
        entries.slice(at, this.endOf(at)).filter((_, field) => field % FIELDS === 0),
        entries[at + WEIGHT],
        entries[at + TAG],
        entries[at + BURST],
        entries[at + KEY],
        entries[at + PROFILE],
      );
  }

  /** Where the next event begins. */
  private endOf(start: number): number {
    const { entries } = this;
    let end = start + FIELDS;
    while (end < entries.length && entries[end + WEIGHT] === 0) end += FIELDS;
    return end;
  }

  private find(outcome: Outcome): number | undefined {
    const tag = tagOf(outcome);
    for (let at = 0; at < this.entries.length; at += FIELDS) if (this.entries[at + TAG] === tag) return at;
    return undefined;
  }
}

function entriesOf(scores: readonly number[], fields: readonly number[]): number[] {
  const entries = [scores[0], ...fields];
  for (let at = 1; at < scores.length; at++) entries.push(scores[at], 0, 0, NO_TAG, 0, 0);
  return entries;
}
