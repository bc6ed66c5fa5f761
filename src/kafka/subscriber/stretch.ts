const SHORTEST = 100;
const LONGEST = 10_000;
const TARGET_MS = 10_000;

/**
 * The records emitted since the pipeline was last at rest. A crash repeats them all, so a stretch should be short.
 * Asynchronous operators run dry at its end, so it should be long. It aims at ten seconds of their work.
 */
export class Stretch {
  #records = 0;
  #limit = SHORTEST;
  #startMs = 0;
  #quickestMs = Infinity;

  get isFull(): boolean {
    return this.#records >= this.#limit;
  }

  add(): void {
    if (this.#records++ === 0) this.#startMs = performance.now();
  }

  end(): void {
    if (this.isFull) {
      const tookMs = performance.now() - this.#startMs;
      this.#quickestMs = Math.min(this.#quickestMs, tookMs);
      // An operator such as `delay` takes as long for few records as for many.
      const isSlow = tookMs > Math.max(TARGET_MS, 2 * this.#quickestMs);
      this.#limit = isSlow ? Math.max(SHORTEST, this.#limit / 2) : Math.min(LONGEST, this.#limit * 2);
    }
    this.#records = 0;
  }
}
