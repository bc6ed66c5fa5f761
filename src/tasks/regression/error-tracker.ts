import { CENTRE, ERROR, HALF_WIDTH, MEANS } from './details.js';

/** How far one label moves each running mean of the errors, and each of their sizes. The slowest comes first. */
const CENTRE_RATES = [0.01, 0.1, 0.9];
const SCALE_RATES = [0.002, 0.02, 0.12];
/** How far it moves the weights by which the means are blended. Larger steps chase runs of errors that are over. */
const CENTRE_STEP = 0.004;
const SCALE_STEP = 0.01;
/** An error counts as at most this many scales from the centre, so that an absurd label is only a large one. */
const MOST_SCALES = 6;
/** The scale stays above these shares of the slowest mean, and of what it first was. */
const SMALLEST_SHARE = 0.2;
const SMALLEST_SCALE = 1e-6;
/** The first scale is taken from this many errors, each cut down to three times this quantile of them. */
const FIRST_ERRORS = 50;
const FIRST_QUANTILE = 0.9;
/** A correction reaches at least this many labels back. Older ones are left only in the slowest means. */
const CORRECTABLE = 64;
/** Of a longer burst, only this many of the latest predictions count. */
const LONGEST_BURST = 500;

// The places in a `Blend`: three means of errors, three of sizes, and a weight for each of the six.
const SIZES = 3;
const WEIGHTS = 6;
type Blend = number[];

export interface TrackedLabel {
  tag: number;
  details: readonly number[];
}

export interface TrackerState {
  /** The first scale, which keeps scores in the labels' unit. 0 until there is one. */
  anchor: number;
  /** The median of the model's own half-widths then. */
  usualHalfWidth: number;
  /** The latest labels, with the blend from before them and from after them. */
  labels: TrackedLabel[];
  base: Blend;
  settled: Blend;
  /** Those of the open burst, in any order. */
  open: TrackedLabel[];
}

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
const byTag = (a: TrackedLabel, b: TrackedLabel): number => a.tag - b.tag;

/** `means` has the six means from `at`. */
function centreOf(blend: Blend, means: readonly number[], at: number): number {
  return blend[WEIGHTS] * means[at] + blend[WEIGHTS + 1] * means[at + 1] + blend[WEIGHTS + 2] * means[at + 2];
}

function scaleOf(blend: Blend, means: readonly number[], at: number): number {
  const slow = means[at + SIZES];
  let scale = slow;
  for (let k = SIZES + 1; k < WEIGHTS; k++) scale += blend[WEIGHTS + k] * (means[at + k] - slow);
  return Math.max(scale, SMALLEST_SHARE * slow);
}

/**
 * Follows the bias (the centre) and the spread (the scale) of a stream's errors. Each is a blend of running means with
 * short and long memories. The weights start at 0, which is the plain window, and are learnt by gradient steps on the
 * means as they were when each prediction was made. So a short memory counts only if it helps at the labels' real delay.
 */
export class ErrorTracker {
  state: TrackerState = { anchor: 0, usualHalfWidth: 0, labels: [], base: [], settled: [], open: [] };
  /** The settled blend with the open burst, once it has been worked out. */
  private blended: Blend | undefined;

  /** Writes the centre, the scale and the six means, or zeros until it has begun. */
  noteIn(notes: number[]): void {
    const blend = this.state.anchor > 0 ? this.blend : undefined;
    notes[0] = blend ? centreOf(blend, blend, 0) : 0;
    notes[1] = blend ? scaleOf(blend, blend, 0) : 0;
    for (let k = 0; k < WEIGHTS; k++) notes[2 + k] = blend ? blend[k] : 0;
  }

  add(label: TrackedLabel): void {
    const { state } = this;
    if (state.open.push(label) > 2 * LONGEST_BURST) this.sortOpen();
    this.blended = undefined;
  }

  /** Held-out rows have no order, so they only give the first scale. */
  addHeldOut(details: readonly number[], most: number): void {
    const { anchor, labels } = this.state;
    if (anchor === 0 && labels.length < most) labels.push({ tag: 0, details });
  }

  /** Replaces a label, or withdraws it if there are no details. */
  correct(tag: number, details: readonly number[] | undefined): void {
    const { state } = this;
    for (const list of [state.open, state.labels]) {
      const at = list.findLastIndex((label) => label.tag === tag);
      if (at < 0) continue;
      list.splice(at, 1, ...(details ? [{ tag, details }] : []));
      if (list === state.labels && state.anchor > 0) state.settled = this.fold(state.base, list);
      this.blended = undefined;
    }
  }

  endBurst(): void {
    const { state } = this;
    if (state.anchor > 0) state.settled = this.blend;
    else this.sortOpen();
    const { labels, open } = state;
    for (let i = 0; i < open.length; i++) labels.push(open[i]);
    // Unlike setting the length to 0, this keeps the room that the next label needs.
    while (open.pop());
    if (state.anchor === 0 && labels.length >= FIRST_ERRORS) this.begin(labels.splice(0));
    else if (labels.length >= 2 * CORRECTABLE)
      state.base = this.fold(state.base, labels.splice(0, labels.length - CORRECTABLE));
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

  /** While nearly all errors are 0 there is no scale to follow, and it tries again on later ones. */
  private begin(labels: readonly TrackedLabel[]): void {
    const { state } = this;
    const sorted = (of: (details: readonly number[]) => number): Float64Array =>
      Float64Array.from(labels, ({ details }) => of(details)).sort();
    state.usualHalfWidth = sorted((details) => details[HALF_WIDTH])[labels.length >> 1];
    const sizes = sorted((details) => Math.abs(details[ERROR]) * this.evenness(details));
    const most = 3 * sizes[Math.floor(FIRST_QUANTILE * sizes.length)];
    const anchor = sizes.reduce((sum, size) => sum + Math.min(size, most), 0) / sizes.length;
    state.anchor = anchor;
    state.base = state.settled = [0, 0, 0, anchor, anchor, anchor, 0, 0, 0, 0, 0, 0];
    this.blended = undefined;
  }

  /** Takes out of an error's size what the model's own quantiles had foreseen. */
  private evenness(details: readonly number[]): number {
    const usual = this.state.usualHalfWidth;
    return usual > 0 ? (1.25 * usual) / (details[HALF_WIDTH] + 0.25 * usual) : 1;
  }

  private fold(start: Blend, labels: readonly TrackedLabel[]): Blend {
    const blend = start.slice();
    for (let i = 0; i < labels.length; i++) {
      const { details } = labels[i];
      const hasMeans = details.length > MEANS && details[MEANS + SIZES] > 0;
      const evenness = this.evenness(details);
      const size = Math.abs(details[ERROR] - (hasMeans ? details[CENTRE] : 0)) * evenness;
      if (hasMeans) learnWeights(blend, details, size);
      const most = MOST_SCALES * Math.max(blend[SIZES], blend[WEIGHTS - 1]);
      const error = clamp(details[ERROR], blend[1] - most, blend[1] + most);
      const counted = clamp(size, SMALLEST_SCALE * this.state.anchor, most);
      for (let k = 0; k < SIZES; k++) {
        blend[k] += CENTRE_RATES[k] * (error - blend[k]);
        blend[SIZES + k] += SCALE_RATES[k] * (counted - blend[SIZES + k]);
      }
    }
    return blend;
  }
}

/** One normalised step on Huber's loss for the centre, and one on Laplace's likelihood for the scale. */
function learnWeights(blend: Blend, details: readonly number[], size: number): void {
  const scale = scaleOf(blend, details, MEANS);
  let norm = 1;
  for (let k = 0; k < SIZES; k++) norm += (details[MEANS + k] / scale) ** 2 / SIZES;
  const miss = clamp((details[ERROR] - centreOf(blend, details, MEANS)) / scale, -2, 2);
  for (let k = 0; k < SIZES; k++)
    blend[WEIGHTS + k] += (CENTRE_STEP * miss * details[MEANS + k]) / (scale * norm);
  const slow = details[MEANS + SIZES];
  const surprise = Math.min(size / scale, MOST_SCALES) - 1;
  for (let k = SIZES + 1; k < WEIGHTS; k++) {
    const lead = (details[MEANS + k] - slow) / Math.max(details[MEANS + k], slow);
    blend[WEIGHTS + k] = clamp(blend[WEIGHTS + k] + SCALE_STEP * surprise * lead, 0, 1);
  }
}
