import * as z from 'zod';
import { parseOptions } from '../parse-options.js';

type Fields = Record<string, unknown>;

const schema = z.object({ passFields: z.array(z.string().min(1)).default([]) });

export interface PassFieldsOption {
  /** Fields of a prediction to copy to its set, under `passed`. A name with dots reaches into a field. */
  passFields?: readonly string[];
}

/** Throws a ConfigError. */
export function readPassFields(passFields: unknown): string[] {
  return parseOptions(schema, { passFields }).passFields;
}

function fieldOf(parent: unknown, name: string): unknown {
  const isObject = typeof parent === 'object' && parent !== null && !Array.isArray(parent);
  return isObject && Object.hasOwn(parent, name) ? (parent as Fields)[name] : undefined;
}

/** Each name is a field of the value, or a path of fields with dots between them. */
export function passedFields(value: unknown, names: readonly string[]): Fields | undefined {
  const entries = names
    .map((name) => [name, fieldOf(value, name) ?? name.split('.').reduce(fieldOf, value)])
    .filter(([, found]) => found !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The record, or a copy whose `passed` has the named fields too. */
export function withPassed<Item extends { passed?: unknown }>(record: Item, names: readonly string[]): Item {
  const found = names.length > 0 && passedFields(record, names);
  return found ? { ...record, passed: { ...(record.passed as Fields), ...found } } : record;
}
