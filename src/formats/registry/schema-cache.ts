import { messageOf, RecordError } from '../../errors.js';
import { checkNesting, TOO_DEEP } from '../../records/nesting.js';
import { parseJsonExactly, textOf } from '../json.js';
import type { FormatOptions } from '../options.js';
import type { RawMessage } from '../types.js';
import { compileAvro } from './avro.js';
import { RegistryClient, type StoredSchema } from './client.js';
import { type Frame, frameOf } from './framing.js';
import { compileProtobuf } from './protobuf.js';

type PayloadReader = (payload: Buffer) => unknown;

/** A replica of the registry may lag behind the producer, so an unknown id is asked for again after this long. */
const UNKNOWN_FOR_MS = 60_000;

/** Fetches each schema of one topic once, so that reading a framed value needs no waiting. */
export class SchemaCache {
  private readonly client: RegistryClient | undefined;
  private readonly readers = new Map<Frame['schema'], PayloadReader>();
  /** In the order in which they were found to be unknown. */
  private readonly unknownSinceMs = new Map<Frame['schema'], number>();

  constructor(
    private readonly options: FormatOptions,
    private readonly topic: string | undefined,
    onWait?: (reason: string) => void,
  ) {
    this.client = options.registryUrl ? new RegistryClient(options.registryUrl, options, onWait) : undefined;
  }

  async fetchFor(messages: readonly RawMessage[], signal: AbortSignal): Promise<void> {
    if (!this.client) return;
    for (const [id, sinceMs] of this.unknownSinceMs) {
      if (Date.now() - sinceMs < UNKNOWN_FOR_MS) break;
      this.unknownSinceMs.delete(id);
    }
    for (const message of messages) {
      for (const part of ['key', 'value'] as const) {
        const id = frameOf(message, part)?.schema;
        if (!id || Number(id) < 0 || this.readers.has(id) || this.unknownSinceMs.has(id)) continue;
        const subject = this.topic && `${this.topic}-${part}`;
        const schemas = await this.client.schemaWithReferences(id, subject, signal);
        if (schemas) this.readers.set(id, compile(schemas, this.options));
        else this.unknownSinceMs.set(id, Date.now());
      }
    }
  }

  has({ schema }: Frame): boolean {
    return this.readers.has(schema);
  }

  read({ schema: id, payload }: Frame): unknown {
    const reader = this.readers.get(id);
    if (!reader && this.client) throw new RecordError(`the schema registry has no schema ${id}`);
    if (!reader) {
      const sign =
        typeof id === 'number' ? 'the value starts with a zero byte' : 'a header holds a schema id';
      throw new RecordError(`${sign}: set --registry-url if it is framed by a schema registry`);
    }
    try {
      const value = reader(payload);
      checkNesting(value);
      return value;
    } catch (cause) {
      // A type that holds itself can outrun the stack, or the decoder's own limit, before its depth is checked.
      if (/call stack|depth/i.test(messageOf(cause))) throw new RecordError(TOO_DEEP, { cause });
      throw new RecordError(`cannot be read with schema ${id}: ${messageOf(cause)}`, { cause });
    }
  }
}

/** The last of `schemas` is the message's own. One that does not compile refuses its messages, and no others. */
function compile(schemas: StoredSchema[], options: FormatOptions): PayloadReader {
  const texts = schemas.map(({ schema }) => schema);
  const type = schemas[schemas.length - 1].schemaType ?? 'AVRO';
  try {
    if (type === 'AVRO') return compileAvro(texts);
    if (type === 'PROTOBUF') return compileProtobuf(texts, options);
    return (payload) => parseJsonExactly(textOf(payload));
  } catch (error) {
    return () => {
      throw error;
    };
  }
}
