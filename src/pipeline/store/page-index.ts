const HIGHEST_LOAD = 0.7;

/**
 * Which pages may hold an id, by its hash: open addressing over one typed array, at 11 to 23 bytes an id. It
 * answers "new id" without touching the disk, and lets pages be written in order instead of scattered by key.
 * Page numbers are held modulo 2^32.
 */
export class PageIndex {
  private size = 0;
  /** Pairs of a hash (0 where free) and a page. */
  private slots = new Int32Array(2048);

  add(hash: number, page: number): void {
    if (++this.size > (this.slots.length / 2) * HIGHEST_LOAD) this.grow();
    this.place(hash, page);
  }

  has(hash: number): boolean {
    const { slots } = this;
    let at = this.home(hash);
    while (slots[at] !== 0 && slots[at] !== hash) at = this.after(at);
    return slots[at] !== 0;
  }

  pagesOf(hash: number): number[] {
    const { slots } = this;
    const pages: number[] = [];
    for (let at = this.home(hash); slots[at] !== 0; at = this.after(at)) {
      if (slots[at] === hash) pages.push(slots[at + 1]);
    }
    return pages;
  }

  remove(hash: number, page: number): void {
    const { slots } = this;
    let hole = this.home(hash);
    for (; slots[hole] !== hash || slots[hole + 1] !== (page | 0); hole = this.after(hole)) {
      if (slots[hole] === 0) return;
    }
    // Pull back each later pair that the hole would cut off from its home.
    const mask = slots.length - 1;
    for (let at = this.after(hole); slots[at] !== 0; at = this.after(at)) {
      if (((at - this.home(slots[at])) & mask) < ((at - hole) & mask)) continue;
      slots[hole] = slots[at];
      slots[hole + 1] = slots[at + 1];
      hole = at;
    }
    slots[hole] = 0;
    this.size--;
  }

  private home(hash: number): number {
    return (hash << 1) & (this.slots.length - 1);
  }

  private after(at: number): number {
    return (at + 2) & (this.slots.length - 1);
  }

  private place(hash: number, page: number): void {
    let at = this.home(hash);
    while (this.slots[at] !== 0) at = this.after(at);
    this.slots[at] = hash;
    this.slots[at + 1] = page;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(old.length * 2);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.place(old[at], old[at + 1]);
  }
}
