/** A slot is a value and then its weight, and is named by the place of the value. */
const SLOT = 2;
const WEIGHT = 1;
/** `slotFor` is written out for this number of slots. */
const NODE = 32 * SLOT;

/** Where a search ended: a value, its weight and the weight below it. Most updates leave it the answer to the next. */
class Bookmark {
  value = Number.NaN;
  weight = 0;
  below = 0;

  follow(value: number, weight: number): void {
    if (value < this.value) this.below += weight;
    else if (value === this.value) this.weight += weight;
  }
}

/**
 * Weighted values in order: a B+ tree whose branches carry subtotals, so that every operation takes
 * logarithmic time. Equal values share a slot. Weights are whole numbers, which keeps the subtotals exact
 * however long the buffer is maintained.
 *
 * All nodes lie in one typed array, and a node is named by its first slot. As objects they cost five cache misses
 * each, which is most of an update at a million values.
 */
export class SortedBuffer {
  totalWeight = 0;
  /**
   * A leaf's values are distinct. A branch has each child's upper bound, which for the last child is infinite.
   * A free slot has an infinite value and weight 0. Each node ends in at least one.
   */
  private slots = new Float64Array(0);
  /** At half the place of the branch's slot. */
  private children = new Int32Array(0);
  private readonly freeNodes: number[] = [];
  private firstUnusedNode = 0;
  private root = this.newNode();
  private branchLevels = 0;
  private readonly first = new Bookmark();
  private readonly second = new Bookmark();

  add(value: number, weight: number): void {
    if (isFull(this.slots, this.root)) this.growRoot();
    this.count(value, weight);
    let { slots, children } = this;
    let slot = slotFor(slots, this.root, value);
    for (let level = this.branchLevels; level > 0; ) {
      const child = children[slot >> 1];
      const next = slotFor(slots, child, value);
      if (isFull(slots, child)) {
        this.splitChild(slot, level > 1);
        ({ slots, children } = this);
        if (slots[slot] < value) slot += SLOT;
      } else {
        slots[slot + WEIGHT] += weight;
        slot = next;
        level--;
      }
    }
    if (slots[slot] === value) slots[slot + WEIGHT] += weight;
    else insert(slots, slot, value, weight);
  }

  /** Takes back an earlier `add`. Sparse nodes are not merged: a rolling window soon empties or refills them. */
  remove(value: number, weight: number): void {
    const { slots, children } = this;
    this.count(value, -weight);
    for (let node = this.root, level = this.branchLevels; level >= 0; level--) {
      const slot = slotFor(slots, node, value);
      if (level > 0) node = children[slot >> 1];
      const left = slots[slot + WEIGHT] - weight;
      if (left > 0) slots[slot + WEIGHT] = left;
      else if (level > 0) this.dropChild(slot);
      else close(slots, slot);
    }
    while (this.branchLevels > 0 && slots[this.root + SLOT + WEIGHT] === 0) this.shrinkRoot();
  }

  /**
   * The smallest value with at least this much weight at or below it. With unit weights, the k-th smallest. Two quantiles
   * that are asked for in turn should each have their own bookmark.
   */
  valueAt(cumulativeWeight: number, bookmark: 'first' | 'second' = 'first'): number {
    if (cumulativeWeight > this.totalWeight || this.totalWeight === 0) return Infinity;
    const last = bookmark === 'first' ? this.first : this.second;
    if (cumulativeWeight <= last.below || cumulativeWeight > last.below + last.weight)
      this.seek(cumulativeWeight, last);
    return last.value;
  }

  weightBelow(value: number): number {
    let below = 0;
    for (let node = this.root, level = this.branchLevels; ; level--) {
      const slot = slotFor(this.slots, node, value);
      below += weightBetween(this.slots, node, slot);
      if (level === 0) return below;
      node = this.children[slot >> 1];
    }
  }

  private count(value: number, weight: number): void {
    this.totalWeight += weight;
    this.first.follow(value, weight);
    this.second.follow(value, weight);
  }

  private seek(cumulativeWeight: number, found: Bookmark): void {
    const { slots } = this;
    let left = cumulativeWeight;
    let slot = this.root;
    for (let level = this.branchLevels; ; slot = this.children[slot >> 1], level--) {
      for (; slots[slot + WEIGHT] < left; slot += SLOT) left -= slots[slot + WEIGHT];
      if (level === 0) break;
    }
    found.value = slots[slot];
    found.weight = slots[slot + WEIGHT];
    found.below = cumulativeWeight - left;
  }

  /** The child is emptied by the rest of the removal that is under way. */
  private dropChild(slot: number): void {
    const { slots, children } = this;
    this.freeNodes.push(children[slot >> 1]);
    children.copyWithin(slot >> 1, (slot >> 1) + 1, endOfNode(slot) >> 1);
    close(slots, slot);
    if (slots[slot + WEIGHT] === 0 && slot % NODE > 0) slots[slot - SLOT] = Infinity;
  }

  private splitChild(slot: number, isBranch: boolean): void {
    const upper = this.newNode();
    const { slots, children } = this;
    const middle = children[slot >> 1] + NODE / 2;
    const end = endOfNode(middle);
    const upperWeight = weightBetween(slots, middle, end);
    slots.copyWithin(upper, middle, end);
    if (isBranch) children.copyWithin(upper >> 1, middle >> 1, end >> 1);
    free(slots, middle, end);

    const lowerWeight = slots[slot + WEIGHT] - upperWeight;
    slots[slot + WEIGHT] = upperWeight;
    insert(slots, slot, slots[middle - SLOT], lowerWeight);
    children.copyWithin((slot >> 1) + 1, slot >> 1, (endOfNode(slot) >> 1) - 1);
    children[(slot >> 1) + 1] = upper;
    if (isBranch) slots[middle - SLOT] = Infinity;
  }

  /** The old root is split by the addition that is under way. */
  private growRoot(): void {
    const root = this.newNode();
    this.slots[root + WEIGHT] = this.totalWeight;
    this.children[root >> 1] = this.root;
    this.root = root;
    this.branchLevels++;
  }

  private shrinkRoot(): void {
    const { root } = this;
    this.slots[root + WEIGHT] = 0;
    this.freeNodes.push(root);
    this.root = this.children[root >> 1];
    this.branchLevels--;
  }

  /** A node is cleared only when it is first used, so that the spare half of a large array takes no memory. */
  private newNode(): number {
    if (this.freeNodes.length > 0) return this.freeNodes.pop() as number;
    const { slots, children, firstUnusedNode: node } = this;
    if (node === slots.length) {
      const length = Math.max(NODE, 2 * slots.length);
      this.slots = new Float64Array(length);
      this.children = new Int32Array(length >> 1);
      this.slots.set(slots);
      this.children.set(children);
    }
    this.firstUnusedNode += NODE;
    free(this.slots, node, node + NODE);
    return node;
  }
}

/**
 * The node's first slot whose value is not below this one, with no branch to mispredict. The first step reads
 * all over the node, so that its cache misses overlap.
 */
function slotFor(slots: Float64Array, node: number, value: number): number {
  const below = countBelow(slots, node + 6, 8, value) + countBelow(slots, node + 30, 8, value);
  const eighth = node + ((below + Number(slots[node + 54] < value)) << 3);
  return eighth + (countBelow(slots, eighth, SLOT, value) << 1);
}

/** Of three values. */
function countBelow(slots: Float64Array, first: number, step: number, value: number): number {
  return (
    Number(slots[first] < value) +
    Number(slots[first + step] < value) +
    Number(slots[first + 2 * step] < value)
  );
}

function isFull(slots: Float64Array, node: number): boolean {
  return slots[node + NODE - 2 * SLOT + WEIGHT] > 0;
}

function insert(slots: Float64Array, slot: number, value: number, weight: number): void {
  for (let at = slot, movedValue = value, movedWeight = weight; movedWeight > 0; at += SLOT) {
    const nextValue = slots[at];
    const nextWeight = slots[at + WEIGHT];
    slots[at] = movedValue;
    slots[at + WEIGHT] = movedWeight;
    movedValue = nextValue;
    movedWeight = nextWeight;
  }
}

/** Moves the later slots up into this one. */
function close(slots: Float64Array, slot: number): void {
  for (let at = slot, movedWeight = 1; movedWeight > 0; at += SLOT) {
    movedWeight = slots[at + SLOT + WEIGHT];
    slots[at] = slots[at + SLOT];
    slots[at + WEIGHT] = movedWeight;
  }
}

function free(slots: Float64Array, start: number, end: number): void {
  for (let slot = start; slot < end; slot += SLOT) {
    slots[slot] = Infinity;
    slots[slot + WEIGHT] = 0;
  }
}

function weightBetween(slots: Float64Array, start: number, end: number): number {
  let weight = 0;
  for (let slot = start; slot < end; slot += SLOT) weight += slots[slot + WEIGHT];
  return weight;
}

function endOfNode(slot: number): number {
  return slot - (slot % NODE) + NODE;
}
