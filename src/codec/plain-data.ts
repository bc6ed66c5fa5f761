import { Packr } from 'msgpackr/pack';
import { messageOf, StateError } from '../errors.js';
import type { Bytes } from '../platform.js';
import { type EnvelopeKind, seal, unseal, versionOf } from './envelope.js';
import { migrate } from './migrations/migrate.js';

/** These options keep maps and undefined as they are. */
const packr = new Packr({ moreTypes: true, mapsAsObjects: false, useRecords: true });

/**
 * MessagePack, for what is not hot: snapshots, tallies and checkpoints. Every property is stored under its own name,
 * so renaming one changes the format.
 */
export function encodeData(value: object): Bytes {
  return packr.pack(value);
}

/** For bytes that have passed their checksum, which is what vouches for their shape. */
export function decodeData<Value>(kind: EnvelopeKind, version: number, bytes: Uint8Array): Value {
  try {
    const stored: unknown = packr.unpack(bytes);
    if (stored?.constructor !== Object) throw new Error('it holds no object');
    migrate(kind, version, stored);
    return stored as Value;
  } catch (cause) {
    throw new StateError(`the ${kind} is corrupt: ${messageOf(cause).slice(0, 100)}`, { cause });
  }
}

export function sealData(kind: EnvelopeKind, value: object): Bytes {
  return seal(kind, encodeData(value));
}

export function unsealData<Value>(kind: EnvelopeKind, sealed: Bytes | null): Value {
  const body = unseal(kind, sealed);
  return decodeData(kind, versionOf(sealed as Bytes), body);
}
