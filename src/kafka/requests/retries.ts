const REVIEW_EVERY_MS = 60_000;

/** The retries that may not have been passed over by the forwarder yet, however long ago they were made. */
export class Retries {
  /** The offset of each, and that of its first attempt. */
  private readonly firstOffsets = new Map<number, number>();
  private reviewAtMs = 0;

  add(offset: number, firstOffset: number): void {
    this.firstOffsets.set(offset, firstOffset);
  }

  has(offset: number): boolean {
    return this.firstOffsets.has(offset);
  }

  /** Forgets those before the forwarder's committed offset. Returns the oldest offset that a restart then needs. */
  forgetBefore(forwardedOffset: number): number {
    let oldestNeeded = forwardedOffset;
    for (const [offset, firstOffset] of this.firstOffsets) {
      if (offset < forwardedOffset) this.firstOffsets.delete(offset);
      else oldestNeeded = Math.min(oldestNeeded, firstOffset);
    }
    return oldestNeeded;
  }

  /** An instance that does not forward must ask how far that has got. */
  async reviewIfDue(findForwardedOffset: () => Promise<number>): Promise<void> {
    if (this.firstOffsets.size === 0 || performance.now() < this.reviewAtMs) return;
    this.reviewAtMs = performance.now() + REVIEW_EVERY_MS;
    this.forgetBefore(await findForwardedOffset());
  }
}
