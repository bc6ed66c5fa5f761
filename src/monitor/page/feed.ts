import type { Frame } from '../source.js';

const RETRY_MS = 1000;
/** A connection can die without a word. The server is never quiet for this long. */
const SILENCE_MS = 15_000;

/** Follows the live feed. It reconnects by itself, since EventSource gives up on an error from a proxy. */
export class Feed {
  private events: EventSource | undefined;
  private timer = 0;

  constructor(
    private readonly onFrame: (frame: Frame) => void,
    private readonly onLost: () => void,
  ) {}

  follow(model: string | undefined): void {
    this.events?.close();
    // Built from parts, because the page's own address may hold a password, which a request must not.
    const url = new URL('api/live', location.origin + location.pathname);
    if (model !== undefined) url.searchParams.set('model', model);
    const events = new EventSource(url);
    const lose = (): void => {
      events.close();
      this.onLost();
      this.after(RETRY_MS, () => this.follow(model));
    };
    events.onerror = lose;
    events.onmessage = ({ data }): void => {
      this.after(SILENCE_MS, lose);
      this.onFrame(JSON.parse(data));
    };
    this.after(SILENCE_MS, lose);
    this.events = events;
  }

  private after(ms: number, act: () => void): void {
    clearTimeout(this.timer);
    this.timer = window.setTimeout(act, ms);
  }
}
