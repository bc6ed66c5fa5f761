import { expect, test } from 'vitest';
import { FORMAT_VERSION } from '../../src/codec/envelope.js';
import { decodeData, encodeData, sealData, unsealData } from '../../src/codec/plain-data.js';
import { StateError } from '../../src/errors.js';

const value = {
  byName: new Map([
    ['__proto__', [Infinity, 0.1]],
    [null, []],
  ]),
  absent: undefined,
};

test('maps, infinities and absent values come back as they were', () => {
  expect(unsealData('state', sealData('state', value))).toStrictEqual(value);
});

test('a snapshot that lacks its first or last bytes is a StateError', () => {
  const bytes = Buffer.from(encodeData(value));
  for (let at = 1; at < bytes.length; at++) {
    for (const part of [bytes.subarray(0, at), bytes.subarray(at)])
      expect(() => decodeData('snapshot', FORMAT_VERSION, part)).toThrow(StateError);
  }
});

test('data of an earlier format that has another shape is a StateError', () => {
  expect(() => decodeData('snapshot', 3, encodeData(value))).toThrow('the snapshot is corrupt');
});
