/** A silence must be this many times the longest that is remembered, which spares a weekend between exports. */
const GAPS_ALLOWED = 4;
/** A gap is forgotten over this many times its own length. */
const GAPS_REMEMBERED = 50;
const FEWEST_PREDICTIONS = 200;
/** A busy stream makes that many in an instant, so the silence must also last, or be much of the whole stream. */
const SHORTEST_MS = 10 * 60_000;
const LONG_SILENCE = 2000;
const LARGE_SHARE = 0.25;

export interface StallState {
  /** As things stood when a label last came, or else at the first prediction. */
  labelled: number;
  predictions: number;
  atMs?: number;
  /** In predictions. */
  longestGap: number;
}

/** Tells when one model's labels have stopped, against the longest silence that is usual for it. */
export class StallWatch {
  state: StallState = { labelled: 0, predictions: 0, atMs: undefined, longestGap: 0 };

  constructor(private readonly horizonMs: number) {}

  isStalled(labelled: number, predictions: number, nowMs: number): boolean {
    const { state } = this;
    const silence = predictions - state.predictions;
    if (labelled > state.labelled) {
      const longestGap = Math.max(silence, state.longestGap - silence / GAPS_REMEMBERED);
      this.state = { labelled, predictions, atMs: nowMs, longestGap };
      return false;
    }
    if (silence <= 0) return false;
    state.atMs ??= nowMs;
    const silenceMs = nowMs - state.atMs;
    // Nothing says how late the first label will be.
    if (labelled === 0 || silenceMs > this.horizonMs) return silenceMs > this.horizonMs;
    if (silence < Math.max(FEWEST_PREDICTIONS, GAPS_ALLOWED * state.longestGap)) return false;
    return silenceMs >= SHORTEST_MS || silence >= Math.max(LONG_SILENCE, LARGE_SHARE * predictions);
  }
}
