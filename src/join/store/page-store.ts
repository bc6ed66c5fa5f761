import { allocateBytes, type Bytes, copyRange } from '../../platform.js';

/** A page's bytes are its parts, one after another. */
export interface SealedPage {
  number: number;
  parts: readonly Bytes[];
}

/** Keeps sealed pages by number. */
export interface PageStore {
  read(pageNumber: number): Bytes | undefined;
  /** Copies part of a page into `target`, stopping at the page's end. False if there is no such page. */
  copy(pageNumber: number, start: number, length: number, target: Bytes, at: number): boolean;
  /** Copies in the next pages, and stores the checkpoint. Pages numbered below `keepFrom` are no longer needed. */
  write(pages: readonly SealedPage[], keepFrom: number, checkpoint?: Bytes): void;
}

export function bytesIn({ parts }: SealedPage): number {
  return parts.reduce((sum, { length }) => sum + length, 0);
}

export function joinParts(page: SealedPage): Bytes {
  const whole = allocateBytes(bytesIn(page));
  let at = 0;
  for (const part of page.parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** Holds every page in memory. */
export class MemoryPageStore implements PageStore {
  protected readonly held = new Map<number, Bytes>();
  protected heldBytes = 0;

  read(pageNumber: number): Bytes | undefined {
    return this.held.get(pageNumber);
  }

  copy(pageNumber: number, start: number, length: number, target: Bytes, at: number): boolean {
    const page = this.held.get(pageNumber);
    if (page) copyRange(page, start, length, target, at);
    return page !== undefined;
  }

  write(pages: readonly SealedPage[], keepFrom: number): void {
    const { held } = this;
    for (const [number, { length }] of held) {
      if (number >= keepFrom) break;
      held.delete(number);
      this.heldBytes -= length;
    }
    for (const page of pages) {
      held.set(page.number, joinParts(page));
      this.heldBytes += bytesIn(page);
    }
  }
}
