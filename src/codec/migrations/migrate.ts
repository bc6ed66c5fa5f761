import { type EnvelopeKind, FORMAT_VERSION } from '../envelope.js';
import { FROM_FORMAT_2 } from './from-format-2.js';
import { FROM_FORMAT_3 } from './from-format-3.js';
import { LEDGER_FROM_FORMAT_3 } from './ledger-from-format-3.js';
import type { Stored } from './stored.js';

/** By format, and then by kind: what turns its data into that of the next format, in place. */
const STEPS: Record<number, Partial<Record<EnvelopeKind, (stored: Stored) => void>>[]> = {
  2: [FROM_FORMAT_2],
  3: [FROM_FORMAT_3, LEDGER_FROM_FORMAT_3],
};

/** Brings data that has just been read up to today's format, so that no other code knows of an earlier one. */
export function migrate(kind: EnvelopeKind, version: number, stored: Stored): void {
  for (let from = version; from < FORMAT_VERSION; from++)
    for (const step of STEPS[from]) step[kind]?.(stored);
}
