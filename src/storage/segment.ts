import { closeSync, fstatSync, ftruncateSync, readSync, rmSync, writevSync } from 'node:fs';
import { StateError } from '../errors.js';
import { bytesIn, type SealedPage } from '../join/store/page-store.js';

const LENGTH_BYTES = 4;

/** One file of pages with consecutive numbers, each behind its length. It is only ever appended to. */
export class Segment {
  /** Where each page's length lies, and then the end of the last page. */
  private readonly offsets = [0];

  /** A file that has been unlinked already has no `path`. */
  constructor(
    readonly firstPage: number,
    private readonly file: number,
    private readonly path: string | undefined,
  ) {}

  get nextPage(): number {
    return this.firstPage + this.offsets.length - 1;
  }

  get bytes(): number {
    return this.offsets[this.offsets.length - 1];
  }

  /** Finds the pages that an earlier run left, and cuts off one that it did not finish. */
  scan(): void {
    const { size } = fstatSync(this.file);
    const length = Buffer.alloc(LENGTH_BYTES);
    while (readSync(this.file, length, 0, LENGTH_BYTES, this.bytes) === LENGTH_BYTES) {
      const end = this.bytes + LENGTH_BYTES + length.readUInt32LE();
      if (end > size || length.readUInt32LE() === 0) break;
      this.offsets.push(end);
    }
    ftruncateSync(this.file, this.bytes);
  }

  /** After a failure it holds none of these pages, and they can be given again. */
  append(pages: readonly SealedPage[]): void {
    const lengths = Buffer.allocUnsafe(pages.length * LENGTH_BYTES);
    const parts = pages.flatMap((page, i) => [
      lengths.subarray(i * LENGTH_BYTES, lengths.writeUInt32LE(bytesIn(page), i * LENGTH_BYTES)),
      ...page.parts,
    ]);
    const total = pages.reduce((sum, page) => sum + bytesIn(page), lengths.length);
    // A full disk first cuts a write short, and only gives its error at the next.
    for (let written = writevSync(this.file, parts, this.bytes); written < total; )
      written += writevSync(this.file, [Buffer.concat(parts).subarray(written)], this.bytes + written);
    for (const page of pages) this.offsets.push(this.bytes + LENGTH_BYTES + bytesIn(page));
  }

  lengthOf(pageNumber: number): number {
    const at = pageNumber - this.firstPage;
    return this.offsets[at + 1] - this.offsets[at] - LENGTH_BYTES;
  }

  /** Stops at the end of the page. */
  copy(pageNumber: number, start: number, length: number, target: Buffer, at: number): void {
    const wanted = Math.min(length, this.lengthOf(pageNumber) - start);
    const position = this.offsets[pageNumber - this.firstPage] + LENGTH_BYTES + start;
    if (readSync(this.file, target, at, wanted, position) < wanted)
      throw new StateError(`page ${pageNumber} of the waiting predictions has been cut short on the disk`);
  }

  close(): void {
    closeSync(this.file);
  }

  remove(): void {
    this.close();
    if (this.path) rmSync(this.path, { force: true });
  }
}
