import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { compressSync } from 'lz4-napi';
import { expect, test } from 'vitest';
import { boundedDecompressors } from '../../src/formats/parquet/decompressors.js';
import { LIMITS } from '../../src/limits.js';
import { fixture, readSaved } from './support.js';

const files = fixture('arrays');
const bytesOf = (name) => Buffer.from(files[name], 'base64');
const read = (name, options?, role?) => readSaved(name, bytesOf(name), options, role);

const PROBS = [
  [0.75, 0.25],
  [0.125, 0.875],
  [0.5, 0.5],
  [1, 0],
];
const LABELS = ['cat', 'cat', undefined, 'dog'];
const classes = ['cat', 'dog'];
const recordsWith = (fieldsOf) =>
  PROBS.map((row, index) => ({
    id: String(9007199254740993n + BigInt(index)),
    label: LABELS[index],
    ...fieldsOf(row),
  }));

test.each([
  'none',
  'snappy',
  'gzip',
  'brotli',
  'zstd',
  'lz4',
  'pages-v2',
  'pandas',
  'polars',
  'decimal',
  'old-lz4',
  'interval',
])('Parquet with a column for each class: %s', async (name) => {
  const records = recordsWith((probs) => ({ probs, classes }));
  expect(await read(`${name}.parquet`)).toEqual({ records, lines: [1, 2, 3, 4], refusals: [] });
});

test.each([
  ['list', {}, (probs) => ({ probs })],
  ['struct', {}, ([cat, dog]) => ({ probs: { cat, dog } })],
  ['map', {}, ([cat, dog]) => ({ probs: { cat, dog } })],
  ['spark', { probsColumn: 'probability' }, (probs) => ({ probs })],
  ['spark', { probsFrom: 'value.probability' }, (probs) => ({ probs })],
])('Parquet with whole rows in one column: %s %j', async (name, options, fieldsOf) => {
  expect((await read(`${name}.parquet`, options)).records).toEqual(recordsWith(fieldsOf));
});

test('Parquet labels keep their times', async () => {
  const { records } = await read('timed-labels.parquet', {}, 'labels');
  expect(records).toEqual([{ id: 'a', label: 'cat', time: Date.UTC(2026, 2, 1, 12) }]);
});

test('Parquet rows keep their order over pages and row groups', async () => {
  const ids = Array.from({ length: 30_000 }, (_, id) => id);
  const columnData = [
    { name: 'id', data: ids },
    { name: 'cat', data: ids.map((id) => (id + 0.5) / 32_768) },
    { name: 'dog', data: ids.map((id) => 1 - (id + 0.5) / 32_768) },
  ];
  const file = Buffer.from(parquetWriteBuffer({ columnData, rowGroupSize: 12_000, pageSize: 10_000 }));
  const { records } = await readSaved('long.parquet', file);
  expect(records.map(({ id, probs }) => probs[0] * 32_768 - Number(id))).toEqual(ids.map(() => 0.5));
  expect(records.map(({ id }) => Number(id))).toEqual(ids);
});

test("Hadoop's LZ4 pages, whose blocks each follow their two lengths", () => {
  const framed = (text) => {
    const block = compressSync(Buffer.from(text)).subarray(4);
    const lengths = Buffer.alloc(8);
    lengths.writeUInt32BE(text.length);
    lengths.writeUInt32BE(block.length, 4);
    return Buffer.concat([lengths, block]);
  };
  const parts = ['cat'.repeat(50), 'dog'.repeat(70)];
  expect(
    boundedDecompressors(360)
      .LZ4(Buffer.concat(parts.map(framed)), 360)
      .toString(),
  ).toBe(parts.join(''));
});

test('a Parquet page gives no more than its header, its row group and the limit allow', () => {
  const bomb = gzipSync(Buffer.alloc(1_000_000));
  expect(() => boundedDecompressors(1000).GZIP(bomb, 1000)).toThrow('larger than 1000');
  expect(() => boundedDecompressors(1000).GZIP(bomb, 1_000_000)).toThrow('more than the file declares');
  expect(() => boundedDecompressors(LIMITS.blockBytes).GZIP(bomb, LIMITS.pageBytes + 1)).toThrow(
    'past the limit',
  );
  expect(boundedDecompressors(1_000_000).GZIP(bomb, 1_000_000)).toHaveLength(1_000_000);
});

test.each(['f8', 'f4', 'f2', 'fortran'])('NumPy probabilities: %s', async (name) => {
  const records = PROBS.map((probs, index) => ({ id: `row-${index + 1}`, probs }));
  expect(await read(`${name}.npy`)).toMatchObject({ records, refusals: [] });
  expect(await readSaved('a.npy.gz', gzipSync(bytesOf(`${name}.npy`)))).toMatchObject({ records });
});

test.each([
  ['numbers', '0,0,1,1'],
  ['one-hot', '0,0,1,1'],
  ['names', 'cat,cat,dog,dog'],
])('NumPy labels: %s', async (name, labels) => {
  expect((await read(`${name}.npy`, {}, 'labels')).records.map(({ label }) => label).join()).toBe(labels);
});

test('an array that is cut short keeps its whole rows, and one with more after it says so', async () => {
  const whole = bytesOf('f8.npy');
  expect(await readSaved('cut.npy', whole.subarray(0, -3))).toMatchObject({
    lines: [1, 2, 3],
    refusals: [{ line: 4, reason: expect.stringContaining('3 of its 4 rows') }],
  });
  expect((await readSaved('two.npy', Buffer.concat([whole, whole]))).refusals[0].reason).toContain(
    'more bytes follow',
  );
});

test.each([
  ['spark.parquet', bytesOf('spark.parquet'), '--probs-column probability'],
  ['cut.parquet', bytesOf('none.parquet').subarray(0, -9), 'not one whole Parquet file'],
  ['empty.parquet', Buffer.alloc(0), 'not one whole Parquet file'],
  ['pickled.npy', bytesOf('pickled.npy'), 'astype(str)'],
  ['cube.npy', bytesOf('cube.npy'), 'shape (2, 2, 2)'],
  ['text.npy', Buffer.from('id,cat,dog,label\n'), 'cannot be read as a NumPy array'],
])('%s is refused whole', async (name, bytes, reason) => {
  await expect(readSaved(name, bytes)).rejects.toMatchObject({
    code: 'BAD_CONFIG',
    message: expect.stringContaining(reason),
  });
});

test.each([
  ['decimal-ids', recordsWith(() => ({})).map(({ id }) => id)],
  ['long-decimal-ids', recordsWith(() => ({})).map(({ id }) => id)],
  ['binary-ids', ['0xf0', '0xf1', '0xf2', '0xf3']],
])('Parquet ids stay distinct: %s', async (name, ids) => {
  expect((await read(`${name}.parquet`)).records.map(({ id }) => id)).toEqual(ids);
});

test('big-endian arrays read as little-endian ones do', async () => {
  expect(await read('big-endian.npy')).toEqual(await read('f8.npy'));
  expect(await read('big-endian-names.npy', {}, 'labels')).toEqual(await read('names.npy', {}, 'labels'));
});
