import { StateError } from '../errors.js';
import { allocateBytes, type Bytes, decodeText, encodeText } from '../platform.js';

/** Below this length, a loop over ASCII beats the call to an encoder. */
const SHORT_TEXT = 48;

/** Short ASCII texts that were read lately, by a hash of their bytes. */
const recentTexts = new Array<string>(1024).fill('');

export function copyBytes(bytes: Bytes, allocate = allocateBytes): Bytes {
  const copy = allocate(bytes.length);
  copy.set(bytes);
  return copy;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Little-endian, and grows as needed. Written by hand because tickets are the bulk of all the bytes moved. */
export class ByteWriter {
  length = 0;
  /** Both are replaced when it grows. */
  buffer = allocateBytes(4096);
  view = viewOf(this.buffer);
  private readonly sharedAt = new Map<string, number>();
  private sectionStart = 0;

  /** A shorter text is spelt out each time, even by `sharedText`. */
  constructor(private readonly shortestSharedText = 0) {}

  /** A view of what was written, valid until the next write. */
  get written(): Bytes {
    return this.buffer.subarray(0, this.length);
  }

  reset(): void {
    this.length = 0;
    this.beginSection(0);
  }

  /** Leaves a gap for the caller to fill. What follows the gap can be read without anything that came before. */
  beginSection(gapBytes: number): void {
    this.reserve(gapBytes);
    this.sectionStart = this.length += gapBytes;
    this.sharedAt.clear();
  }

  /** Leaves so many bytes for the caller to fill, and returns where they begin. */
  take(length: number): number {
    this.reserve(length);
    this.length += length;
    return this.length - length;
  }

  bytes(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** A whole number below 2^32, in as few bytes as it needs. */
  count(value: number): void {
    this.reserve(5);
    let rest = value;
    for (; rest > 0x7f; rest >>>= 7) this.buffer[this.length++] = (rest & 0x7f) | 0x80;
    this.buffer[this.length++] = rest;
  }

  float(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.length, value, true);
    this.length += 8;
  }

  floatList(values: readonly number[]): void {
    this.count(values.length);
    const start = this.take(8 * values.length);
    for (let i = 0; i < values.length; i++) this.view.setFloat64(start + 8 * i, values[i], true);
  }

  text(value: string): void {
    this.reserve(value.length * 3 + 5);
    const { buffer, length: start } = this;
    if (value.length < SHORT_TEXT) {
      let highest = 0;
      for (let i = 0; i < value.length; i++) {
        const code = value.charCodeAt(i);
        highest |= code;
        buffer[start + 1 + i] = code;
      }
      if (highest < 0x80) {
        buffer[start] = value.length;
        this.length += value.length + 1;
        return;
      }
    }
    const encoded = encodeText(value);
    this.count(encoded.length);
    this.bytes(encoded);
  }

  /** Text that recurs, such as a model's name: written once, and pointed to after that. */
  sharedText(value: string | undefined): void {
    const isShared = value !== undefined && value.length >= this.shortestSharedText;
    const at = value === undefined ? 0 : ((isShared ? this.sharedAt.get(value) : undefined) ?? 1);
    this.count(at);
    if (at !== 1) return;
    if (isShared) this.sharedAt.set(value, this.length - this.sectionStart + 2);
    this.text(value as string);
  }

  private reserve(extra: number): void {
    if (this.length + extra > this.buffer.length) this.grow(extra);
  }

  private grow(extra: number): void {
    const grown = allocateBytes((this.length + extra) * 2);
    grown.set(this.written);
    this.buffer = grown;
    this.view = viewOf(grown);
  }
}

/** Reads what ByteWriter wrote. Running off the end is a StateError. */
export class ByteReader {
  position = 0;
  view: DataView;
  private readonly shared = new Map<number, string>();

  /** `version` is the format that the bytes were written in. */
  constructor(
    public buffer: Bytes,
    readonly version: number,
  ) {
    this.view = viewOf(buffer);
  }

  get done(): boolean {
    return this.position >= this.buffer.length;
  }

  count(): number {
    const first = this.buffer[this.position];
    if (!(first < 0x80)) return this.longCount();
    this.position++;
    return first;
  }

  private longCount(): number {
    let value = 0;
    for (let shift = 0; shift < 35; shift += 7) {
      const byte = this.buffer[this.take(1)];
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
    throw damaged();
  }

  /** A count, then that many items of at least a byte each. */
  list<Item>(readItem: (reader: ByteReader) => Item): Item[] {
    const length = this.count();
    if (length > this.buffer.length - this.position) throw damaged();
    // One that grew would take room for 17 items, and most hold one.
    const items = new Array<Item>(length);
    for (let i = 0; i < length; i++) items[i] = readItem(this);
    return items;
  }

  float(): number {
    return this.view.getFloat64(this.take(8), true);
  }

  /** A count, then that many floats. */
  floatList(): number[] {
    const length = this.count();
    const start = this.take(8 * length);
    if (length === 1) return [this.view.getFloat64(start, true)];
    const values = new Array<number>(length);
    for (let i = 0; i < length; i++) values[i] = this.view.getFloat64(start + 8 * i, true);
    return values;
  }

  /** Comparing the bytes with a text that they are likely to be is quicker than decoding them. */
  text(likely?: string): string {
    const length = this.count();
    const start = this.take(length);
    return likely !== undefined && this.holds(likely, start, length)
      ? likely
      : decodeText(this.buffer, start, this.position);
  }

  sharedText(): string | undefined {
    const at = this.count();
    if (at === 0) return undefined;
    return at === 1 ? this.recurringText() : this.sharedTextAt(at - 2);
  }

  /** Not for bytes with shared texts, unless a subclass finds those. */
  moveTo(buffer: Bytes, view: DataView, position: number): void {
    this.buffer = buffer;
    this.view = view;
    this.position = position;
  }

  protected sharedTextAt(position: number): string {
    let value = this.shared.get(position);
    if (value === undefined) {
      const resumeAt = this.position;
      this.position = position;
      value = this.recurringText();
      this.position = resumeAt;
      this.shared.set(position, value);
    }
    return value;
  }

  /** Comparing a short text with one that was read lately is quicker than decoding it, and then hashing it anew. */
  recurringText(): string {
    const { buffer } = this;
    const length = this.count();
    const start = this.take(length);
    if (length >= SHORT_TEXT) return decodeText(buffer, start, start + length);
    let hash = length;
    for (let i = 0; i < length; i++) hash = (hash * 31 + buffer[start + i]) & (recentTexts.length - 1);
    const recent = recentTexts[hash];
    if (this.holds(recent, start, length)) return recent;
    const text = decodeText(buffer, start, start + length);
    if (text.length === length) recentTexts[hash] = text;
    return text;
  }

  /** False for any text that is not ASCII. */
  private holds(text: string, start: number, length: number): boolean {
    if (text.length !== length) return false;
    const { buffer } = this;
    let differences = 0;
    for (let i = 0; i < length; i++)
      differences |= (text.charCodeAt(i) ^ buffer[start + i]) | (buffer[start + i] & 0x80);
    return differences === 0;
  }

  /** Passes over so many bytes, and returns where they begin. */
  take(length: number): number {
    const start = this.position;
    this.position += length;
    if (this.position > this.buffer.length) throw damaged();
    return start;
  }
}

function damaged(): StateError {
  return new StateError('stored data ends in the middle of a value');
}
