export type { ClassLabel } from './classes.js';
export {
  APSConformalClassifier,
  type APSOptions,
  MondrianConformalClassifier,
  type MondrianOptions,
  RAPSConformalClassifier,
  type RAPSOptions,
  SplitConformalClassifier,
  type SplitOptions,
} from './classifiers.js';
export { type ConformalClassifier, type Estimator, precomputed } from './conformal-classifier.js';
export {
  averageSetSize,
  coverage,
  type EvaluationOptions,
  evaluateSets,
  type PartMetrics,
  type SetMask,
  type SetMetrics,
} from './evaluate.js';
export type { ScoreFunction } from './options.js';
export { type RegressionEstimator, type RegressorOptions, SplitConformalRegressor } from './regressor.js';
export { type TuneComparison, type TuneOptions, type TuneResult, tune } from './tune.js';
