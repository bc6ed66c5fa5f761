import * as z from 'zod';
import { ConfigError } from '../../errors.js';
import { connectionShape } from '../../kafka/client/options.js';
import { deploymentShape, topicShape } from '../../kafka/options.js';
import { createLogger, logShape } from '../../monitor/logger.js';
import { monitorShape } from '../../monitor/options.js';
import { duration } from '../../parse-options.js';
import { pipelineShape } from '../../records/options.js';
import { defineCommand, EXIT, pick, unusedIf } from '../command.js';

// The demo's records name their own classes, and its labels are never more than minutes late.
const { classes: _classes, labelHorizon, ...sharedShape } = pipelineShape;
const demoPipelineShape = {
  ...sharedShape,
  labelHorizon: duration.default('1h').meta({ description: labelHorizon.description }),
};

export default defineCommand({
  name: 'demo',
  summary: "Watch a real classifier's stream drift and recover, with the live dashboard.",
  examples: [
    'coverset demo',
    'coverset demo --by group --rate 1000',
    'coverset demo --task regression',
    'coverset demo --brokers 127.0.0.1:9092',
  ],
  shape: {
    events: z.int().min(1).optional().describe('Stop after this many predictions. By default it runs on.'),
    rate: z.number().min(1).default(300).describe('Predictions a second.'),
    trafficOnly: z
      .boolean()
      .default(false)
      .describe('Only write to the topics, for a service that runs elsewhere.'),
    ...demoPipelineShape,
    ...monitorShape,
    ...connectionShape,
    brokers: connectionShape.brokers
      .unwrap()
      .optional()
      .describe('Run through these Kafka brokers, as host:port. By default no broker is needed.'),
    ...topicShape,
    ...deploymentShape,
    ...logShape,
  },
  unused: ({ brokers, trafficOnly }) => [
    ...unusedIf(
      !brokers,
      { ...connectionShape, ...topicShape, ...deploymentShape, ...logShape },
      'without --brokers',
    ),
    ...unusedIf(
      brokers && trafficOnly,
      Object.keys({ ...demoPipelineShape, ...monitorShape, ...deploymentShape }).filter(
        (key) => key !== 'task',
      ),
      'with --traffic-only: give it to the service',
    ),
  ],
  async run(options, _argument, signal): Promise<number> {
    if (options.brokers) {
      const { produceOnly, runOnKafka } = await import('./demo/on-kafka.js');
      // The topics may hold an earlier run, whose ids must not come again.
      const idPrefix = `scan-${Date.now().toString(36)}`;
      const run = options.trafficOnly ? produceOnly : runOnKafka;
      await run({ ...options, idPrefix }, createLogger(options), signal);
    } else {
      if (options.trafficOnly) throw new ConfigError('trafficOnly: needs --brokers to write to');
      const { runEmbedded } = await import('./demo/embedded.js');
      await runEmbedded({ ...options, idPrefix: 'scan' }, pick(options, demoPipelineShape), signal);
    }
    return EXIT.ok;
  },
});
