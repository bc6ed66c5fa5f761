/** Reads the fields of the records in a decompressed batch. */
export class RecordCursor {
  #at = 0;
  #recordEnd = 0;

  constructor(readonly bytes: Buffer) {}

  /** Moves to the next record, past its length and attributes. */
  startRecord(): void {
    this.#at = this.#recordEnd;
    const length = this.varint();
    if (length <= 0) throw new Error('a record is cut short');
    this.#recordEnd = this.#at++ + length;
  }

  /** Zigzag. It multiplies rather than shifts, because a time delta may pass 32 bits. */
  varint(): number {
    const first = this.bytes[this.#at];
    if (first < 0x80) {
      this.#at++;
      return (first >> 1) ^ -(first & 1);
    }
    let value = 0;
    for (let scale = 1; this.#at < this.bytes.length; scale *= 128) {
      const byte = this.bytes[this.#at++];
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
    throw new Error('a record is cut short');
  }

  get at(): number {
    return this.#at;
  }

  /** Moves past a field, and returns its length, which is negative for null. */
  skipField(): number {
    const length = this.varint();
    if (length > this.bytes.length - this.#at) throw new Error('a record is cut short');
    if (length > 0) this.#at += length;
    return length;
  }

  field(): Buffer | null {
    const length = this.skipField();
    return fieldOf(this.bytes, this.#at, length);
  }
}

export function fieldOf(bytes: Buffer, end: number, length: number): Buffer | null {
  return length < 0 ? null : bytes.subarray(end - length, end);
}
