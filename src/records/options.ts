import * as z from 'zod';
import {
  alphaSchema,
  classesSchemaOf,
  maxErrorSchema,
  scoreShape,
  seedSchema,
} from '../conformal/options.js';
import { LIMITS } from '../limits.js';
import { duration } from '../parse-options.js';
import type { ClassNames } from './records.js';

/** What a model's windows can be kept by. */
export const STRATIFIERS = ['class', 'group', 'confidence'] as const;

export type Stratifier = (typeof STRATIFIERS)[number];

/** The kinds of thing that a model can predict. Each is a folder of `tasks`. */
export const TASK_NAMES = ['classification', 'regression', 'multi-label'] as const;

export type TaskName = (typeof TASK_NAMES)[number];

/** The options that each model may have its own values of. */
export const modelShape = {
  // It has no default here, because that would change the id of all settings.
  task: z.enum(TASK_NAMES).optional().describe('What the model predicts: classification by default.'),
  alpha: z
    .union(
      [alphaSchema, z.array(alphaSchema).min(1).max(LIMITS.alphas)],
      `must be a number, or a list of at most ${LIMITS.alphas}`,
    )
    .default(0.1)
    .describe('The promised miss rate: 0.1 gives 90% coverage. A list gives a set for each.'),
  window: z
    .int()
    .min(1)
    .max(LIMITS.window)
    .default(2000)
    .describe('How many recent scores calibrate a model.'),
  ...scoreShape,
  guard: z.boolean().default(true).describe('Widen sets while coverage falls short.'),
  by: z
    .enum(STRATIFIERS)
    .optional()
    .describe('Keep the promise for each class, each group, or each band of confidence.'),
  classAlpha: z
    .record(z.string().min(1).max(LIMITS.nameLength), alphaSchema)
    .optional()
    .describe('By class: the alpha of some classes, as in { fraud: 0.02 }. The others keep alpha.'),
  rareClasses: z
    .enum(['include', 'pool'])
    .optional()
    .describe(
      'By class: a class with too few labels is in every set (include, the default), or shares a threshold with the other such classes.',
    ),
  classes: classesSchemaOf(z.union([z.string().min(1), z.number()])).describe(
    'Class names, in the order of the probability columns.',
  ),
  cover: z
    .enum(['recall', 'all'])
    .optional()
    .describe(
      "Multi-label: sets hold on average 1 - alpha of an event's true tags (recall, the default), or all of them with that chance.",
    ),
  sides: z
    .enum(['both', 'lower', 'upper'])
    .optional()
    .describe('Regression: the ends that an interval has, both by default. With upper it says "at most".'),
  floor: z.number().optional().describe('Regression: no label is below this, and so no bound is.'),
  ceiling: z.number().optional().describe('Regression: no label is above this, and so no bound is.'),
  explain: z.boolean().default(false).describe('Add the draw u and the p-values to each set.'),
  maxError: maxErrorSchema,
  auditRate: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe(
      'The share of sets marked audit: true, for labelling: 0 by default. With maxError it is a share of the would-be decisions, and 0.05 by default.',
    ),
};

type Override<Option> = z.ZodOptional<Option extends z.ZodDefault<infer Inner> ? Inner : Option & z.ZodType>;

/** Without their defaults, which would hide the shared values. */
const overrideShape = Object.fromEntries(
  Object.entries(modelShape).map(([key, option]) => [
    key,
    z.optional(option instanceof z.ZodDefault ? option.unwrap() : option),
  ]),
) as { [Key in keyof typeof modelShape]: Override<(typeof modelShape)[Key]> };

export const pipelineShape = {
  ...modelShape,
  models: z
    .record(z.string().min(1).max(LIMITS.nameLength), z.strictObject(overrideShape))
    .optional()
    .describe('Options by model name, which override the shared ones: { v2: { alpha: 0.05 } }.'),
  seed: seedSchema.describe('Seeds the draw of each event. Replicas must share it.'),
  labelsPerFalseAlert: z
    .number()
    .min(100)
    .default(1_000_000)
    .describe('How many labels a steady stream goes, on average at least, between false alerts.'),
  labelHorizon: duration.default('7d').describe('How long a prediction and its label wait for each other.'),
  forgetModelsAfter: duration
    .default('30d')
    .describe('A model with neither predictions nor labels for this long is forgotten.'),
};

export const pipelineSchema = z.strictObject(pipelineShape);

export interface PipelineOptions<Classes extends ClassNames = ClassNames>
  extends Omit<z.input<typeof pipelineSchema>, 'classes'> {
  /** Class names, in the order of the probability columns. With `as const`, they type each set. */
  classes?: Classes;
}
