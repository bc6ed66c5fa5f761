import { Packr } from 'msgpackr';

// These keep maps, sets, typed arrays and undefined as they are.
const packr = new Packr({ moreTypes: true, mapsAsObjects: false, useRecords: true });

/** For what is not hot: snapshots and tallies. */
export function encodeData(value: unknown): Buffer {
  return packr.pack(value);
}

/** Only for bytes that have passed their checksum. */
export function decodeData<Value>(bytes: Uint8Array): Value {
  return packr.unpack(bytes);
}
