const FIRST_MESSAGES = 100;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5000;

/**
 * How many messages a user's pipeline gets in a round. Its speed is unknown, so rounds begin small, and grow while they
 * take a small part of their timeout. Failures shrink them, until all that comes before a bad record is through.
 */
export class RoundBudget {
  messages = FIRST_MESSAGES;
  private pauseMs = FIRST_PAUSE_MS;

  constructor(private readonly timeoutMs: number) {}

  noteRound(messages: number, tookMs: number, wasFull: boolean): void {
    const load = tookMs / (this.timeoutMs / 6);
    if (load > 2) this.messages = Math.ceil(Math.min(this.messages, messages) / 2);
    else if (load < 1 && wasFull) this.messages *= load < 1 / 16 && this.pauseMs === FIRST_PAUSE_MS ? 8 : 2;
  }

  /** Returns how long to pause. */
  noteFailure(messages: number): number {
    this.messages = Math.ceil(Math.min(this.messages, messages) / 8);
    const { pauseMs } = this;
    this.pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
    return pauseMs;
  }

  noteRecovery(): void {
    this.pauseMs = FIRST_PAUSE_MS;
  }
}
