const HIGHEST_LOAD = 0.7;
const FIRST_SLOTS = 4096;

/** A slot is three words in a row: the hash, then these. */
const VALUE = 1;
const DETAIL = 2;
const WORDS = 3;

/** The top seven bits, which do not decide the slot until there are 32 million. It is never 0, which marks a free slot. */
const tagOf = (hash: number): number => (hash >>> 25) | 0x80;

/**
 * Lists a value and a detail, both modulo 2^32, under a 32-bit hash. One hash may have many listings. It uses open
 * addressing over typed arrays, at 19 to 37 bytes a listing. A search for a hash that is not there reads only the tags,
 * which take one byte a slot and so mostly stay in the processor's cache.
 */
export class HashIndex {
  private size = 0;
  private mask = FIRST_SLOTS - 1;
  private tags = new Uint8Array(FIRST_SLOTS);
  private words = new Int32Array(WORDS * FIRST_SLOTS);

  add(hash: number, value: number, detail: number): void {
    if (++this.size > this.mask * HIGHEST_LOAD) this.grow();
    this.place(hash, value, detail);
  }

  /** The first slot with this hash, or the next after one that was found. -1 for none. */
  find(hash: number, after: number = (hash & this.mask) - 1): number {
    const { tags, mask } = this;
    const tag = tagOf(hash);
    for (let slot = (after + 1) & mask; tags[slot] !== 0; slot = (slot + 1) & mask) {
      if (tags[slot] === tag && this.words[WORDS * slot] === hash) return slot;
    }
    return -1;
  }

  valueAt(slot: number): number {
    return this.words[WORDS * slot + VALUE];
  }

  detailAt(slot: number): number {
    return this.words[WORDS * slot + DETAIL];
  }

  has(hash: number, value: number, detail: number): boolean {
    return this.slotOf(hash, value, detail) >= 0;
  }

  /** False if there was no such listing. */
  remove(hash: number, value: number, detail: number): boolean {
    const { tags, words, mask } = this;
    let hole = this.slotOf(hash, value, detail);
    if (hole < 0) return false;
    // A search stops at a free slot, so each later listing whose search passes the hole moves back into it.
    for (let slot = (hole + 1) & mask; tags[slot] !== 0; slot = (slot + 1) & mask) {
      if (((slot - (words[WORDS * slot] & mask)) & mask) < ((slot - hole) & mask)) continue;
      tags[hole] = tags[slot];
      for (let word = 0; word < WORDS; word++) words[WORDS * hole + word] = words[WORDS * slot + word];
      hole = slot;
    }
    tags[hole] = 0;
    this.size--;
    return true;
  }

  private slotOf(hash: number, value: number, detail: number): number {
    let slot = this.find(hash);
    while (slot >= 0 && (this.valueAt(slot) !== (value | 0) || this.detailAt(slot) !== detail))
      slot = this.find(hash, slot);
    return slot;
  }

  private place(hash: number, value: number, detail: number): void {
    const { tags, words, mask } = this;
    let slot = hash & mask;
    while (tags[slot] !== 0) slot = (slot + 1) & mask;
    tags[slot] = tagOf(hash);
    words[WORDS * slot] = hash;
    words[WORDS * slot + VALUE] = value;
    words[WORDS * slot + DETAIL] = detail;
  }

  private grow(): void {
    const { tags, words } = this;
    this.mask = 2 * tags.length - 1;
    this.tags = new Uint8Array(2 * tags.length);
    this.words = new Int32Array(2 * words.length);
    for (let slot = 0, at = 0; slot < tags.length; slot++, at += WORDS)
      if (tags[slot] !== 0) this.place(words[at], words[at + VALUE], words[at + DETAIL]);
  }
}
