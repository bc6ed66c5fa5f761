import { isUtf8 } from 'node:buffer';
import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { hasPrediction } from '../records/record-reader.js';
import type { InputRecord } from '../records/records.js';
import { isDeletion } from './connect.js';
import { isObject, parseJsonExactly, textOf } from './json.js';
import { createMappedReader } from './mapping/mapped-records.js';
import { hasPaths, needsMapping } from './mapping/mapping.js';
import type { PathScope } from './mapping/path.js';
import { FIELD_NAMES, parseNativeRecord, readNativeRecord } from './native-record.js';
import { readInferResponse } from './open-inference.js';
import { checkUsed, type FormatOptions } from './options.js';
import { createHeaderPasser } from './passed-headers.js';
import { toProbabilities } from './probabilities.js';
import { frameOf } from './registry/framing.js';
import { SchemaCache } from './registry/schema-cache.js';
import { unpackFloat32 } from './row-shapes.js';
import { DELETION, type MessageDecoder, type RawMessage, type SourceRole } from './types.js';

export interface DecoderHooks {
  /** Told why, each time that `prepare` is about to wait for the registry and ask again. */
  onRegistryWait?(reason: string): void;
  /** For users' operators, which may hold on to a record, and may read any field of one in Coverset's own shape. */
  keepsRecords?: boolean;
}

const OPENING_BRACE = 0x7b;

/** A key of this length may look framed by chance. */
const JAVA_LONG_BYTES = 8;

export function createDecoder(options: FormatOptions, hooks: DecoderHooks = {}): MessageDecoder {
  checkUsed(options);
  const caches = new Map<string | undefined, SchemaCache>();
  const readMapped = createMappedReader(options);
  const isNative = !needsMapping(options);
  const keepsFields = hooks.keepsRecords && !hasPaths(options);
  // A buffer for each row would bring on a full collection every few thousand messages.
  let packedRow: Float32Array | undefined;

  function schemasOf(topic: string | undefined): SchemaCache {
    if (!caches.has(topic)) caches.set(topic, new SchemaCache(options, topic, hooks.onRegistryWait));
    return caches.get(topic) as SchemaCache;
  }

  function readKey(message: RawMessage, topic: string | undefined): unknown {
    const { key } = message;
    if (!key || key.length === 0) return undefined;
    const frame = frameOf(message, 'key');
    // A GUID is no chance, and its key is no plain text.
    if (typeof frame?.schema === 'string') return schemasOf(topic).read(frame);
    try {
      if (frame && schemasOf(topic).has(frame)) return schemasOf(topic).read(frame);
    } catch (error) {
      if (key.length !== JAVA_LONG_BYTES) throw error;
    }
    // A binary key, such as a Java long or a UUID, is the same id on both topics as hex.
    return isUtf8(key) && key[0] !== 0 ? key.toString() : `0x${key.toString('hex')}`;
  }

  function decode(message: RawMessage, role: SourceRole, topic?: string): InputRecord[] {
    const { value } = message;
    if (message.unreadable) throw new RecordError(message.unreadable);
    if (value === null) return DELETION;
    if (value.length > LIMITS.recordBytes) {
      throw new RecordError(`the value is longer than the limit of ${LIMITS.recordBytes} bytes`);
    }
    if (isNative && options.packed && isBinaryPrediction(value, role)) {
      packedRow = unpackFloat32(value, hooks.keepsRecords ? undefined : packedRow);
      const probs = toProbabilities(packedRow, options);
      return [{ id: readKey(message, topic), probs } as InputRecord];
    }
    // JSON with its schema in a header can be read without the registry.
    const frame = !options.registryUrl && value[0] === OPENING_BRACE ? undefined : frameOf(message, 'value');
    if (isNative && !frame) {
      const parsed = parseNativeRecord(textOf(value));
      if (isDeletion(parsed)) return DELETION;
      const record = readNativeRecord(parsed, role, options);
      if (record.id === undefined || record.id === null || record.id === '')
        record.id = readKey(message, topic) as string;
      return [record];
    }
    const readValue = (): unknown => {
      if (options.packed && isBinaryPrediction(value, role)) return { probs: value };
      if (options.preset === 'seldon-v2' && isBinaryPrediction(value, role)) return readInferResponse(value);
      return frame ? schemasOf(topic).read(frame) : parseJsonExactly(textOf(value));
    };
    const scope: PathScope = {
      value: readValue(),
      get key() {
        return readKey(message, topic);
      },
      headers: headerTexts(message),
      classes: options.classes,
    };
    const records = readMapped(scope, role);
    if (keepsFields && records.length === 1) addOtherFields(records[0], scope.value);
    return records;
  }

  return {
    prepare: (messages, signal, topic) => schemasOf(topic).fetchFor(messages, signal),
    decode,
    passedHeaders: createHeaderPasser(options.passHeaders),
  };
}

function addOtherFields(record: object, value: unknown): void {
  if (!isObject(value)) return;
  const isLabel = !hasPrediction(record);
  for (const [name, field] of Object.entries(value)) {
    // An echo of the prediction must not be answered again.
    if (isLabel && hasPrediction({ [name]: field })) continue;
    if (name in record || name === 'passed' || FIELD_NAMES.has(name)) continue;
    (record as Record<string, unknown>)[name] = field;
  }
}

function isBinaryPrediction(value: Buffer, role: SourceRole): boolean {
  return role !== 'labels' && !isJsonObject(value);
}

/** Tells JSON labels from binary predictions on one topic. No probability in float32 ends in the byte of `}`. */
function isJsonObject(value: Buffer): boolean {
  return (
    value[0] === OPENING_BRACE &&
    value
      .toString('latin1', value.length - 3)
      .trimEnd()
      .endsWith('}') &&
    isUtf8(value)
  );
}

/** By lower-case name. Of a header that repeats, the last value counts, as in Kafka's own clients. */
function headerTexts({ headers = {} }: RawMessage): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) {
    texts[name.toLowerCase()] = (Array.isArray(value) ? value.at(-1) : value)?.toString() ?? '';
  }
  return texts;
}
