import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, ByteWriter } from '../../src/codec/bytes.js';
import { seal, unseal } from '../../src/codec/envelope.js';
import { readRow, writeRow } from '../../src/codec/stored-row.js';
import { StateError } from '../../src/errors.js';
import { ScratchRows } from '../../src/records/scratch-rows.js';

const text = fc.oneof(fc.string(), fc.string({ unit: 'binary', maxLength: 300, size: 'max' }));
const value = fc.oneof(
  fc.tuple(fc.constant('count'), fc.integer({ min: 0, max: 2 ** 32 - 1 })),
  fc.tuple(fc.constant('float'), fc.double()),
  fc.tuple(
    fc.constant('row'),
    fc.oneof(
      fc.float64Array(),
      fc.float32Array().map((row) => Float64Array.from(row)),
    ),
  ),
  fc.tuple(fc.constant('text'), text),
  fc.tuple(fc.constant('sharedText'), fc.oneof(text, fc.constantFrom(undefined, 'model', 'modèle'))),
);
const read = (reader, kind) => (kind === 'row' ? readRow(reader, new ScratchRows()) : reader[kind]());

test('what is written reads back the same', () => {
  const property = fc.property(fc.array(value, { maxLength: 200, size: 'max' }), (values) => {
    const writer = new ByteWriter();
    for (const [kind, written] of values) kind === 'row' ? writeRow(writer, written) : writer[kind](written);
    const reader = new ByteReader(writer.written);
    expect(values.map(([kind]) => [kind, read(reader, kind)])).toEqual(values);
    expect(reader.done).toBe(true);
  });
  fc.assert(property, { seed: 1 });
});

test('short and long rows read back the same', () => {
  const rows = fc.oneof(
    fc.float64Array({ maxLength: 400, size: 'max' }),
    fc.float32Array({ maxLength: 400, size: 'max' }).map((row) => Float64Array.from(row)),
  );
  const property = fc.property(rows, (row) => {
    const writer = new ByteWriter();
    writeRow(writer, row);
    expect(read(new ByteReader(writer.written), 'row')).toEqual(row);
  });
  fc.assert(property, { seed: 2 });
});

test('a row takes single precision exactly where that loses nothing', () => {
  const nearSingle = fc.tuple(fc.float({ noNaN: true }), fc.constantFrom(0, 0, 2 ** -24, 2 ** -25, 2 ** -52));
  const property = fc.property(nearSingle, ([single, nudge]) => {
    const value = single * (1 + nudge);
    const writer = new ByteWriter();
    writeRow(writer, Float64Array.of(value));
    expect(writer.length).toBe(Math.fround(value) === value ? 5 : 9);
  });
  fc.assert(property, { seed: 4, numRuns: 2000 });
});

test('random bytes read as something, or end in a StateError', () => {
  const property = fc.property(
    fc.uint8Array({ maxLength: 60 }),
    fc.array(value, { minLength: 1 }),
    (bytes, kinds) => {
      const reader = new ByteReader(Buffer.from(bytes));
      expect(() => {
        for (let i = 0; i <= bytes.length; i++) read(reader, kinds[i % kinds.length][0]);
      }).toThrow(StateError);
    },
  );
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test('an envelope notices any changed byte', () => {
  const property = fc.property(
    fc.uint8Array(),
    fc.nat(),
    fc.integer({ min: 1, max: 255 }),
    (body, at, flip) => {
      const sealed = seal('page', body);
      expect(unseal('page', sealed).equals(body)).toBe(true);
      sealed[at % sealed.length] ^= flip;
      expect(() => unseal('page', sealed)).toThrow(StateError);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 1000 });
});
