import type { ItemCursor } from './recency-queue.js';

export type ScoreCursor = Pick<ItemCursor, 'next' | 'value' | 'weight' | 'profile'>;

/**
 * The scores of the events that have several. In a window's queue such an event is still one item: its value is the
 * key of its list here, and its profile is inverted, which makes it negative.
 */
export class ScoreLists {
  /** How many more scores there are than lists. */
  extraScores = 0;
  private readonly lists: (readonly number[])[] = [];
  private readonly freeKeys: number[] = [];

  keep(scores: readonly number[]): number {
    const key = this.freeKeys.pop() ?? this.lists.length;
    this.lists[key] = scores;
    this.extraScores += scores.length - 1;
    return key;
  }

  get(key: number): readonly number[] {
    return this.lists[key];
  }

  take(key: number): readonly number[] {
    const scores = this.get(key);
    this.freeKeys.push(key);
    this.extraScores -= scores.length - 1;
    return scores;
  }
}

/** Steps through each score of a queue's events, with its share of the weight. */
export class SpreadCursor implements ScoreCursor {
  value = 0;
  weight = 0;
  profile = 0;
  private scores: readonly number[] = [];
  private left = 0;

  constructor(
    private readonly events: ItemCursor,
    private readonly lists: ScoreLists,
  ) {}

  next(): boolean {
    const { events } = this;
    if (this.left === 0) {
      if (!events.next()) return false;
      this.value = events.value;
      this.weight = events.weight;
      this.profile = events.profile;
      if (this.profile >= 0) return true;
      this.scores = this.lists.get(this.value);
      this.left = this.scores.length;
      this.weight /= this.left;
      this.profile = ~this.profile;
    }
    this.value = this.scores[--this.left];
    return true;
  }
}
