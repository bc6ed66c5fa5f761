import { copyBytes } from '../../codec/bytes.js';
import type { Bytes } from '../../platform.js';
import type { PageStore, SealedPage } from './paged-entries.js';

/** Holds every page in memory. */
export class MemoryPageStore implements PageStore {
  protected readonly held = new Map<number, SealedPage>();
  protected heldBytes = 0;

  read(pageNumber: number): Bytes | undefined {
    return this.held.get(pageNumber)?.sealed;
  }

  copy(pageNumber: number, start: number, length: number, target: Bytes, at: number): boolean {
    const page = this.held.get(pageNumber);
    if (page) target.set(page.sealed.subarray(start, start + length), at);
    return page !== undefined;
  }

  write(pages: readonly SealedPage[], keepFrom: number): void {
    const { held } = this;
    for (const { number, sealed } of held.values()) {
      if (number >= keepFrom) break;
      held.delete(number);
      this.heldBytes -= sealed.length;
    }
    for (const { number, sealed } of pages) {
      held.set(number, { number, sealed: copyBytes(sealed) });
      this.heldBytes += sealed.length;
    }
  }
}
