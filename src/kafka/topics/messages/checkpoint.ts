import { randomUUID } from 'node:crypto';
import { sealData, unsealData } from '../../../codec/plain-data.js';
import type { StorePosition } from '../../../join/store/join-store.js';

/** Ends each transaction in a join partition's recovery log, after the pages that it wrote. */
export interface Checkpoint extends StorePosition {
  joinPartitions: number;
  /** Where to read the join topic next. */
  joinOffset: number;
  watermarkMs: number;
  /** Makes each checkpoint unlike any other. */
  nonce?: string;
}

/** No two are alike, so a disk that holds one of a log's checkpoints is a copy of that very log. */
export function sealCheckpoint(checkpoint: Checkpoint): Buffer {
  return sealData('checkpoint', { ...checkpoint, nonce: randomUUID() });
}

export function readCheckpoint(message: Buffer | null): Checkpoint {
  return unsealData('checkpoint', message);
}
