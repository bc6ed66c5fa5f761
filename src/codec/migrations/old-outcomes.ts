import { HANDLINGS, type Outcome, UNDECIDED_ID, withHandling } from '../../records/events.js';
import { NO_PROFILE } from '../../records/profile.js';
import type { ByteReader } from '../bytes.js';

/** Reads an outcome of format 2 or 3. The fields are read in the order in which they are named. */
export function readOldOutcome(reader: ByteReader): Outcome {
  const isFormat2 = reader.version === 2;
  const {
    misses,
    setSize,
    laterSizes,
    code,
    unusedRatios: _,
    ...fields
  } = {
    scoreKey: reader.sharedText() as string,
    model: reader.sharedText() as string,
    group: reader.sharedText(),
    truths: [reader.sharedText() as string],
    scores: [reader.float()],
    weight: reader.float(),
    misses: reader.count(),
    setSize: reader.count(),
    levels: reader.floatList(),
    untallied: reader.count(),
    draw: reader.float(),
    sequence: reader.float(),
    effectiveCount: reader.count(),
    unusedRatios: reader.take(16),
    confidence: isFormat2 ? Number.NaN : reader.float(),
    epoch: isFormat2 ? 0 : reader.count(),
    profile: isFormat2 ? NO_PROFILE : reader.count(),
    warming: reader.count() > 0,
    timeMs: reader.float(),
    delayMs: reader.float(),
    alphas: isFormat2 ? [] : reader.floatList(),
    width: isFormat2 ? undefined : reader.count() || undefined,
    laterSizes: isFormat2 ? [] : reader.list(() => reader.count()),
    code: isFormat2 ? 0 : reader.count(),
  };
  const own = { handling: HANDLINGS[code >> 1], auditRate: code > 1 ? reader.float() : 0 };
  return {
    ...fields,
    ...own,
    ...withHandling(UNDECIDED_ID, own),
    losses: fields.levels.map((_, at) => (misses >> at) & 1),
    sizes: [setSize, ...laterSizes],
    fit: [],
    details: [],
    isGuessRight: (code & 1) === 1,
  };
}
