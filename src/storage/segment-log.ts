import type { SealedPage } from '../join/store/page-store.js';
import type { Segment } from './segment.js';

/** A segment ends at this size, or at this share of the whole log. That bounds both idle space and open files. */
const SMALLEST_SEGMENT_BYTES = 8 * 1024 * 1024;
const SEGMENT_SHARE = 1 / 8;

/**
 * Pages on disk. They are written in order and expire in order, so a run of plain files holds them, and space comes back
 * a file at a time. Nothing waits for the disk, because the pages are a cache or are temporary.
 */
export class SegmentLog {
  /** `segments` are those of an earlier run, oldest first. */
  constructor(
    private readonly createSegment: (firstPage: number) => Segment,
    private readonly segments: Segment[] = [],
  ) {}

  read(pageNumber: number): Buffer | undefined {
    const segment = this.segmentOf(pageNumber);
    if (!segment) return undefined;
    const sealed = Buffer.allocUnsafe(segment.lengthOf(pageNumber));
    segment.copy(pageNumber, 0, sealed.length, sealed, 0);
    return sealed;
  }

  copy(pageNumber: number, start: number, length: number, target: Buffer, at: number): boolean {
    const segment = this.segmentOf(pageNumber);
    segment?.copy(pageNumber, start, length, target, at);
    return segment !== undefined;
  }

  /** Their numbers must be consecutive. A page never changes, so any that it holds already are passed over. */
  append(pages: Iterable<SealedPage>): void {
    const { segments } = this;
    let last = segments.at(-1);
    const fresh = [...pages].filter(({ number }) => number >= (last?.nextPage ?? 0));
    if (fresh.length === 0) return;
    const allBytes = segments.reduce((sum, { bytes }) => sum + bytes, 0);
    const mostBytes = Math.max(SMALLEST_SEGMENT_BYTES, SEGMENT_SHARE * allBytes);
    if (last?.nextPage !== fresh[0].number || last.bytes >= mostBytes) {
      last = this.createSegment(fresh[0].number);
      segments.push(last);
    }
    last.append(fresh);
  }

  /** Removes each file whose pages are all numbered below this. */
  dropBefore(pageNumber: number): void {
    const { segments } = this;
    while (segments.length > 0 && segments[0].nextPage <= pageNumber) segments.shift()?.remove();
  }

  close(): void {
    for (const segment of this.segments.splice(0)) segment.close();
  }

  private segmentOf(pageNumber: number): Segment | undefined {
    const { segments } = this;
    let at = segments.length - 1;
    while (at >= 0 && segments[at].firstPage > pageNumber) at--;
    return at >= 0 && pageNumber < segments[at].nextPage ? segments[at] : undefined;
  }
}
