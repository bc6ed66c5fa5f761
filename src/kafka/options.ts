import * as z from 'zod';
import { formatShape } from '../formats/options.js';
import { pipelineShape } from '../records/options.js';
import { timeMsIn } from '../records/read-fields.js';
import { connectionShape } from './client/options.js';

const kafkaName = z.string().regex(/^[\w.-]{1,200}$/, 'may hold only letters, digits, ".", "_" and "-"');

const topicList = z.preprocess(
  (given) => (typeof given === 'string' ? [given] : given),
  z.array(kafkaName).min(1),
);

export const topicShape = {
  predictionsTopic: topicList.default(['predictions']).describe('The topics that hold predictions.'),
  labelsTopic: topicList
    .default(['labels'])
    .describe('The topics that hold labels. One topic may hold both.'),
  setsTopic: kafkaName.default('prediction-sets').describe('The topic that sets are written to.'),
};

/** Fewer digits are more likely seconds or a year than a day in 1970. */
const EPOCH_MS = /^\d{12,14}$/;

/** Undefined unless it is a time in the past. */
export function startTimeMs(given: string | number | undefined): number | undefined {
  const timeMs = timeMsIn(EPOCH_MS.test(String(given)) ? Number(given) : String(given));
  return timeMs !== undefined && timeMs >= 0 && timeMs <= Date.now() ? timeMs : undefined;
}

const startFrom = z
  .union([z.string(), z.number()])
  .refine(
    (given) => given === 'earliest' || given === 'latest' || startTimeMs(given) !== undefined,
    'must be earliest, latest, or a past time such as 2026-03-01T09:00Z or in epoch milliseconds',
  );

export const deploymentShape = {
  appId: kafkaName
    .default('coverset')
    .describe('Instances with one id share the work. It prefixes their groups and topics.'),
  startFrom: startFrom
    .optional()
    .describe(
      'Where a new app id starts to read: earliest, latest, or a time. Needed if the sets topic holds sets, and otherwise earliest.',
    ),
  joinPartitions: z
    .int()
    .min(1)
    .max(1000)
    .optional()
    .describe(
      'How many instances can share the join. It is fixed at the first start, and is 4 unless given.',
    ),
  stateDir: z
    .string()
    .min(1)
    .default('.coverset')
    .describe('Where waiting predictions are cached. Kafka can restore all of it.'),
};

export const serviceShape = {
  ...connectionShape,
  ...topicShape,
  createInputTopics: z
    .boolean()
    .default(false)
    .describe('Create the input topics that are missing, with 4 partitions each.'),
  ...deploymentShape,
  ...pipelineShape,
  ...formatShape,
};

export const serviceSchema = z.object(serviceShape);

export type ServiceOptions = z.input<typeof serviceSchema>;
export type ServiceSettings = z.output<typeof serviceSchema>;
