import ms from 'ms';
import * as z from 'zod';
import { ConfigError } from './errors.js';

/** Validates options against their schema, naming each option that is wrong. */
export function parseOptions<Schema extends z.ZodType>(schema: Schema, options: unknown): z.output<Schema> {
  const result = schema.safeParse(options ?? {});
  if (result.success) return result.data;
  throw new ConfigError(result.error.issues.map(describeIssue).join('; '));
}

export function describeIssue(issue: z.core.$ZodIssue): string {
  const path = issue.path.filter((step) => typeof step === 'string');
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `unknown option "${[...path, key].join('.')}"`).join('; ');
  }
  return path.length > 0 ? `${path.join('.')}: ${issue.message}` : issue.message;
}

export function toMilliseconds(text: string): number {
  return ms(text as ms.StringValue);
}

const DURATION_HELP = 'must be a duration such as 90s, 12h or 7d';

/** It needs its unit: a bare 7, taken for milliseconds, would expire everything. */
export const duration = z
  .string(DURATION_HELP)
  .refine((text) => /[a-z]$/i.test(text) && toMilliseconds(text) > 0, DURATION_HELP);
