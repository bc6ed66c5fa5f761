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
export { ConformalStream, createConformalStream } from './operators/conformal-stream.js';
export { type PredictionSetsOptions, predictionSets } from './operators/prediction-sets.js';
export type { StreamOptions } from './operators/stream-options.js';
export type { Alert, AlertKind } from './pipeline/alerts/types.js';
export type { PipelineOptions } from './pipeline/options.js';
export type * from './pipeline/records.js';
export { RollingConformalClassifier } from './pipeline/rolling-conformal-classifier.js';
export type { BriefSummary, ModelBrief, ModelSummary, Summary, Verdict } from './pipeline/summary.js';
export type { CalibrationScores } from './pipeline/warm-start.js';
