/** All of the package that also runs in a browser. */
export type { BriefSummary, ModelBrief, ModelSummary, Summary, Verdict } from './calibrate/summarize.js';
export {
  type ClassifierOptions,
  RollingConformalClassifier,
} from './embedded/rolling-conformal-classifier.js';
export {
  RollingConformalRegressor,
  type RollingRegressorOptions,
} from './embedded/rolling-conformal-regressor.js';
export {
  ConfigError,
  CoversetError,
  type ErrorCode,
  RecordError,
  StateError,
  UnavailableError,
} from './errors.js';
export * from './estimators/index.js';
export { LIMITS } from './limits.js';
export { applyThreshold, type ThresholdSet } from './operators/apply-threshold.js';
export { type ConformityScore, conformityScores } from './operators/conformity-scores.js';
export { joinLabels, type LabelledPrediction } from './operators/join-labels.js';
export { type LiveCoverage, liveCoverage, type SetToJudge } from './operators/live-coverage.js';
export { type PredictionIntervalsOptions, predictionIntervals } from './operators/prediction-intervals.js';
export { type PredictionSetsOptions, predictionSets } from './operators/prediction-sets.js';
export { rollingQuantile, type Score } from './operators/rolling-quantile.js';
export type { StepOptions } from './operators/step-options.js';
export type { StreamOptions } from './operators/stream-options.js';
export type { Alert, AlertKind } from './records/alert.js';
export type { PipelineOptions } from './records/options.js';
export type * from './records/records.js';
export type { SettingsRecord } from './records/settings-record.js';
export type { CalibrationScores } from './tasks/classification/exported-scores.js';
