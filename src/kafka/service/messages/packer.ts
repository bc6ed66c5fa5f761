import { ByteWriter } from '../../../pipeline/encoding/bytes.js';
import { type EnvelopeKind, seal } from '../../../pipeline/encoding/envelope.js';

const MESSAGE_BYTES = 256 * 1024;

/** Packs many items into each message, because a Kafka client's cost is per message. */
export class Packer {
  private readonly writer = new ByteWriter();
  private readonly sealed: Buffer[] = [];

  constructor(private readonly kind: EnvelopeKind) {}

  get isEmpty(): boolean {
    return this.writer.length === 0 && this.sealed.length === 0;
  }

  /** Begins an item, and returns the writer for its fields. */
  item(tag: number): ByteWriter {
    if (this.writer.length >= MESSAGE_BYTES) this.cut();
    this.writer.count(tag);
    return this.writer;
  }

  takeMessages(): Buffer[] {
    if (this.writer.length > 0) this.cut();
    return this.sealed.splice(0);
  }

  private cut(): void {
    this.sealed.push(seal(this.kind, this.writer.written));
    this.writer.reset();
  }
}
