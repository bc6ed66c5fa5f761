import { hashText } from '../../../conformal/draw.js';
import type { PredictionSet } from '../../../pipeline/records.js';
import type { OutgoingMessage } from '../../client/types.js';
import type { DeadLetter } from '../dead-letters.js';
import type { JoinBatch } from '../messages/join-batch.js';

const PARTITION_HASH_KEY = 3;

/** What one task's round has made so far. */
export class Output {
  readonly sets: PredictionSet[] = [];
  readonly setMessages: OutgoingMessage[] = [];
  readonly producedAtMs: number[] = [];
  readonly deadLetters: DeadLetter[] = [];
  readonly positionMessages: OutgoingMessage[] = [];
  refused = 0;
  /** How many more predictions of each model the Pacer allows. */
  readonly allowances = new Map<string, number>();

  /** One batch for each join partition. */
  constructor(private readonly joinBatches: readonly JoinBatch[]) {}

  /** An id's ticket and label meet here, however the input topics were keyed. */
  batchFor(id: string): JoinBatch {
    return this.joinBatches[hashText(id, PARTITION_HASH_KEY) % this.joinBatches.length];
  }
}
