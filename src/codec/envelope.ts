import { StateError } from '../errors.js';
import { allocateBytes, type Bytes, crc32 } from '../platform.js';
import { viewOf } from './bytes.js';

/** Raise it with any change to what is stored, and keep a fixture of each released version under test. */
export const FORMAT_VERSION = 4;
const OLDEST_VERSION = 2;

const MAGIC = 0xc5;
const KINDS = [
  'page',
  'state',
  'checkpoint',
  'join batch',
  'outcome batch',
  'join report',
  'warm start',
  'snapshot',
  'command',
  'request',
] as const;
export type EnvelopeKind = (typeof KINDS)[number];

/** A magic byte, the format version, the kind, and the body's CRC-32. */
export const ENVELOPE_BYTES = 7;
const CHECKSUM_AT = 3;

export function seal(kind: EnvelopeKind, body: Uint8Array, allocate = allocateBytes): Bytes {
  const sealed = allocate(ENVELOPE_BYTES + body.length);
  sealed.set([MAGIC, FORMAT_VERSION, KINDS.indexOf(kind)]);
  sealed.set(body, ENVELOPE_BYTES);
  viewOf(sealed).setUint32(CHECKSUM_AT, checksumOf(sealed), true);
  return sealed;
}

/** It starts from the version, so that damage cannot turn one readable version into another. */
function checksumOf(sealed: Bytes): number {
  return crc32(sealed.subarray(ENVELOPE_BYTES), versionOf(sealed) - OLDEST_VERSION);
}

/** The checksum that it states. */
export function checksumIn(sealed: Bytes): number {
  return viewOf(sealed).getUint32(CHECKSUM_AT, true);
}

export function isKind(kind: EnvelopeKind, sealed: Bytes | null): boolean {
  return sealed?.[2] === KINDS.indexOf(kind);
}

export function versionOf(sealed: Bytes): number {
  return sealed[1];
}

/** Returns the body, or throws a StateError that says why it cannot be trusted. */
export function unseal(kind: EnvelopeKind, sealed: Bytes | null): Bytes {
  if (!sealed || sealed.length < ENVELOPE_BYTES || sealed[0] !== MAGIC) {
    throw new StateError(`expected a Coverset ${kind}, but found other data`);
  }
  if (sealed[1] < OLDEST_VERSION || sealed[1] > FORMAT_VERSION) {
    const advice =
      sealed[1] > FORMAT_VERSION
        ? 'a newer Coverset wrote it, so upgrade'
        : 'it is corrupt, or older than any release';
    throw new StateError(`the ${kind} has format version ${sealed[1]}, not ${FORMAT_VERSION}: ${advice}`);
  }
  const body = sealed.subarray(ENVELOPE_BYTES);
  if (!isKind(kind, sealed) || checksumIn(sealed) !== checksumOf(sealed)) {
    throw new StateError(`the ${kind} is corrupt: it does not match its checksum`);
  }
  return body;
}
