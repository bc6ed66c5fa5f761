import * as z from 'zod';
import {
  alphaSchema,
  classesSchemaOf,
  maxErrorSchema,
  scoreShape,
  seedSchema,
} from '../conformal/options.js';
import { STRATIFIERS, type Stratifier } from '../records/options.js';

/**
 * Scores every class of a row, higher for a worse fit. `probs` is valid only during the call. `u` is the row's
 * draw, from 0 to 1: a score that uses it should fall as it rises.
 */
export type ScoreFunction = (probs: Float64Array, u: number) => ArrayLike<number>;

const SHARE_HELP = 'must lie between 0 and 1: it is a share of the rows';

export const splitShape = {
  alpha: alphaSchema.default(0.1).describe('The promised miss rate: 0.1 gives 90% coverage.'),
  calibrationSize: z
    .number(SHARE_HELP)
    .gt(0, SHARE_HELP)
    .lt(1, SHARE_HELP)
    .default(0.25)
    .describe('The share of the rows that fit holds out for calibration.'),
  randomState: seedSchema.describe('Seeds the split and the draw of each row.'),
};

export const classesSchema = classesSchemaOf(z.union([z.string().min(1), z.number(), z.boolean()])).describe(
  'The classes in column order. By default, the sorted labels.',
);

const { lambda, kReg, temperature, randomized, setRule } = scoreShape;

// JSON cannot hold a function, so in JSON Schema this branch matches nothing.
const scoreFunction = z.custom<ScoreFunction>((value) => typeof value === 'function').meta({ not: {} });

function scoreAmong<const Name extends string>(
  names: readonly Name[],
): z.ZodType<Name | ScoreFunction, Name | ScoreFunction> {
  return z
    .union([z.literal(names), scoreFunction], `must be one of ${names.join(', ')}, or a function`)
    .describe('The conformity score, or a function that scores every class of a row.');
}

export const apsSchema = z.strictObject({
  ...splitShape,
  randomized,
  setRule,
  temperature,
  maxError: maxErrorSchema,
  classes: classesSchema,
});

export const rapsSchema = apsSchema.extend({ lambda, kReg });

export const splitSchema = apsSchema.extend({
  score: scoreAmong(['lac', 'margin', 'saps']).default('lac'),
  sapsWeight: z.number().positive().default(0.2).describe('SAPS: what each class after the first adds.'),
});

export const mondrianSchema = splitSchema.extend({
  score: scoreAmong(['lac', 'aps', 'raps', 'margin', 'saps']).default('lac'),
  lambda,
  kReg,
  by: z
    .enum(STRATIFIERS)
    .default('class')
    .describe('Keep the promise for each class, each group, or each band of confidence.'),
});

/** What all four classifiers come to, once each has added its fixed choices. */
export type ClassifierSettings = Omit<z.output<typeof mondrianSchema>, 'by'> & { by?: Stratifier };

export type ParameterSchema = z.core.JSONSchema.BaseSchema;

export function toParameterSchema(schema: z.ZodType): ParameterSchema {
  return z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
}
