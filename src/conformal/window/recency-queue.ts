import { orderOf } from './order-of.js';

/** The order within a shorter burst cannot move a threshold by much, and is left alone. */
export const SHORTEST_BURST = 32;

/** Weights are whole multiples of 1/1024, so that their sums are exact and replicas agree. */
export const WEIGHT_UNITS = 1024;
const UNIT_WEIGHT = 1 / WEIGHT_UNITS;

export function toWeightUnits(weight: number): number {
  return weight === 1 ? WEIGHT_UNITS : Math.round(weight * WEIGHT_UNITS);
}

/** A tag names the event that a value came from, so that a corrected label can find it. This one names none. */
export const NO_TAG = 0;

/** The latest weighted scores, oldest first. The last few, one for each key, are those of an open burst. */
export interface RecentState {
  scores: number[];
  weights: number[];
  burstKeys: number[];
  /** These two are empty where none were kept. A profile is a whole number that says what kind of event it was. */
  tags: number[];
  profiles: number[];
}

/** A statistic of the latest values. Until `endBurst`, they count as having come in the order of their keys. */
export interface RecentStatistic {
  addToBurst(value: number, weight: number, key: number, tag: number, profile: number): void;
  endBurst(): void;
}

/** Gives a new statistic, of any capacity, what its queue once saved. */
export function refill(statistic: RecentStatistic, state: RecentState): void {
  const { scores, weights, burstKeys, tags, profiles } = state;
  const burstStart = scores.length - burstKeys.length;
  for (let i = 0; i < scores.length; i++) {
    statistic.addToBurst(
      scores[i],
      weights[i],
      i < burstStart ? 0 : burstKeys[i - burstStart],
      tags[i] ?? NO_TAG,
      profiles[i] ?? 0,
    );
    if (i < burstStart) statistic.endBurst();
  }
}

/** An item is five numbers in a row: its value, then these. */
const UNITS = 1;
const KEY = 2;
const TAG = 3;
const PROFILE = 4;
const FIELDS = 5;
const FIRST_ITEMS = 16;
const NO_ITEMS = new Float64Array(0);

/**
 * The `capacity` most recent weighted values. It is first in, first out, except that the items of one burst count
 * as having come in the order of their keys. So the order in which a burst arrives has no bearing on what is kept.
 */
export class RecencyQueue {
  size = 0;
  /** What the last admission, replacement or removal took out. It has no units if nothing was. */
  evicted = 0;
  evictedUnits = 0;
  evictedProfile = 0;
  /** A ring. While one burst fills it, a heap with the lowest key on top. */
  private items: Float64Array = NO_ITEMS;
  private next = 0;
  private burstSize = 0;

  constructor(readonly capacity: number) {}

  /** Takes an item of the open burst. False if it is older than all that are kept. */
  admit(value: number, units: number, key: number, tag: number, profile = 0): boolean {
    const { capacity, next } = this;
    const isHeap = this.burstSize === capacity;
    if (isHeap && key < this.items[KEY]) return false;
    if (this.size < capacity) this.makeRoom();
    const at = next * FIELDS;
    this.overwrite(at, value, units, profile);
    this.items[at + KEY] = key;
    this.items[at + TAG] = tag;
    if (isHeap) {
      this.sink(0);
    } else {
      this.next = next + 1 === capacity ? 0 : next + 1;
      if (++this.burstSize === capacity) this.makeHeap();
    }
    return true;
  }

  /** The item keeps its place. False if it is no longer here. */
  replace(tag: number, value: number, units: number, profile = 0): boolean {
    const age = this.ageOf(tag);
    if (age !== undefined) this.overwrite(this.startAtAge(age), value, units, profile);
    return age !== undefined;
  }

  /** The next admission fills its room. False if it is no longer here. */
  remove(tag: number): boolean {
    // A heap has no order of age to close up in. A sorted one is still a heap.
    if (this.burstSize === this.capacity) this.sortNewest(this.capacity);
    const age = this.ageOf(tag);
    if (age === undefined) return false;
    const { items } = this;
    const newest = this.startAtAge(0);
    let gap = this.startAtAge(age);
    this.overwrite(gap, 0, 0, 0);
    if (gap > newest) {
      items.copyWithin(gap, gap + FIELDS);
      items.copyWithin(items.length - FIELDS, 0, FIELDS);
      gap = 0;
    }
    items.copyWithin(gap, gap + FIELDS, newest + FIELDS);
    items.fill(0, newest, newest + FIELDS);
    this.next = newest / FIELDS;
    this.size--;
    if (age < this.burstSize) this.burstSize--;
    return true;
  }

  /** How many items are newer than the one with this tag. Most corrections come soon, so the newest are tried first. */
  ageOf(tag: number): number | undefined {
    const { items, size } = this;
    for (let age = 0, at = this.next * FIELDS; age < size; age++) {
      at = (at === 0 ? items.length : at) - FIELDS;
      if (items[at + TAG] === tag) return age;
    }
    return undefined;
  }

  endBurst(): void {
    const { burstSize } = this;
    this.burstSize = 0;
    if (burstSize >= SHORTEST_BURST || burstSize === this.capacity) this.sortNewest(burstSize);
  }

  oldestFirst(): ItemCursor {
    return new ItemCursor(this.items, this.startAtAge(this.size - 1), this.size);
  }

  save(): RecentState {
    const { items } = this;
    const starts = this.startsOfNewest(this.size);
    return {
      scores: starts.map((at) => items[at]),
      weights: starts.map((at) => items[at + UNITS] / WEIGHT_UNITS),
      burstKeys: this.startsOfNewest(this.burstSize).map((at) => items[at + KEY]),
      tags: starts.map((at) => items[at + TAG]),
      profiles: starts.map((at) => items[at + PROFILE]),
    };
  }

  private overwrite(at: number, value: number, units: number, profile: number): void {
    const { items } = this;
    this.evicted = items[at];
    this.evictedUnits = items[at + UNITS];
    this.evictedProfile = items[at + PROFILE];
    items[at] = value;
    items[at + UNITS] = units;
    items[at + PROFILE] = profile;
  }

  private startAtAge(age: number): number {
    return ((this.next + this.capacity - 1 - age) % this.capacity) * FIELDS;
  }

  private makeRoom(): void {
    const { items } = this;
    if (this.size++ * FIELDS < items.length) return;
    this.items = new Float64Array(FIELDS * Math.min(this.capacity, Math.max(FIRST_ITEMS, 2 * this.size)));
    this.items.set(items);
  }

  /** Oldest first. */
  private startsOfNewest(count: number): number[] {
    const starts = new Array<number>(count);
    for (let i = 0, at = this.startAtAge(count - 1); i < count; i++) {
      starts[i] = at;
      at = at + FIELDS === this.items.length ? 0 : at + FIELDS;
    }
    return starts;
  }

  private sortNewest(count: number): void {
    const { items } = this;
    const starts = this.startsOfNewest(count);
    const order = orderOf(starts.map((at) => items[at + KEY]));
    this.move(
      starts.map((_, i) => starts[order[i]]),
      starts,
    );
  }

  private makeHeap(): void {
    const oldestFirst = this.startsOfNewest(this.size);
    this.next = 0;
    this.move(oldestFirst, this.startsOfNewest(this.size));
    for (let place = (this.capacity >> 1) - 1; place >= 0; place--) this.sink(place);
  }

  private move(from: readonly number[], to: readonly number[]): void {
    const { items } = this;
    const moved = new Float64Array(to.length);
    for (let field = 0; field < FIELDS; field++) {
      for (let i = 0; i < to.length; i++) moved[i] = items[from[i] + field];
      for (let i = 0; i < to.length; i++) items[to[i] + field] = moved[i];
    }
  }

  private sink(from: number): void {
    const { items } = this;
    for (let at = from * FIELDS, child = 2 * at + FIELDS; child < items.length; child = 2 * at + FIELDS) {
      if (child + FIELDS < items.length && items[child + FIELDS + KEY] < items[child + KEY]) child += FIELDS;
      if (items[child + KEY] >= items[at + KEY]) return;
      for (let field = 0; field < FIELDS; field++) {
        const sinking = items[at + field];
        items[at + field] = items[child + field];
        items[child + field] = sinking;
      }
      at = child;
    }
  }
}

/** Steps through the items of a queue. A callback or an iterator would allocate for each value that it passed on. */
export class ItemCursor {
  private at: number;

  constructor(
    private readonly items: Float64Array,
    firstAt: number,
    private left: number,
  ) {
    this.at = firstAt - FIELDS;
  }

  /** Moves to the first item, and then to each later one. False after the last. */
  next(): boolean {
    this.at = this.at + FIELDS === this.items.length ? 0 : this.at + FIELDS;
    return this.left-- > 0;
  }

  get value(): number {
    return this.items[this.at];
  }

  get weight(): number {
    return this.items[this.at + UNITS] * UNIT_WEIGHT;
  }

  get profile(): number {
    return this.items[this.at + PROFILE] | 0;
  }
}
