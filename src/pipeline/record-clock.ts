export interface RecordClockState {
  nowMs: number;
  wallMs: number;
  timed: boolean;
}

/**
 * Time, for an embedded pipeline. It follows the records' own times, and runs on at the wall's pace for those
 * that have none, so that an untimed label in an old file does not expire everything before it.
 */
export class RecordClock {
  state: RecordClockState = { nowMs: 0, wallMs: 0, timed: false };

  /** Returns the record's time. One from the future is not believed. */
  advance(recordTimeMs: number | undefined): number {
    const { state } = this;
    const wallMs = Date.now();
    const elapsedMs = Math.max(0, wallMs - state.wallMs);
    state.wallMs = wallMs;
    if (recordTimeMs === undefined || recordTimeMs > wallMs) {
      state.nowMs = Math.min(state.nowMs + elapsedMs, wallMs);
      return state.nowMs;
    }
    state.nowMs = state.timed ? Math.max(state.nowMs, recordTimeMs) : recordTimeMs;
    state.timed = true;
    return recordTimeMs;
  }
}
