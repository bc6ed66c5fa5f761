import type { Arena } from '../../../codec/arena.js';
import { ByteWriter } from '../../../codec/bytes.js';
import { type EnvelopeKind, seal } from '../../../codec/envelope.js';

const MESSAGE_BYTES = 256 * 1024;
/** More than the envelope and Kafka's record batch add. */
const FRAMING_BYTES = 128;

/** Packs many items into each message, because a Kafka client's cost is per message. */
export class Packer {
  private readonly sealed: Buffer[] = [];
  protected lastItemAt = 0;

  /** Without an arena, each message has memory of its own. */
  constructor(
    private readonly kind: EnvelopeKind,
    private readonly arena?: Arena,
    protected readonly writer = new ByteWriter(),
  ) {}

  get isEmpty(): boolean {
    return this.writer.length === 0 && this.sealed.length === 0;
  }

  /** Begins an item, and returns the writer for its fields. */
  protected item(): ByteWriter {
    if (this.writer.length >= MESSAGE_BYTES) this.cut();
    this.lastItemAt = this.writer.length;
    return this.writer;
  }

  /** Seals all before the last item, and takes that item back. */
  protected dropLastItem(): void {
    this.writer.length = this.lastItemAt;
    if (this.writer.length > 0) this.cut();
    this.writer.reset();
  }

  /** At most this many bytes go on the wire for the message that is being filled. */
  protected get messageBytes(): number {
    return this.writer.length + FRAMING_BYTES;
  }

  takeMessages(): Buffer[] {
    if (this.writer.length > 0) this.cut();
    return this.sealed.splice(0);
  }

  private cut(): void {
    this.sealed.push(seal(this.kind, this.writer.written, this.arena?.allocate));
    this.writer.reset();
  }
}
