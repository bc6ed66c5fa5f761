import type { IncomingMessage, Position, Reader } from '../client/types.js';

/** Finds single messages by their offsets. It fetches once for each run of nearby offsets. */
export class MessageFinder {
  private held: { topic: string; partition: number; messages: Map<number, IncomingMessage> } | undefined;

  constructor(
    readonly reader: Reader,
    private readonly fetchBytes = 256 * 1024,
  ) {}

  /** For when a topic was made anew, and its offsets name other messages. */
  forget(): void {
    this.held = undefined;
  }

  async at(source: Position): Promise<IncomingMessage | undefined> {
    const { topic, partition, offset } = source;
    while (
      this.held?.topic !== topic ||
      this.held.partition !== partition ||
      !this.held.messages.has(offset)
    ) {
      const [fetched] = await this.reader.fetch([source], {
        maxWaitMs: 0,
        maxBytesPerPartition: this.fetchBytes,
      });
      if (!fetched) continue;
      this.held = {
        topic,
        partition,
        messages: new Map(fetched.messages.map((each) => [each.offset, each])),
      };
      break;
    }
    return this.held.messages.get(offset);
  }
}
