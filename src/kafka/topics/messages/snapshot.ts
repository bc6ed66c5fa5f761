import type { CalibratorState } from '../../../calibrate/calibrator.js';
import { FORMAT_VERSION, seal, unseal, versionOf } from '../../../codec/envelope.js';
import { decodeData, encodeData } from '../../../codec/plain-data.js';
import type { RosterState } from '../../stages/calibrate/roster.js';
import { cutIntoParts } from './parts.js';

const LAST_PART = 1;

export interface Snapshot {
  /** The state holds every outcome before this offset, and their alerts have been published. */
  outcomeOffset: number;
  state: CalibratorState;
  /** Absent before format 4. */
  roster?: RosterState;
}

/** Its parts go in one transaction, so a reader sees all of them or none. */
export function sealSnapshot(snapshot: Snapshot): Buffer[] {
  return cutIntoParts(encodeData(snapshot)).map(({ part, isLast }) =>
    seal('snapshot', Buffer.concat([Buffer.of(isLast ? LAST_PART : 0), part])),
  );
}

/** Keeps the last whole snapshot of those that it is shown. */
export class SnapshotCollector {
  private whole: Buffer[] = [];
  private version = FORMAT_VERSION;
  private readonly partial: Buffer[] = [];

  add(message: Buffer | null): void {
    const body = unseal('snapshot', message);
    this.partial.push(body.subarray(1));
    if (body[0] !== LAST_PART) return;
    this.whole = this.partial.splice(0);
    this.version = versionOf(message as Buffer);
  }

  latest(): Snapshot | undefined {
    return this.whole.length > 0
      ? decodeData('snapshot', this.version, Buffer.concat(this.whole))
      : undefined;
  }
}
