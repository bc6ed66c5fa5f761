// The places in a judgement's `details`, which are stored. A held-out row has only the first two.

/** The label, less the middle of the model's own range. */
export const ERROR = 0;
/** Half of that range: 0 without quantiles. */
export const HALF_WIDTH = 1;
/** The next four are for the pages. The bounds are those of the first alpha. */
export const LABEL = 2;
export const PREDICTION = 3;
export const LOW = 4;
export const HIGH = 5;

/** From here on they are the ticket's notes, which a stratum that learns nothing leaves out. */
export const NOTES = 6;
export const CENTRE = 6;
/** 0 until the tracker has begun. */
export const SCALE = 7;
/** The tracker's own guesses at those two, which it may not yet have trusted, and the running means behind them. */
export const GUESSED_CENTRE = 8;
export const GUESSED_SCALE = 9;
export const MEANS = 10;
/**
 * For each alpha, the lower side and then the upper. The ticket has the level that the side was taken at, and the
 * judgement by how much its loss was above that. NaN for a side that was not calibrated apart.
 */
export const EXCESSES = 17;
