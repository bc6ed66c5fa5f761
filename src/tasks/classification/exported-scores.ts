import type { ScoreSettings } from '../../conformal/options.js';
import { ConfigError } from '../../errors.js';
import type { HeldOutScore } from '../../records/events.js';
import { NO_PROFILE, withConfidence } from '../../records/profile.js';
import { quote } from '../../records/read-fields.js';
import { type Settings, scoreKeyOf } from '../../records/settings.js';

/** What a calibrated batch classifier hands to a stream. */
export interface CalibrationScores {
  settings: Omit<ScoreSettings, 'setRule'>;
  scores: ArrayLike<number>;
  /** How many values the model's rows have. Live rows without class names must have as many. */
  width?: number;
  by?: 'class' | 'group';
  /** The class or group of each score. */
  cells?: readonly string[];
  /** For decisions and for bands of confidence: each row's highest probability, and whether that class was true. */
  confidences?: ArrayLike<number>;
  isTopClass?: ArrayLike<boolean>;
}

export function toHeldOutScores(given: CalibrationScores, model: string, settings: Settings): HeldOutScore[] {
  if (given?.settings == null || given.scores?.length === undefined) {
    throw new ConfigError(`seed takes { settings, scores }, as exportScores() returns, not ${quote(given)}`);
  }
  const scores = Array.from(given.scores);
  // Infinity is the score of a label that was not listed.
  const bad = scores.findIndex((score) => typeof score !== 'number' || !(score > -Infinity));
  if (bad >= 0) throw new ConfigError(`score ${bad + 1} must be a number, not ${quote(scores[bad])}`);
  const { width } = given;
  if (width !== undefined && !(Number.isInteger(width) && width > 0)) {
    throw new ConfigError(`width must be a count of classes, not ${quote(width)}`);
  }
  const scoreKey = scoreKeyOf(given.settings);
  if (scoreKey !== settings.scoreKey) {
    throw new ConfigError(`these scores are ${scoreKey}, but the stream's are ${settings.scoreKey}`);
  }
  const confidences = given.confidences && Array.from(given.confidences);
  if (confidences && (confidences.length !== scores.length || !confidences.every((each) => each > 0))) {
    throw new ConfigError('confidences must give the highest probability of the row of each score');
  }
  if (settings.by === 'confidence' ? !confidences : settings.by && settings.by !== given.by) {
    throw new ConfigError(
      `the stream calibrates by ${settings.by}, but these scores do not say their ${settings.by}`,
    );
  }
  return scores.map((score, i) => ({
    model,
    group: given.by === 'group' ? given.cells?.[i] : undefined,
    scores: [score],
    truths: [given.by === 'class' ? (given.cells?.[i] ?? '') : ''],
    weight: 1,
    width,
    ...(confidences && { profile: withConfidence(NO_PROFILE, confidences[i]) }),
    ...(confidences &&
      given.isTopClass && {
        guess: { confidence: confidences[i], isGuessRight: given.isTopClass[i] === true },
      }),
  }));
}
