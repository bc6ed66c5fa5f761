import type { KafkaClient, Position, Reader } from '../../../src/kafka/client/types.js';
import { eventOf } from '../harness/inputs.js';
import { type Quality, QualityTally } from '../harness/quality.js';
import type { Wiring } from './services.js';

const FETCH = { maxWaitMs: 100, maxBytesPerPartition: 4 * 1024 * 1024 };
const PATIENCE_MS = 30_000;

/** Reads a side's committed sets, and throws if a prediction is answered twice or not at all. */
export class SetsReader {
  onSet: ((event: number, readAtMs: number) => void) | undefined;
  private tally = new QualityTally();
  private readonly answered = new Set<number>();
  private readonly positions: Position[];
  private readonly reader: Promise<Reader>;

  constructor(
    client: KafkaClient,
    { setsTopic: topic, partitions }: Wiring,
    private readonly labels: Int32Array,
  ) {
    this.positions = Array.from({ length: partitions }, (_, partition) => ({ topic, partition, offset: 0 }));
    this.reader = client.openReader();
  }

  get quality(): Quality {
    return this.tally.quality;
  }

  resetQuality(): void {
    this.tally = new QualityTally();
  }

  /** Reads until the events below this count have their sets, and then until nothing is left. */
  async expect(eventCount: number): Promise<void> {
    for (let deadlineMs = performance.now() + PATIENCE_MS; ; ) {
      if (await this.readSome(eventCount)) deadlineMs = performance.now() + PATIENCE_MS;
      else if (this.answered.size === eventCount) return;
      else if (performance.now() > deadlineMs)
        throw new Error(`${eventCount - this.answered.size} predictions got no set`);
    }
  }

  async close(): Promise<void> {
    await (await this.reader).close();
  }

  private async readSome(eventCount: number): Promise<boolean> {
    const fetched = await (await this.reader).fetch(this.positions, FETCH);
    const readAtMs = performance.now();
    for (const { partition, messages, nextOffset } of fetched) {
      this.positions[partition].offset = nextOffset;
      for (const { value } of messages) {
        const { id, set } = JSON.parse(String(value));
        const event = eventOf(id);
        if (this.answered.has(event) || !(event < eventCount)) throw new Error(`${id} got a set too many`);
        this.answered.add(event);
        if (set) this.tally.add(set.length, set.includes(this.labels[event % this.labels.length]));
        this.onSet?.(event, readAtMs);
      }
    }
    return fetched.some(({ messages }) => messages.length > 0);
  }
}
