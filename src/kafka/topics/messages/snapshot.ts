import { seal, unseal } from '../../../codec/envelope.js';
import { decodeData, encodeData } from '../../../codec/plain-data.js';
import { type Snapshot, snapshotSchema } from '../../../codec/schemas/topics.js';
import { cutIntoParts } from './parts.js';

const LAST_PART = 1;

/** Its parts go in one transaction, so a reader sees all of them or none. */
export function sealSnapshot(snapshot: Snapshot): Buffer[] {
  return cutIntoParts(encodeData(snapshotSchema, snapshot)).map(({ part, isLast }) =>
    seal('snapshot', Buffer.concat([Buffer.of(isLast ? LAST_PART : 0), part])),
  );
}

/** Keeps the last whole snapshot of those that it is shown. */
export class SnapshotCollector {
  private whole: Buffer[] = [];
  private readonly partial: Buffer[] = [];

  add(message: Buffer | null): void {
    const body = unseal('snapshot', message);
    this.partial.push(body.subarray(1));
    if (body[0] === LAST_PART) this.whole = this.partial.splice(0);
  }

  latest(): Snapshot | undefined {
    return this.whole.length > 0 ? decodeData(snapshotSchema, Buffer.concat(this.whole)) : undefined;
  }
}
