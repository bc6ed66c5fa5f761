import { day, duration, moment } from './format.js';
import type { PageState } from './page-state.js';

/** A service that keeps up is seen to be at most about 20 seconds behind. */
const BEHIND_AFTER_MS = 60_000;

export interface Connection {
  status: string;
  notice?: string;
  /** Whether figures are shown that may no longer hold. */
  isStale: boolean;
  behindMs?: number;
}

const FAULTS = {
  unanswered: ['Disconnected', 'Coverset does not answer. Trying again.'],
  denied: ['Token refused', 'Coverset is up, but refuses the token. Reload the page to give the new one.'],
  restoring: ['Starting', 'New figures appear once the state is restored.'],
} as const;

export function connectionOf({ frame: { live, run }, fault, figuresAtMs }: PageState): Connection {
  if (run) return { status: `Coverset report, ${day(run.endedAtMs)}`, isStale: false };
  if (fault) {
    const [status, cause] = FAULTS[fault];
    if (figuresAtMs === undefined) return { status, notice: cause, isStale: false };
    return { status, notice: `${cause} The figures below are from ${moment(figuresAtMs)}.`, isStale: true };
  }
  if (!live) return { status: 'Connecting', isStale: false };
  const { ready, reason, stalled, overruled } = live.readiness;
  if (!ready) {
    const notice = `This instance is not ready${reason ? ` (${reason})` : ''}, so its figures may be old.`;
    return { status: 'Not ready', notice, isStale: true };
  }
  if (stalled) {
    const notice = `This instance answers predictions, but its figures may be old. ${stalled}`;
    return { status: 'Stalled', notice, isStale: true };
  }
  const behindMs = live.instance.behindMs ?? 0;
  if (behindMs < BEHIND_AFTER_MS)
    return { status: overruled ? 'Overruled' : 'Live', notice: overruled, isStale: false };
  const notice =
    `Coverset has not caught up with its input, and these figures are from ${moment(live.nowMs - behindMs)}. If the gap does not shrink, add instances. ${overruled ?? ''}`.trim();
  return { status: `${duration(behindMs)} behind`, notice, isStale: false, behindMs };
}
