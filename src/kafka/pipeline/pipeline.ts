import type { Observable, OperatorFunction } from 'rxjs';
import * as z from 'zod';
import { ConfigError, messageOf, UnavailableError } from '../../errors.js';
import { duration } from '../../parse-options.js';
import { idText, quote } from '../../records/read-fields.js';
import type { Answer, AnyRecord, InputRecord, PredictionSet } from '../../records/records.js';
import { checkTopicName } from '../client/partitions.js';
import type { OutgoingMessage } from '../client/types.js';

/** What a pipeline emits, to have it written in its round's transaction. */
export interface OutputMessage<Value = unknown> {
  /** It is created if need be. */
  topic: string;
  /** Text and bytes are written as they are, null as a tombstone, and anything else as JSON. */
  value: Value;
  /** By default the value's `id`. One key keeps to one partition. */
  key?: string | Uint8Array | null;
  /** They are added to those that the value's prediction passes on, such as its trace. */
  headers?: Record<string, string | Uint8Array>;
}

/** Sends the message of a record, or of a set, to the dead letters. It returns an empty Observable, for `catchError`. */
export type DeadLetterFunction = (record: object, reason: unknown) => Observable<never>;

/**
 * Is called for each round of predictions and labels, which is committed when the returned Observable completes.
 * `toSets` takes both kinds of record, and gives each prediction its set.
 */
export type Pipeline<Result extends object = PredictionSet, Item extends AnyRecord = InputRecord> = (
  records$: Observable<Item>,
  toSets: OperatorFunction<AnyRecord, Result>,
  deadLetter: DeadLetterFunction,
) => Observable<OutputMessage | Result>;

export type AnyPipeline = Pipeline<Answer, AnyRecord>;

export const roundShape = { roundTimeout: duration.default('30s') };

/** The user's code has failed. Nothing of its round is written, so the round can be tried again. */
export class PipelineError extends UnavailableError {
  constructor(where: string, cause: unknown) {
    super(`The pipeline failed on ${where}: ${messageOf(cause)}`, { cause });
  }
}

const bytesOrText = z.union([z.string(), z.instanceof(Uint8Array)]);
const headersSchema = z.record(z.string(), bytesOrText);

function toField(field: string | Uint8Array): string | Buffer {
  return typeof field === 'string' ? field : Buffer.from(field);
}

/** As it will be written, apart from its partition. Throws if it is not a message. */
export function encodeOutput(emitted: unknown): Omit<OutgoingMessage, 'partition'> {
  const { topic, value, key = defaultKeyOf(value), headers } = (emitted ?? {}) as OutputMessage;
  if (topic === undefined || value === undefined)
    throw new ConfigError(
      `it emitted ${quote(emitted)}, which is not { topic, value }. To write nothing more, end it with ignoreElements()`,
    );
  checkTopicName(topic);
  if (key !== null && typeof key !== 'string' && !(key instanceof Uint8Array))
    throw new ConfigError(`a message's key must be text or bytes, not ${quote(key)}`);
  if (headers !== undefined && !headersSchema.safeParse(headers).success)
    throw new ConfigError(`a message's headers must be text or bytes, not ${quote(headers)}`);
  return {
    topic,
    key: key === null ? null : toField(key),
    value: encodeValue(value),
    headers:
      headers && Object.fromEntries(Object.entries(headers).map(([name, each]) => [name, toField(each)])),
  };
}

export function defaultKeyOf(value: unknown): string | null {
  return idText((value as { id?: unknown } | null | undefined)?.id) || null;
}

function encodeValue(value: unknown): OutgoingMessage['value'] {
  if (value === null) return null;
  if (typeof value === 'string' || value instanceof Uint8Array) return toField(value);
  // JSON would make "{}" of it.
  if (value instanceof Promise) throw new ConfigError("a message's value is a promise. Await it in mergeMap");
  const json = JSON.stringify(value);
  if (json === undefined) throw new ConfigError(`a message's value has no JSON: it is a ${typeof value}`);
  return json;
}
