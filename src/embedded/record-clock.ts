export interface ClockState {
  nowMs: number;
  wallMs: number;
  /** Whether any prediction has stated its time, and the time of the last that did. */
  timed: boolean;
  predictedAtMs: number;
  /** When the first undated prediction came, by the wall clock, since dated ones last moved time on. */
  undatedSinceMs?: number;
}

/**
 * Time, for an embedded pipeline. It decides what expires, so wherever the records leave doubt it runs late.
 *
 * It follows the latest time that two dated predictions in a row have reached, so neither one odd timestamp nor labels
 * that run ahead can expire other ids. Between those it runs on at the wall clock's pace. An undated prediction is
 * taken to be made now, whatever the dates of the records around it.
 */
export class RecordClock {
  state: ClockState = { nowMs: 0, wallMs: 0, timed: false, predictedAtMs: 0 };
  /** Set while a file of undated labels goes in ahead of its predictions, and so says nothing of the time. */
  isPaused = false;

  constructor(private readonly horizonMs: number) {}

  /** Stands still until a prediction or a dated label comes. A stream of undated predictions keeps the wall's time. */
  pause(): void {
    this.isPaused = this.state.undatedSinceMs === undefined;
  }

  /** Returns the record's time. `datedMs` is the time that it states, if any, which must not lie in the future. */
  advance(datedMs: number | undefined, isPrediction: boolean, wallMs: number): number {
    const { state } = this;
    this.isPaused &&= !isPrediction && datedMs === undefined;
    if (this.isPaused) return state.nowMs;
    const elapsedMs = Math.max(0, wallMs - state.wallMs);
    if (state.wallMs === 0) state.nowMs = datedMs ?? wallMs;
    state.wallMs = wallMs;
    if (datedMs === undefined) return this.advanceUndated(isPrediction, elapsedMs);
    if (isPrediction) {
      this.followPrediction(datedMs);
    } else {
      // If the predictions have stopped, the labels that go on coming must still expire.
      state.nowMs += Math.max(0, Math.min(elapsedMs, datedMs - this.horizonMs - state.nowMs));
    }
    return datedMs;
  }

  private followPrediction(datedMs: number): void {
    const { state } = this;
    const reachedMs = Math.min(datedMs, state.predictedAtMs);
    if (!state.timed) {
      // Undated labels may go in ahead of an old stream, and will have set the clock to today.
      state.nowMs = Math.min(state.nowMs, datedMs);
    } else if (reachedMs > state.nowMs) {
      state.nowMs = reachedMs;
      state.undatedSinceMs = undefined;
    }
    state.timed = true;
    state.predictedAtMs = datedMs;
  }

  private advanceUndated(isPrediction: boolean, elapsedMs: number): number {
    const { state } = this;
    const { wallMs } = state;
    state.nowMs = Math.min(state.nowMs + elapsedMs, wallMs);
    if (isPrediction) state.undatedSinceMs ??= wallMs;
    // An undated label belongs with the predictions around it, which may be those of an old stream.
    if (state.undatedSinceMs === undefined) return state.nowMs;
    // The first undated predictions are due, and whatever old records held the clock back have had their horizon.
    if (wallMs - state.undatedSinceMs > this.horizonMs) state.nowMs = wallMs;
    return wallMs;
  }
}
