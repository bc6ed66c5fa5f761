import type { CoverageCounts } from '../../conformal/metrics.js';
import { type Correction, type Outcome, tagOf } from '../../records/events.js';
import {
  addEvidence,
  addLabel,
  couldHold,
  type Evidence,
  EvidenceSum,
  labelsIn,
  newEvidence,
} from '../../records/evidence.js';

export const LABELS_PER_SPAN = 25;
/** A close-up keeps this many spans before its moment, and as many after. */
export const CLOSE_UP_SPANS = 20;
/** Close-ups may take this many times the room of one level. Past that the oldest are merged like the rest. */
const CLOSE_UP_LEVELS = 10;
/** A fall is sudden if this many labels lie this many standard errors below the target. */
const SUDDEN_FALL = { labels: 100, z: 4.5 };
/** A correction finds its exact span among at least this many of the latest labels. */
const TAGGED_LABELS = 1200;

/** How things stood at the last label of a span. Thresholds may be infinite. */
export interface SpanEnd {
  /** How many labels had been joined, for all models. */
  atLabel: number;
  timeMs: number;
  /** How many of the model's labels so far were for warming sets. */
  warmingLabels: number;
  alpha: number;
  threshold: number;
  /** Without the guard. */
  plainThreshold: number;
}

export interface Span {
  evidence: Evidence;
  end: SpanEnd;
  /** It is spared from merging. */
  isCloseUp: boolean;
}

export interface HistoryState {
  /** The labels since the last span closed. */
  open: Evidence;
  /** Oldest first. */
  spans: Span[];
  /** Those of the latest labels, oldest first. */
  tags: number[];
  closeUpSpansLeft: number;
  closedSinceMerge: number;
}

export function newHistoryState(): HistoryState {
  return { open: newEvidence(), spans: [], tags: [], closeUpSpansLeft: 0, closedSinceMerge: 0 };
}

/**
 * One model's labels in the order in which they came, for the charts. Its spans double in length with age, as in an
 * exponential histogram (Datar, Gionis, Indyk and Motwani 2002), so the last minute and the last year chart equally
 * well. Merging would hide a short fall, so the spans around one are kept as they were.
 */
export class History {
  constructor(readonly state: HistoryState) {}

  /** `at` is the place of this history's alpha among the outcome's. */
  add(outcome: Outcome, at: number): void {
    const { open, tags } = this.state;
    addLabel(open, 0, outcome, outcome.losses[at], outcome.sizes[at], 1);
    if (tags.push(tagOf(outcome)) >= 1.5 * TAGGED_LABELS) tags.splice(0, tags.length - TAGGED_LABELS);
  }

  /** False if the earlier label cannot be here, as when the model has been forgotten since. */
  correct({ before, after }: Correction, at: number): boolean {
    const { state } = this;
    const { tags } = state;
    const parts = [...state.spans.map(({ evidence }) => evidence), state.open];
    const tagged = tags.lastIndexOf(tagOf(before));
    if (tagged < 0 && parts.reduce((sum, part) => sum + labelsIn(part), 0) <= tags.length) return false;
    let place = parts.length - 1;
    for (let newer = labelsIn(state.open); place > 0 && newer <= tags.length - 1 - tagged; )
      newer += labelsIn(parts[--place]);
    // Beyond the tagged labels the place is told by time, and so the nearest span that has a like label stands in.
    while (tagged < 0 && place > 0 && state.spans[place - 1].end.timeMs >= before.timeMs) place--;
    const holds = (part: Evidence | undefined): boolean =>
      Boolean(part && couldHold(part, before, before.losses[at]));
    let part: Evidence | undefined;
    for (let distance = 0; !part && distance < parts.length; distance++)
      part = [parts[place - distance], parts[place + distance]].find(holds);
    if (!part) return false;
    addLabel(part, 0, before, before.losses[at], before.sizes[at], -1);
    if (after) addLabel(part, 0, after, after.losses[at], after.sizes[at], 1);
    else if (tagged >= 0) tags.splice(tagged, 1);
    if (labelsIn(part) === 0) state.spans = state.spans.filter(({ evidence }) => evidence !== part);
    return true;
  }

  /** About `spansPerLevel` spans are kept of each length. */
  close(end: SpanEnd, spansPerLevel: number, auditsOnly: boolean): void {
    const { state } = this;
    state.spans.push({ evidence: state.open, end, isCloseUp: state.closeUpSpansLeft > 0 });
    state.open = newEvidence();
    if (state.closeUpSpansLeft > 0) state.closeUpSpansLeft--;
    if (this.latest(SUDDEN_FALL.labels, auditsOnly).interval(SUDDEN_FALL.z).high < 1 - end.alpha)
      this.keepCloseUp();
    if (++state.closedSinceMerge >= spansPerLevel) this.merge(spansPerLevel);
  }

  /** Keeps the spans around this moment in full detail. */
  keepCloseUp(): void {
    for (const span of this.state.spans.slice(-CLOSE_UP_SPANS)) span.isCloseUp = true;
    this.state.closeUpSpansLeft = CLOSE_UP_SPANS;
  }

  /** The fewest whole spans that hold this many labels. */
  private latest(labels: number, auditsOnly: boolean): CoverageCounts {
    const { spans } = this.state;
    const latest = new EvidenceSum(auditsOnly);
    for (let i = spans.length - 1; i >= 0 && latest.labels < labels; i--) latest.add(spans[i].evidence);
    return latest.counts;
  }

  /** Joins two neighbours wherever the result is short for its age. */
  private merge(spansPerLevel: number): void {
    const latestFirst: Span[] = [];
    let closeUpRoom = CLOSE_UP_LEVELS * spansPerLevel;
    let labelsSince = 0;
    for (const span of this.state.spans.toReversed()) {
      span.isCloseUp &&= closeUpRoom-- > 0;
      const later = latestFirst.at(-1);
      const labels = labelsIn(span.evidence);
      const canJoin = later && !later.isCloseUp && !span.isCloseUp && later.end.alpha === span.end.alpha;
      if (canJoin && labelsIn(later.evidence) + labels <= (1.5 * labelsSince) / spansPerLevel)
        addEvidence(later.evidence, span.evidence);
      else latestFirst.push(span);
      labelsSince += labels;
    }
    this.state.spans = latestFirst.reverse();
    this.state.closedSinceMerge = 0;
  }
}
