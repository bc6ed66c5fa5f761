import { addError, type Blend, clamp, newBlend, noteBlend } from './blend.js';
import { ERROR, HALF_WIDTH } from './details.js';

/** No error's size counts as less than this share of the first scale. */
const SMALLEST_SCALE = 1e-6;
/** The anchor is taken from this many errors, each cut to three times this quantile of their distances from the median. */
const FIRST_ERRORS = 50;
const FIRST_QUANTILE = 0.9;
/** A correction reaches at least this many labels back. Older ones are left only in the slowest means. */
const CORRECTABLE = 64;
/** Of a longer burst, only this many of the latest predictions count. */
const LONGEST_BURST = 500;

/** The first centre and scale. Scores are kept in their terms, so that those from before the tracker began stay valid. */
export interface Anchor {
  centre: number;
  scale: number;
}

export interface TrackedLabel {
  tag: number;
  details: readonly number[];
}

/** Some labels in turn, and the blend from before them. */
interface Run {
  base: Blend;
  labels: TrackedLabel[];
}

const runFrom = (base: Blend): Run => ({ base, labels: [] });

export interface TrackerState {
  anchor: Anchor | undefined;
  /** The median of the model's own half-widths then. */
  usualHalfWidth: number;
  /** The latest labels, in two runs, and the blend after them. */
  older: Run;
  newer: Run;
  settled: Blend;
  /** Those of the open burst, in any order. */
  open: TrackedLabel[];
}

const byTag = (a: TrackedLabel, b: TrackedLabel): number => a.tag - b.tag;

/** Follows the bias (the centre) and the spread (the scale) of a stream's errors, through its bursts and corrections. */
export class ErrorTracker {
  state: TrackerState = {
    anchor: undefined,
    usualHalfWidth: 0,
    older: runFrom([]),
    newer: runFrom([]),
    settled: [],
    open: [],
  };
  /** The settled blend with the open burst, once it has been worked out. */
  private blended: Blend | undefined;

  /** They are zeros until it has begun. */
  noteIn(notes: number[]): void {
    if (this.state.anchor) noteBlend(this.blend, notes);
    else notes.fill(0);
  }

  add(label: TrackedLabel): void {
    const { state } = this;
    if (state.open.push(label) > 2 * LONGEST_BURST) this.sortOpen();
    this.blended = undefined;
  }

  /** Held-out rows have no order, so they only give the anchor. */
  addHeldOut(details: readonly number[], most: number): void {
    const {
      anchor,
      newer: { labels },
    } = this.state;
    if (!anchor && labels.length < most) labels.push({ tag: 0, details });
  }

  /** Replaces a label, or withdraws it if there are no details. */
  correct(tag: number, details: readonly number[] | undefined): void {
    const { state } = this;
    const { older, newer, open } = state;
    for (const list of [open, newer.labels, older.labels]) {
      const at = list.findLastIndex((label) => label.tag === tag);
      if (at < 0) continue;
      list.splice(at, 1, ...(details ? [{ tag, details }] : []));
      if (list === older.labels) newer.base = this.fold(older.base, list);
      if (list !== open && state.anchor) state.settled = this.fold(newer.base, newer.labels);
      this.blended = undefined;
    }
  }

  endBurst(): void {
    const { state } = this;
    if (state.anchor) state.settled = this.blend;
    else this.sortOpen();
    const {
      open,
      newer: { labels },
    } = state;
    for (let i = 0; i < open.length; i++) labels.push(open[i]);
    // Unlike setting the length to 0, this keeps the room that the next label needs.
    while (open.pop());
    if (!state.anchor && labels.length >= FIRST_ERRORS) this.begin(labels.splice(0));
    else if (labels.length >= CORRECTABLE) [state.older, state.newer] = [state.newer, runFrom(state.settled)];
  }

  private get blend(): Blend {
    this.blended ??= this.fold(this.state.settled, this.sortOpen());
    return this.blended;
  }

  private sortOpen(): TrackedLabel[] {
    const { open } = this.state;
    if (open.length > 1) open.sort(byTag).splice(0, open.length - LONGEST_BURST);
    return open;
  }

  /** While nearly all errors are equal there is no scale to follow, and it tries again on later ones. */
  private begin(labels: readonly TrackedLabel[]): void {
    const { state } = this;
    const sorted = (of: (details: readonly number[]) => number): Float64Array =>
      Float64Array.from(labels, ({ details }) => of(details)).sort();
    state.usualHalfWidth = sorted((details) => details[HALF_WIDTH])[labels.length >> 1];
    const errors = sorted((details) => details[ERROR]);
    const median = errors[errors.length >> 1];
    const most =
      3 * sorted((details) => Math.abs(details[ERROR] - median))[Math.floor(FIRST_QUANTILE * errors.length)];
    const cut = (error: number): number => clamp(error - median, -most, most);
    const mean = (values: Float64Array): number => values.reduce((sum, value) => sum + value) / values.length;
    const bias = mean(errors.map(cut));
    const scale = mean(sorted((details) => Math.abs(cut(details[ERROR]) - bias) * this.evenness(details)));
    // Errors that differ only by rounding are equal.
    if (!(scale > SMALLEST_SCALE * Math.abs(median))) return;
    state.anchor = { centre: median + bias, scale };
    state.newer.base = state.settled = newBlend(median + bias, scale);
    this.blended = undefined;
  }

  /** Takes out of an error's size what the model's own quantiles had foreseen. */
  private evenness(details: readonly number[]): number {
    const usual = this.state.usualHalfWidth;
    return usual > 0 ? (1.25 * usual) / (details[HALF_WIDTH] + 0.25 * usual) : 1;
  }

  private fold(start: Blend, labels: readonly TrackedLabel[]): Blend {
    const blend = start.slice();
    const smallest = SMALLEST_SCALE * (this.state.anchor as Anchor).scale;
    for (let i = 0; i < labels.length; i++)
      addError(blend, labels[i].details, this.evenness(labels[i].details), smallest);
    return blend;
  }
}
