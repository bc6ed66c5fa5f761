export type { PredictionSet } from '../records/records.js';
export type { ConnectionOptions } from './client/options.js';
export { type FromKafkaOptions, fromKafka } from './from-kafka.js';
export type { DeadLetterFunction, OutputMessage, Pipeline } from './pipeline/pipeline.js';
export { type PipelineResult, type TestPipelineOptions, testPipeline } from './pipeline/test-pipeline.js';
export { type RunningService, type StartOptions, startService } from './start-service.js';
export { type SubscribeOptions, subscribeToSets } from './subscribe-to-sets.js';
export type { SubscriptionProblem } from './subscriber/problems.js';
export { type ToKafkaOptions, toKafka } from './to-kafka.js';
