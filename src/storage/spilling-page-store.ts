import { randomUUID } from 'node:crypto';
import { openSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, StateError, UnavailableError } from '../errors.js';
import { bytesIn, MemoryPageStore, type SealedPage } from '../join/store/page-store.js';
import { Segment } from './segment.js';
import { SegmentLog } from './segment-log.js';

/** Frees the files of a page store that was dropped without `close`. */
const abandoned = new FinalizationRegistry<SegmentLog>((disk) => disk.close());

/** Holds pages in memory, until they pass `mostBytes`. From then on, it keeps them all in temporary files. */
export class SpillingPageStore extends MemoryPageStore {
  private disk: SegmentLog | undefined;
  private isClosed = false;

  constructor(private readonly mostBytes: number) {
    super();
  }

  override read(pageNumber: number): Buffer | undefined {
    return super.read(pageNumber) ?? this.openDisk()?.read(pageNumber);
  }

  override copy(pageNumber: number, start: number, length: number, target: Buffer, at: number): boolean {
    return (
      super.copy(pageNumber, start, length, target, at) ||
      (this.openDisk()?.copy(pageNumber, start, length, target, at) ?? false)
    );
  }

  override write(pages: readonly SealedPage[], keepFrom: number): void {
    const bytes = pages.reduce((sum, page) => sum + bytesIn(page), this.heldBytes);
    if (!this.disk && bytes <= this.mostBytes) {
      super.write(pages, keepFrom);
      return;
    }
    try {
      this.spill(pages, keepFrom);
    } catch (error) {
      // The pages stay in memory, so nothing is lost.
      super.write(pages, keepFrom);
      throw error;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.disk?.close();
  }

  private openDisk(): SegmentLog | undefined {
    if (this.isClosed)
      throw new StateError('the classifier has been closed, which freed what was waiting on disk');
    return this.disk;
  }

  private spill(pages: readonly SealedPage[], keepFrom: number): void {
    let disk = this.openDisk();
    if (!disk) {
      disk = this.disk = new SegmentLog(createTemporarySegment);
      abandoned.register(this, disk);
    }
    try {
      disk.dropBefore(keepFrom);
      disk.append([...Array.from(this.held, ([number, whole]) => ({ number, parts: [whole] })), ...pages]);
    } catch (cause) {
      const problem = `Cannot move waiting predictions to ${tmpdir()} (TMPDIR names another folder)`;
      throw new UnavailableError(`${problem}: ${messageOf(cause)}`, { cause });
    }
    this.held.clear();
    this.heldBytes = 0;
  }
}

/** The file is unlinked at once, so it leaves nothing behind however the process ends. */
function createTemporarySegment(firstPage: number): Segment {
  const path = join(tmpdir(), `coverset-${randomUUID()}.pages`);
  const file = openSync(path, 'wx+', 0o600);
  rmSync(path);
  return new Segment(firstPage, file, undefined);
}
