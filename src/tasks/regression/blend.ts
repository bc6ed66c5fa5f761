import { ERROR, GUESSED_CENTRE, GUESSED_SCALE, MEANS, SCALE } from './details.js';

/** How far one label moves each running mean: four of the errors, then three of their sizes. The slowest lead. */
const RATES = [0.002, 0.02, 0.15, 0.9, 0.002, 0.02, 0.12];
/** How far it moves the weights of the faster means. Larger steps chase runs of errors that are over. */
const CENTRE_STEP = 0.002;
const SCALE_STEP = 0.01;
/** An error counts as at most this many scales from the centre, so that an absurd label is only a large one. */
const MOST_SCALES = 6;
/** The scale stays above this share of the slowest mean. */
const SMALLEST_SHARE = 0.1;
/**
 * The guesses' gain in log-likelihood over the slowest means is averaged at this rate. They are ignored until it shows,
 * since on a steady stream a bound that wavers would cross tied errors for nothing.
 */
const GAIN = { rate: 0.004, shown: 0.02 };
/** They are then followed for this many labels, and less and less for as many again. */
const TRUSTED_LABELS = 3000;
/** How fast the resting centre and scale come to the guesses, while those are followed. */
const RESTING_RATE = 0.005;

// The places in a blend, after the running means. Each mean has a weight.
const SIZES = 4;
const WEIGHTS = RATES.length;
const GAINED = 2 * WEIGHTS;
const RESTING_CENTRE = GAINED + 1;
const RESTING_SCALE = GAINED + 2;
const TRUST = GAINED + 3;

/**
 * Guesses the next error's centre and scale, each as a blend of running means with short and long memories. The
 * weights are learnt on the means as they were when each prediction was made. So a short memory counts only if it helps
 * at the labels' real delay.
 */
export type Blend = number[];

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);

export function newBlend(centre: number, scale: number): Blend {
  return [...RATES.map((_, k) => (k < SIZES ? centre : scale)), ...RATES.map(() => 0), 0, centre, scale, 0];
}

/** Writes what a ticket keeps of it, from `CENTRE` up to `EXCESSES`. */
export function noteBlend(blend: Blend, notes: number[]): void {
  const trust = trustIn(blend);
  const centre = blended(blend, blend, 0, 0, SIZES);
  const scale = scaleOf(blend, blend, 0);
  notes[0] = trust * centre + (1 - trust) * blend[RESTING_CENTRE];
  notes[1] = trust * scale + (1 - trust) * blend[RESTING_SCALE];
  notes[2] = centre;
  notes[3] = scale;
  for (let k = 0; k < WEIGHTS; k++) notes[4 + k] = blend[k];
}

/** Sizes are multiplied by `evenness`, and count as no less than `smallest`. */
export function addError(blend: Blend, details: readonly number[], evenness: number, smallest: number): void {
  const wasTracked = details.length > SCALE && details[SCALE] > 0;
  const size = Math.abs(details[ERROR] - (wasTracked ? details[GUESSED_CENTRE] : blend[0])) * evenness;
  if (wasTracked) {
    learnWeights(blend, details, size);
    weighGuesses(blend, details, size, evenness);
  }
  const most = MOST_SCALES * Math.max(blend[SIZES], blend[WEIGHTS - 1]);
  const error = clamp(details[ERROR], blend[2] - most, blend[2] + most);
  const counted = clamp(size, smallest, most);
  for (let k = 0; k < WEIGHTS; k++) blend[k] += RATES[k] * ((k < SIZES ? error : counted) - blend[k]);
}

const trustIn = (blend: Blend): number => Math.min(1, blend[TRUST]);

/** Of the means `first` to `end`, which `means` has from `at` on. The first has the weight that the others leave. */
function blended(blend: Blend, means: readonly number[], at: number, first: number, end: number): number {
  const slow = means[at + first];
  let sum = slow;
  for (let k = first + 1; k < end; k++) sum += blend[WEIGHTS + k] * (means[at + k] - slow);
  return sum;
}

function scaleOf(blend: Blend, means: readonly number[], at: number): number {
  return Math.max(blended(blend, means, at, SIZES, WEIGHTS), SMALLEST_SHARE * means[at + SIZES]);
}

/** One step down Huber's loss for the centre, and one up Laplace's likelihood for the scale. */
function learnWeights(blend: Blend, details: readonly number[], size: number): void {
  const scale = scaleOf(blend, details, MEANS);
  const miss = clamp((details[ERROR] - blended(blend, details, MEANS, 0, SIZES)) / scale, -2, 2);
  for (let k = 1; k < SIZES; k++)
    blend[WEIGHTS + k] += CENTRE_STEP * miss * clamp((details[MEANS + k] - details[MEANS]) / scale, -2, 2);
  const slow = details[MEANS + SIZES];
  const surprise = Math.min(size / scale, MOST_SCALES) - 1;
  for (let k = SIZES + 1; k < WEIGHTS; k++) {
    const mean = details[MEANS + k];
    blend[WEIGHTS + k] += (SCALE_STEP * surprise * (mean - slow)) / Math.max(mean, slow);
  }
  keepShares(blend, WEIGHTS + 1, WEIGHTS + SIZES);
  keepShares(blend, WEIGHTS + SIZES + 1, GAINED);
}

/** Weights that are shares of 1 keep a guess among its means, however those jump. */
function keepShares(blend: Blend, first: number, end: number): void {
  let sum = 0;
  for (let k = first; k < end; k++) sum += Math.max(0, blend[k]);
  const excess = Math.max(0, sum - 1) / (end - first);
  for (let k = first; k < end; k++) blend[k] = Math.max(0, blend[k] - excess);
}

function weighGuesses(blend: Blend, details: readonly number[], size: number, evenness: number): void {
  const slow = details[MEANS + SIZES];
  const scale = details[GUESSED_SCALE];
  const own = Math.min(size / slow, MOST_SCALES);
  const slowest = Math.min((Math.abs(details[ERROR] - details[MEANS]) * evenness) / slow, MOST_SCALES);
  // Squares judge the centre, as it is a mean: on skewed errors, distances would reward any chance step to the median.
  const gain = (slowest * slowest - own * own) / 4 + Math.log(slow / scale) + own * (1 - slow / scale);
  blend[GAINED] += GAIN.rate * (clamp(gain || 0, -2, 2) - blend[GAINED]);
  blend[TRUST] = blend[GAINED] > GAIN.shown ? 2 : Math.max(0, blend[TRUST] - 1 / TRUSTED_LABELS);
  const rate = RESTING_RATE * trustIn(blend);
  blend[RESTING_CENTRE] += rate * (details[GUESSED_CENTRE] - blend[RESTING_CENTRE]);
  blend[RESTING_SCALE] += rate * (scale - blend[RESTING_SCALE]);
}
