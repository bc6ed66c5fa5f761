import { createRequire } from 'node:module';
import type { ForSchemaOptions, Schema, Type } from 'avsc';
import { LIMITS } from '../../limits.js';
import { readDecimal } from '../decimals.js';
import { exactInteger } from '../json.js';
import { toUuid } from './framing.js';

const require = createRequire(import.meta.url);

/** avsc's cursor over a buffer. */
interface Tap {
  buf: Buffer;
  pos: number;
  readInt(): number;
  readLong(): number;
}

interface Annotated {
  type?: unknown;
  logicalType?: string;
  scale?: number;
}

const DAY_MS = 86_400_000;

/** By logical type. Every kind of time becomes epoch milliseconds. */
const CONVERSIONS = new Map<string, (stored: never, scale: number) => unknown>([
  [
    'decimal',
    (stored: unknown, scale) => (stored instanceof Uint8Array ? readDecimal(stored, scale) : stored),
  ],
  ['uuid', (stored: Buffer | string) => (typeof stored === 'string' ? stored : toUuid(stored))],
  ['date', (days: number) => days * DAY_MS],
  ['timestamp-micros', (micros) => Number(micros) / 1e3],
  ['timestamp-nanos', (nanos) => Number(nanos) / 1e6],
  ['local-timestamp-micros', (micros) => Number(micros) / 1e3],
  ['local-timestamp-nanos', (nanos) => Number(nanos) / 1e6],
]);

function readerOf(type: Type): { _read(tap: Tap): unknown } {
  return type as never;
}

/** avsc freezes its types, so one that reads differently inherits from the original. */
function withReader(type: Type, read: (tap: Tap) => unknown): Type {
  return Object.create(type, { _read: { value: read } });
}

/** avsc would wrap a value in its branch's name wherever two branches are alike, as in a union of numbers. */
function plainUnion(union: Type & { types: Type[] }): Type {
  return withReader(union, (tap) => {
    const branch = union.types[tap.readLong()];
    if (!branch) throw new Error('it is damaged or cut short');
    return readerOf(branch)._read(tap);
  });
}

/** A reader for the last of `schemas`. The earlier ones define the names that it refers to. */
export function compileAvro(schemas: readonly string[]): (payload: Buffer) => unknown {
  const avro: typeof import('avsc') = require('avsc');
  const long = avro.types.LongType.__with({
    fromBuffer: (bytes: Buffer) => exactInteger(bytes.readBigInt64LE()),
    // The rest serve only to check a schema's default values.
    toBuffer: (value: number) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer),
    fromJSON: Number,
    toJSON: Number,
    isValid: Number.isInteger,
    compare: (a: number, b: number) => Math.sign(a - b),
  });
  const registry: Record<string, Type> = { long };
  const typeHook = (schema: Schema, options: ForSchemaOptions): Type | undefined => {
    if (Array.isArray(schema)) return plainUnion(new avro.types.WrappedUnionType(schema, options));
    const { logicalType, scale = 0, ...stored } = schema as Annotated;
    const convert = logicalType && CONVERSIONS.get(logicalType);
    if (!convert) return stored.type === 'long' ? long : undefined;
    const base = avro.Type.forSchema(stored as Schema, options);
    const type = withReader(base, (tap) => convert(readerOf(base)._read(tap) as never, scale));
    if (base.name) registry[base.name] = type;
    return type;
  };
  const types = schemas.map((schema) => avro.Type.forSchema(JSON.parse(schema), { registry, typeHook }));
  const type = readerOf(types[types.length - 1]);
  const BoundedTap = boundedTap();

  return (payload) => {
    const tap = new BoundedTap(payload);
    const value = type._read(tap);
    if (tap.pos !== payload.length) throw new Error('its length does not fit the schema');
    return value;
  };
}

/**
 * avsc trusts the counts that it reads and checks its position only at the end, so one damaged byte can make
 * it loop for hours or fill the heap. With our own long type, `readLong` reads only counts, lengths and indexes.
 */
function boundedTap(): new (payload: Buffer) => Tap {
  const { Tap: AvscTap }: { Tap: new (payload: Buffer) => Tap } = require('avsc/lib/utils.js');
  return class extends AvscTap {
    private furthest = -1;

    override readLong(): number {
      const isAdvancing = this.pos > this.furthest && this.pos < this.buf.length;
      this.furthest = this.pos;
      const count = this.readInt();
      if (isAdvancing && Math.abs(count) <= Math.max(this.buf.length, LIMITS.classes)) return count;
      throw new Error('it is damaged or cut short');
    }
  };
}
