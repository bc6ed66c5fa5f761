import { CoverageCounts } from '../../conformal/metrics.js';
import { exchangeSet, type JudgedSet } from './runs.js';
import type { HistoryState, SpanEnd } from './state.js';

export const LABELS_PER_SPAN = 25;
/** A close-up keeps this many spans before its moment, and as many after. */
export const CLOSE_UP_SPANS = 20;
/** Close-ups may take this many times the room of one level. Past that the oldest are merged like the rest. */
const CLOSE_UP_LEVELS = 10;
/** A fall is sudden if this many labels lie this many standard errors below the target. */
const SUDDEN_FALL = { labels: 100, z: 4.5 };

/** A correction finds its exact span among at least this many of the latest labels, which the recent figures rest on. */
const TAGGED_LABELS = 1200;

export interface Span {
  counts: CoverageCounts;
  end: SpanEnd;
  /** It is spared from merging. */
  isCloseUp: boolean;
}

/**
 * The past of one model's sets, in spans that double in length with age, as in an exponential histogram (Datar,
 * Gionis, Indyk and Motwani 2002). The last minute and the last year then chart equally well, in logarithmic room.
 * Merging would hide a short fall, so the spans around one are kept as they were.
 */
export class History {
  /** The labels since the last span closed. */
  open: CoverageCounts;
  /** Oldest first. */
  spans: Span[];
  /** Those of the latest labels, oldest first. */
  private readonly tags: number[];
  private closeUpSpansLeft: number;
  private closedSinceMerge: number;

  constructor(state?: HistoryState) {
    this.open = state ? CoverageCounts.restore(state.open) : new CoverageCounts();
    this.spans = (state?.spans ?? []).map((span) => ({
      ...span,
      counts: CoverageCounts.restore(span.counts),
    }));
    this.tags = [...(state?.tags ?? [])];
    this.closeUpSpansLeft = state?.closeUpSpansLeft ?? 0;
    this.closedSinceMerge = state?.closedSinceMerge ?? 0;
  }

  add(tag: number, covered: boolean, setSize: number, weight: number): void {
    this.open.add(covered, setSize, weight);
    if (this.tags.push(tag) >= 1.5 * TAGGED_LABELS) this.tags.splice(0, this.tags.length - TAGGED_LABELS);
  }

  /**
   * How many labels came after this one. Beyond the tagged ones it is estimated from the label's time. Undefined if
   * the label cannot be among them.
   */
  ageOf(tag: number, timeMs: number): number | undefined {
    const { tags, spans } = this;
    const place = tags.lastIndexOf(tag);
    if (place >= 0) return tags.length - 1 - place;
    let later = this.open.count;
    let all = later;
    for (const [i, { counts }] of spans.entries()) {
      all += counts.count;
      if (i > 0 && spans[i - 1].end.timeMs >= timeMs) later += counts.count;
    }
    return all > tags.length ? Math.max(tags.length, later) : undefined;
  }

  /** Replaces the label of this age, or withdraws it. */
  exchange(age: number, leaving: JudgedSet, entering: JudgedSet | undefined): void {
    const { tags, spans } = this;
    exchangeSet([this.open, ...spans.map(({ counts }) => counts).reverse()], age, leaving, entering);
    if (entering) return;
    if (age < tags.length) tags.splice(-1 - age, 1);
    this.spans = spans.filter(({ counts }) => counts.count > 0);
  }

  /** About `spansPerLevel` spans are kept of each length. */
  close(end: SpanEnd, spansPerLevel: number): void {
    this.spans.push({ counts: this.open, end, isCloseUp: this.closeUpSpansLeft > 0 });
    this.open = new CoverageCounts();
    if (this.closeUpSpansLeft > 0) this.closeUpSpansLeft--;
    if (this.latest(SUDDEN_FALL.labels, end.alpha).interval(SUDDEN_FALL.z).high < 1 - end.alpha)
      this.keepCloseUp();
    if (++this.closedSinceMerge >= spansPerLevel) this.merge(spansPerLevel);
  }

  /** Keeps the spans around this moment in full detail. */
  keepCloseUp(): void {
    for (const span of this.spans.slice(-CLOSE_UP_SPANS)) span.isCloseUp = true;
    this.closeUpSpansLeft = CLOSE_UP_SPANS;
  }

  /** The fewest whole spans that hold this many labels. Those of format 2 may be for another alpha. */
  latest(labels: number, alpha: number): CoverageCounts {
    const { spans } = this;
    const latest = new CoverageCounts().merge(this.open);
    for (let i = spans.length - 1; i >= 0 && latest.count < labels && spans[i].end.alpha === alpha; i--) {
      latest.merge(spans[i].counts);
    }
    return latest;
  }

  save(): HistoryState {
    const { tags, closeUpSpansLeft, closedSinceMerge } = this;
    const spans = this.spans.map((span) => ({ ...span, counts: span.counts.save() }));
    return { open: this.open.save(), spans, tags, closeUpSpansLeft, closedSinceMerge };
  }

  /** Joins two neighbours wherever the result is short for its age. */
  private merge(spansPerLevel: number): void {
    const latestFirst: Span[] = [];
    let closeUpRoom = CLOSE_UP_LEVELS * spansPerLevel;
    let labelsSince = 0;
    for (const span of this.spans.toReversed()) {
      span.isCloseUp &&= closeUpRoom-- > 0;
      const later = latestFirst.at(-1);
      const canJoin = later && !later.isCloseUp && !span.isCloseUp && later.end.alpha === span.end.alpha;
      if (canJoin && later.counts.count + span.counts.count <= (1.5 * labelsSince) / spansPerLevel) {
        later.counts.merge(span.counts);
      } else {
        latestFirst.push(span);
      }
      labelsSince += span.counts.count;
    }
    this.spans = latestFirst.reverse();
    this.closedSinceMerge = 0;
  }
}
