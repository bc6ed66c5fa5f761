import * as z from 'zod';
import { messageOf } from '../errors.js';
import type { TaskName } from '../records/options.js';
import type { ClassName } from '../records/records.js';
import { refuseIgnored, tasksIn } from '../records/task-options.js';
import { compilePath } from './mapping/path.js';
import { LABEL_PRESETS, PREDICTION_PRESETS } from './mapping/presets.js';
import { SCALES, type Scaling } from './probabilities.js';

const path = z
  .string()
  .superRefine((expression, context) => {
    try {
      compilePath(expression);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error) });
    }
  })
  .optional();

const names = z.array(z.string().min(1));

const word = z
  .string()
  .regex(/^[!-~]+$/, 'must be one word of ASCII')
  .optional();

const TRACE_HEADERS = ['traceparent', 'tracestate', 'b3', 'x-b3-*', 'uber-trace-id', 'x-request-id'];

function namesOf<Name extends string>(presets: Record<Name, unknown>): Name[] {
  return Object.keys(presets) as Name[];
}

/** How bytes become records, on Kafka and in files alike. */
export const mappingShape = {
  preset: z.enum(namesOf(PREDICTION_PRESETS)).optional().describe('The server that wrote the predictions.'),
  labelPreset: z.enum(namesOf(LABEL_PRESETS)).optional().describe('The tool that wrote the labels.'),
  scale: z
    .enum(SCALES)
    .optional()
    .describe(
      'What the numbers are, if not probabilities. binary is one number: the chance of the second class. scores, for multi-label, is any numbers, where higher is likelier.',
    ),
  idFrom: path.describe("A prediction's id, as a JMESPath over value, key and headers: value.request_id."),
  probsFrom: path.describe('The path of the probabilities: one row, or a batch of rows.'),
  classesFrom: path.describe("The path of the names of a row's columns."),
  predictionFrom: path.describe('Regression: the path of the predicted number, or of a batch of them.'),
  lowerFrom: path.describe("Regression: the path of the model's own lower quantile."),
  upperFrom: path.describe('Regression: the path of its upper one.'),
  modelFrom: path.describe("The path of the model's name."),
  groupFrom: path.describe('The path of the group.'),
  labelIdFrom: path.describe("The path of a label's id, if it differs from a prediction's."),
  labelFrom: path.describe('The path of the label.'),
  sampleRateFrom: path.describe("The path of an event's chance of being labelled."),
  retractFrom: path.describe('The path of a flag that withdraws the label of its id.'),
  predictionsWhere: path.describe("Read predictions only where this holds: headers.type == 'response'."),
  labelsWhere: path.describe('Read labels only where this holds.'),
  passFields: names
    .default([])
    .describe('Fields or columns of a prediction to copy to its set, under passed.'),
};

/** What only a Kafka message has: binary values, headers and a schema registry. */
export const messageShape = {
  packed: z
    .boolean()
    .default(false)
    .describe("A prediction's whole Kafka value is little-endian float32, and its key is the id."),
  passHeaders: names
    .default(TRACE_HEADERS)
    .describe("A prediction's Kafka headers to copy to its set. A final * matches any ending."),
  registryUrl: z
    .url({ protocol: /^https?$/, error: 'must be an http:// or https:// address', abort: true })
    .refine(
      (url) => !/^[^/]*\/\/[^/]*@/.test(url),
      'must hold no login: use registryUsername and registryPassword',
    )
    .optional()
    .describe('The Confluent Schema Registry, for Avro, Protobuf and JSON Schema values.'),
  registryUsername: z.string().optional().describe('The user name or API key for the registry.'),
  registryPassword: z
    .string()
    .optional()
    .meta({ secret: true, description: 'The password or API secret for the registry.' }),
  registryToken: word.meta({ secret: true, description: 'A bearer token for the registry.' }),
  registryTokenFile: z
    .string()
    .min(1)
    .optional()
    .describe('A file that holds the bearer token. It is read for each request, so the token may rotate.'),
  registryCluster: word.describe("With a token for Confluent Cloud: the registry's id, such as lsrc-a1b2c3."),
  registryIdentityPool: word.describe("With a token for Confluent Cloud: the identity pool's id."),
};

export const formatShape = { ...mappingShape, ...messageShape };

/** On Kafka, an event's time is its message's timestamp. */
export const timeShape = {
  timeFrom: path.describe("The path of an event's time, in a file."),
};

export const fileShape = {
  format: z
    .enum(['jsonl', 'csv', 'tsv', 'parquet', 'npy'])
    .default('jsonl')
    .describe('The format of stdin, and of a file whose extension does not say.'),
  idColumn: z.string().optional().describe("A table's column of ids, if it is not headed id."),
  labelIdColumn: z.string().optional().describe('The column of ids in a table of labels, if it differs.'),
  labelColumn: z.string().optional().describe("A table's column of labels, if it is not headed label."),
  probsColumn: z
    .string()
    .optional()
    .describe(
      "A table's one column of probabilities: whole rows, or a binary model's chance of the second class.",
    ),
  predictionColumn: z.string().optional().describe("Regression: a table's column of predicted numbers."),
  lowerColumn: z.string().optional().describe("Regression: that of the model's own lower quantile."),
  upperColumn: z.string().optional().describe('Regression: that of its upper one.'),
  timeColumn: names
    .default([])
    .describe("A table's column of times, if not headed time. Give two if the files differ."),
  ignoreColumns: names.default([]).describe("A table's columns to leave unread."),
};

type TaskOptions = { task?: TaskName; classes?: readonly ClassName[] };

export type MappingOptions = z.output<z.ZodObject<typeof mappingShape & typeof timeShape>> &
  Scaling &
  TaskOptions & {
    /** The options of single models, which may have a task and classes of their own. */
    models?: Record<string, TaskOptions>;
  };
export type FormatOptions = MappingOptions & z.output<z.ZodObject<typeof messageShape>>;
export type FileOptions = MappingOptions &
  z.output<z.ZodObject<typeof fileShape>> & {
    /** How many predictions a resumed state had seen before this file, which keeps its made-up ids apart from theirs. */
    idsAfter?: number;
    /** Some of the labels in a second file, which show how much of a heading is its class's name. */
    knownLabels?: readonly string[];
  };

/** Throws a ConfigError for an option of reading that no model's task would use. */
export function checkUsed(options: MappingOptions): void {
  const own = Object.entries(options).filter(([key]) => key in formatShape || key in fileShape);
  refuseIgnored(Object.fromEntries(own), { packed: false }, tasksIn(options));
}
