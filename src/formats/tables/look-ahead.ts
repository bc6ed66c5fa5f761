import { LIMITS } from '../../limits.js';
import type { Line } from '../files/read-lines.js';

/** Lets the start of a file be read several times, though it may come from a pipe. */
export class LookAhead {
  private readonly held: Line[][] = [];
  private readonly source: AsyncIterator<Line[]>;

  constructor(batches: AsyncIterable<Line[]>) {
    this.source = batches[Symbol.asyncIterator]();
  }

  /** The lines from the first, up to the size of the largest record. They are kept for the next reader. */
  async *peek(): AsyncGenerator<Line[]> {
    let room = LIMITS.recordBytes;
    for (let index = 0; room >= 0; index++) {
      if (index === this.held.length) {
        const { done, value } = await this.source.next();
        if (done) return;
        this.held.push(value);
      }
      yield this.held[index].filter((line) => {
        const fits = room >= 0;
        room -= typeof line === 'string' ? line.length + 1 : 1;
        return fits;
      });
    }
  }

  /** Every line from the first, for the last time. */
  async *drain(): AsyncGenerator<Line[]> {
    yield* this.held.splice(0);
    yield* { [Symbol.asyncIterator]: () => this.source };
  }

  async close(): Promise<void> {
    await this.source.return?.();
  }
}
