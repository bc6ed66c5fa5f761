import * as z from 'zod';
import { RecordError } from '../../errors.js';
import { describeIssue } from '../../parse-options.js';
import type { Answer } from '../../records/records.js';

const atAlpha = z.object({ alpha: z.number(), status: z.enum(['calibrated', 'warming', 'unreachable']) });

function answerOf(own: z.ZodRawShape): z.ZodType {
  const each = atAlpha.extend(own);
  return each.extend({
    id: z.string(),
    model: z.string(),
    calibrationCount: z.number(),
    more: z.array(each).optional(),
  });
}

const bound = z.number().nullable();
const predictionSet = answerOf({
  set: z.array(z.union([z.string(), z.number()])),
  threshold: bound.optional(),
});
const predictionInterval = answerOf({ interval: z.tuple([bound, bound]) });

/** Fields that are not checked here pass through, so that an old subscriber reads a newer service. */
export function readSet(json: string): Answer {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw new RecordError(json === '' ? 'it is empty' : 'it is not JSON');
  }
  const isInterval = typeof value === 'object' && value !== null && 'interval' in value;
  const { error } = (isInterval ? predictionInterval : predictionSet).safeParse(value);
  if (error) throw new RecordError(describeIssue(error.issues[0]));
  return value as Answer;
}
