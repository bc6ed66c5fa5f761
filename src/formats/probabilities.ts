import { SUM_TOLERANCE } from '../conformal/scores/probabilities.js';
import { orRefusal, RecordError } from '../errors.js';
import type { Probabilities } from '../records/records.js';
import { type TaskOptions, taskOf } from '../records/task-options.js';
import { isObject } from './json.js';
import { toPlainRow } from './row-shapes.js';

export const SCALES = [
  'probabilities',
  'logits',
  'log-probabilities',
  'percentages',
  'binary',
  'scores',
] as const;

export type Scale = (typeof SCALES)[number];

export interface Scaling extends TaskOptions {
  scale?: Scale;
  /** Is shown each row as it was written, before `scale` converts it. */
  onUnscaledRow?: (row: unknown) => void;
}

/** One row as it was found in a message, as probabilities. The pipeline checks their range and sum. */
export function toProbabilities(found: unknown, options: Scaling, model?: unknown): Probabilities {
  const { scale = 'probabilities', onUnscaledRow } = options;
  onUnscaledRow?.(found);
  const row = toPlainRow(found);
  if (scale === 'probabilities') return row as Probabilities;
  const convert = taskOf(options, model) === 'multi-label' ? rescaleEach : rescale;
  if (!isObject(row)) return convert(numbersOf(row), scale);
  if (scale === 'binary' && convert === rescale)
    throw new RecordError('--scale binary reads one number, but this row names its classes');
  const values = convert(numbersOf(Object.values(row)), scale);
  return Object.fromEntries(Object.keys(row).map((name, index) => [name, values[index]]));
}

/** Whether this is a row of two or more classes that sums to 1. */
export function holdsProbabilities(found: unknown): boolean {
  const row = orRefusal(() => toPlainRow(found));
  const values: unknown[] = row instanceof RecordError ? [] : Object.values(row ?? []);
  if (!values.every((value): value is number => typeof value === 'number' && value >= 0)) return false;
  return values.length > 1 && Math.abs(values.reduce((sum, value) => sum + value, 0) - 1) <= SUM_TOLERANCE;
}

function numbersOf(row: unknown): number[] {
  const values: unknown[] = row instanceof Float32Array ? Array.from(row) : Array.isArray(row) ? row : [row];
  const column = values.findIndex((value) => typeof value !== 'number' || Number.isNaN(value));
  if (column >= 0) throw new RecordError(`value ${column + 1} of the row is not a number`);
  return values as number[];
}

export function rescale(values: number[], scale: Scale): number[] {
  switch (scale) {
    // Any other model of the deployment gives probabilities.
    case 'scores':
    case 'probabilities':
      return values;
    case 'logits':
      return softmax(values);
    case 'log-probabilities':
      return values.map(Math.exp);
    case 'percentages':
      return values.map((value) => value / 100);
    case 'binary':
      if (values.length === 1) return [1 - values[0], values[0]];
      throw new RecordError(`--scale binary reads one number, but this row has ${values.length}`);
  }
}

const sigmoid = (logit: number): number => 1 / (1 + Math.exp(-logit));

/** For tags, each of which is a chance of its own. Scores of any size keep their order, where a sigmoid would tie them. */
function rescaleEach(values: number[], scale: Scale): number[] {
  if (scale === 'logits') return values.map(sigmoid);
  if (scale === 'scores') return values.map((score) => sigmoid(Math.asinh(score)));
  return scale === 'binary' ? values : rescale(values, scale);
}

function softmax(logits: number[]): number[] {
  const largest = logits.reduce((a, b) => Math.max(a, b), -Infinity);
  const weights = logits.map((logit) => Math.exp(logit - largest));
  const total = weights.reduce((a, b) => a + b, 0);
  return weights.map((weight) => weight / total);
}
