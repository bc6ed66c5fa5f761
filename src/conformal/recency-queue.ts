/** The order within a shorter burst cannot move a threshold by much, and is left alone. */
export const SHORTEST_BURST = 32;

/**
 * Decides which `capacity` items are the most recent, and hands out the slots that their owner keeps them in.
 * It is first in, first out, except that the items of one burst count as having come in the order of their
 * keys. So the order in which a burst arrives has no bearing on what is kept of it.
 */
export class RecencyQueue {
  /** A ring of slots. While one burst fills it, a heap with the lowest key on top. */
  private order: number[] = [];
  private oldest = 0;
  private readonly keys: number[] = [];
  private burstSize = 0;

  constructor(readonly capacity: number) {}

  get size(): number {
    return this.order.length;
  }

  /** The slot for an item of the open burst: a new one, that of the item which it evicts, or -1 for none. */
  admit(key: number): number {
    const { order, keys, capacity } = this;
    let slot = order.length;
    if (this.burstSize === capacity) {
      slot = order[0];
      if (key < keys[slot]) return -1;
      keys[slot] = key;
      this.sink(0);
      return slot;
    }
    if (slot < capacity) {
      order.push(slot);
    } else {
      slot = order[this.oldest];
      if (++this.oldest === capacity) this.oldest = 0;
    }
    keys[slot] = key;
    if (++this.burstSize === capacity) this.makeHeap();
    return slot;
  }

  endBurst(): void {
    const { burstSize } = this;
    this.burstSize = 0;
    if (burstSize >= SHORTEST_BURST || burstSize === this.capacity) this.sortNewest(burstSize);
  }

  /** The slots in the order in which to admit their items again, and the keys of the open burst, which is last. */
  save(): { slots: number[]; burstKeys: number[] } {
    const slots = this.unrolled();
    return { slots, burstKeys: slots.slice(slots.length - this.burstSize).map((slot) => this.keys[slot]) };
  }

  private unrolled(): number[] {
    return this.order.slice(this.oldest).concat(this.order.slice(0, this.oldest));
  }

  private sortNewest(count: number): void {
    const { order, keys, size } = this;
    const start = this.oldest + size - count;
    const slots: number[] = [];
    for (let i = 0; i < count; i++) slots.push(order[(start + i) % size]);
    slots.sort((a, b) => keys[a] - keys[b]);
    for (let i = 0; i < count; i++) order[(start + i) % size] = slots[i];
  }

  private makeHeap(): void {
    this.order = this.unrolled();
    this.oldest = 0;
    for (let at = (this.capacity >> 1) - 1; at >= 0; at--) this.sink(at);
  }

  private sink(from: number): void {
    const { order, keys, capacity } = this;
    const slot = order[from];
    let at = from;
    for (let child = 2 * at + 1; child < capacity; child = 2 * at + 1) {
      if (child + 1 < capacity && keys[order[child + 1]] < keys[order[child]]) child++;
      if (keys[order[child]] >= keys[slot]) break;
      order[at] = order[child];
      at = child;
    }
    order[at] = slot;
  }
}
