import { createRequire } from 'node:module';
import type { Type } from 'avsc';
import { LIMITS } from '../../limits.js';
import { exactInteger } from '../json.js';

const require = createRequire(import.meta.url);

/** avsc's cursor over a buffer. */
interface Tap {
  buf: Buffer;
  pos: number;
  readInt(): number;
  readLong(): number;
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
  const typeHook = (schema: unknown): Type | undefined =>
    (schema as { type?: unknown } | null)?.type === 'long' ? long : undefined;
  const types = schemas.map((schema) => avro.Type.forSchema(JSON.parse(schema), { registry, typeHook }));
  const type = types.at(-1) as unknown as { _read(tap: Tap): unknown };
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
