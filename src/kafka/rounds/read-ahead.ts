import { isDeepStrictEqual } from 'node:util';
import { copyPosition, partitionKey } from '../client/partitions.js';
import type { Fetched, FetchOptions, Position, Reader } from '../client/types.js';

export interface Round {
  fetched: Fetched[];
  /** When it was asked for. */
  fetchedAtMs: number;
}

/** In a backlog, fetches the next round while the last is being processed. A wrong guess is thrown away. */
export class ReadAhead {
  private ahead: { positions: Position[]; round: Promise<Round | undefined> } | undefined;

  constructor(private readonly reader: Reader) {}

  async take(wanted: readonly Position[], options: FetchOptions): Promise<Round> {
    const positions = wanted.map(copyPosition);
    const { ahead } = this;
    this.ahead = undefined;
    const guessed = await ahead?.round;
    const round =
      guessed && isDeepStrictEqual(ahead?.positions, positions)
        ? guessed
        : await this.fetch(positions, options);
    if (round.fetched.some(({ nextOffset, stableOffset }) => nextOffset < stableOffset)) {
      const ends = new Map(round.fetched.map((each) => [partitionKey(each), each.nextOffset]));
      const next = positions.map((each) => ({
        ...each,
        offset: ends.get(partitionKey(each)) ?? each.offset,
      }));
      // A failure that lasts shows when the round is asked for again.
      this.ahead = { positions: next, round: this.fetch(next, options).catch(() => undefined) };
      // The request must leave before the processing takes the thread.
      await new Promise(setImmediate);
    }
    return round;
  }

  private async fetch(positions: Position[], options: FetchOptions): Promise<Round> {
    const fetchedAtMs = Date.now();
    return { fetched: await this.reader.fetch(positions, options), fetchedAtMs };
  }
}
