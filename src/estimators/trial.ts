import type { CheckedGuess } from '../conformal/decisions/error-curve.js';
import { checked, type Guess, guessOf } from '../conformal/decisions/guess.js';
import { Draw } from '../conformal/draw.js';
import type { ScoreSettings, Seed } from '../conformal/options.js';
import { Scorer } from '../conformal/scores/scores.js';
import { applyTemperature } from '../conformal/scores/temperature.js';
import { MaskWriter } from '../conformal/sets/mask.js';
import { MissRate } from '../conformal/window/threshold.js';
import { RecordError } from '../errors.js';
import type { LabelMatch } from '../tasks/classification/match-label.js';
import { Confidences } from './confidences.js';
import { type SetMetrics, summarizeSets } from './evaluate.js';
import { HeldOutScores } from './held-out-scores.js';
import { pickRows, shuffledRows } from './samples.js';

/** More rows would slow the search and barely change its choice, so they calibrate and test instead. */
const MOST_TUNING_ROWS = 5000;

/** The coverage of a stratum or class with fewer sets is mostly chance. */
const FEWEST_SETS = 20;

const HARDEST_FIFTH = '0';

/** Checked probabilities, which may be a top-k list, with their label. */
export interface LabelledRow extends LabelMatch {
  probs: Float64Array;
  /** One over the row's chance of being labelled. */
  weight: number;
}

interface TrialRow extends LabelledRow {
  /** One draw serves every candidate, so that chance favours none of them. */
  u: number;
  guess: Guess;
  /** Which fifth of the rows it is in, by its highest probability. */
  fifth: string;
}

export interface TrialMetrics
  extends Omit<SetMetrics, 'count' | 'byClass' | 'byGroup' | 'bySetSize' | 'groupCoverageGap'> {
  /** As the class coverage gap, over fifths of the rows by their highest probability. */
  confidenceGap: number;
  /** The coverage of the least confident of those fifths. */
  hardestCoverage: number;
}

export interface DecisionMetrics {
  maxError: number;
  /** The share of the test rows that are decided, before any audit. */
  share: number;
  /** The share of those that are wrong. NaN without any. */
  error: number;
}

/** Rows for tuning, for calibration and for testing. */
export function splitInThree(
  rows: readonly LabelledRow[],
  { alpha, randomState, randomized }: { alpha: number; randomState: Seed; randomized: boolean },
): TrialRow[][] {
  const needed = 3 * new MissRate(alpha).fewestScores;
  if (rows.length < needed) {
    throw new RecordError(
      `tuning at alpha ${alpha} needs at least ${needed} labelled rows, but has ${rows.length}`,
    );
  }
  const shuffled = pickRows(rows, shuffledRows(rows.length, randomState));
  const tuningCount = Math.min(Math.floor(rows.length / 3), Math.max(MOST_TUNING_ROWS, needed));
  const guesses = shuffled.map(({ probs }) => guessOf(probs));
  const confidences = Float64Array.from(guesses, ({ confidence }) => confidence);
  const sorted = confidences.slice(0, tuningCount).sort();
  const edges = [1, 2, 3, 4].map((fifths) => sorted[Math.floor((tuningCount * fifths) / 5)]);
  const draw = new Draw(randomState, 'u');
  const rest = shuffled.map(({ probs, column, className, weight }, row) => ({
    probs,
    column,
    className,
    weight,
    u: randomized ? draw.forCount(row) : 0,
    guess: guesses[row],
    fifth: `${edges.findIndex((edge) => confidences[row] <= edge)}`,
  }));
  const tuning = rest.splice(0, tuningCount);
  const calibration = rest.splice(0, Math.floor(rest.length / 2));
  return [tuning, calibration, rest];
}

export function temper(rows: readonly TrialRow[], temperature: number): readonly TrialRow[] {
  if (temperature === 1) return rows;
  return rows.map((row) => {
    const probs = new Float64Array(row.probs.length);
    applyTemperature(row.probs, temperature, probs);
    return { ...row, probs };
  });
}

/** Calibrates on some rows and judges the sets of others. Both are already tempered. */
export function runTrial(
  settings: ScoreSettings & { alpha: number; by?: 'confidence' },
  calibration: readonly TrialRow[],
  test: readonly TrialRow[],
): TrialMetrics {
  const scorer = new Scorer(settings);
  const missRate = new MissRate(settings.alpha);
  const bands = settings.by && new Confidences(checkedGuesses(calibration), missRate);
  const heldOut = new HeldOutScores(
    missRate,
    calibration.map(({ probs, column, u }) => (column < 0 ? Infinity : scorer.ofClass(probs, column, u))),
    bands && calibration.map(({ guess }) => bands.bandOf(guess)),
    calibration.map(({ weight }) => weight),
  );

  const mostClasses = test.reduce((most, { probs }) => Math.max(most, probs.length), 0);
  const writer = new MaskWriter(settings, mostClasses);
  const mask = new Uint8Array(mostClasses);
  const judged = test.map((row) => {
    const { probs, column, u, className, fifth, weight } = row;
    const threshold = heldOut.thresholdOf(bands?.bandOf(row.guess));
    const size = writer.write(probs, 0, probs.length, threshold, u, mask.fill(0, 0, probs.length));
    return { covered: column >= 0 && mask[column] === 1, size, className, group: fifth, weight };
  });
  const { count, byClass, byGroup, bySetSize, groupCoverageGap, ...metrics } = summarizeSets(
    judged,
    settings.alpha,
    FEWEST_SETS,
  );
  const hardestCoverage = byGroup.get(HARDEST_FIFTH)?.coverage ?? Number.NaN;
  return { ...metrics, confidenceGap: groupCoverageGap, hardestCoverage };
}

/** Takes the cut from some rows and judges the decisions of others. No score setting has a bearing on them. */
export function runDecisionTrial(
  { alpha, maxError }: { alpha: number; maxError: number },
  calibration: readonly TrialRow[],
  test: readonly TrialRow[],
): DecisionMetrics {
  const confidences = new Confidences(checkedGuesses(calibration), new MissRate(alpha), maxError);
  const weightOf = (rows: readonly TrialRow[]): number => rows.reduce((sum, { weight }) => sum + weight, 0);
  const decided = test.filter(({ guess }) => confidences.decide(guess) !== undefined);
  const wrong = decided.filter(({ guess, column }) => guess.column !== column);
  return { maxError, share: weightOf(decided) / weightOf(test), error: weightOf(wrong) / weightOf(decided) };
}

function checkedGuesses(rows: readonly TrialRow[]): CheckedGuess[] {
  return rows.map(({ guess, column, weight }) => ({ ...checked(guess, column), weight }));
}
