/** `slotFor` is written out for this number. */
const NODE_SLOTS = 32;

/**
 * Weighted values in order: a B+ tree whose branches carry subtotals, so that every operation takes
 * logarithmic time. Equal values share a slot. Weights are whole numbers, which keeps the subtotals exact
 * however long the buffer is maintained.
 *
 * All nodes lie in the same typed arrays, and a node is named by its first slot. As objects they cost five
 * cache misses each, which is most of an update at a million values.
 */
export class SortedBuffer {
  totalWeight = 0;
  /** In a leaf, distinct values. In a branch, each child's upper bound, which for the last child is infinite. */
  private values = new Float64Array(0);
  /** A free slot has weight 0 and an infinite value. Each node ends in at least one. */
  private weights = new Float64Array(0);
  private children = new Int32Array(0);
  private readonly freeNodes: number[] = [];
  private root = this.newNode();
  private branchLevels = 0;

  add(value: number, weight: number): void {
    if (this.isFull(this.root)) this.growRoot();
    this.totalWeight += weight;
    let slot = slotFor(this.values, this.root, value);
    for (let level = this.branchLevels; level > 0; level--) {
      if (this.isFull(this.children[slot])) {
        this.splitChild(slot, level > 1);
        if (this.values[slot] < value) slot++;
      }
      this.weights[slot] += weight;
      slot = slotFor(this.values, this.children[slot], value);
    }
    if (this.values[slot] === value) this.weights[slot] += weight;
    else this.insert(slot, value, weight);
  }

  /** Takes back an earlier `add`. Sparse nodes are not merged: a rolling window soon empties or refills them. */
  remove(value: number, weight: number): void {
    const { values, weights, children } = this;
    this.totalWeight -= weight;
    for (let node = this.root, level = this.branchLevels; level >= 0; level--) {
      const slot = slotFor(values, node, value);
      if (level > 0) node = children[slot];
      weights[slot] -= weight;
      if (weights[slot] > 0) continue;
      if (level > 0) this.dropChild(slot);
      else this.delete(slot);
    }
    while (this.branchLevels > 0 && weights[this.root + 1] === 0) this.shrinkRoot();
  }

  /** The smallest value with at least this much weight at or below it. With unit weights, the k-th smallest. */
  valueAt(cumulativeWeight: number): number {
    if (cumulativeWeight > this.totalWeight || this.totalWeight === 0) return Infinity;
    const { weights } = this;
    let left = cumulativeWeight;
    for (let slot = this.root, level = this.branchLevels; ; slot = this.children[slot], level--) {
      while (weights[slot] < left) left -= weights[slot++];
      if (level === 0) return this.values[slot];
    }
  }

  weightBelow(value: number): number {
    let below = 0;
    for (let node = this.root, level = this.branchLevels; ; level--) {
      const slot = slotFor(this.values, node, value);
      for (let earlier = node; earlier < slot; earlier++) below += this.weights[earlier];
      if (level === 0) return below;
      node = this.children[slot];
    }
  }

  private isFull(node: number): boolean {
    return this.weights[node + NODE_SLOTS - 2] > 0;
  }

  private insert(slot: number, value: number, weight: number): void {
    const { values, weights } = this;
    for (let at = slot, movedValue = value, movedWeight = weight; movedWeight > 0; at++) {
      const nextValue = values[at];
      const nextWeight = weights[at];
      values[at] = movedValue;
      weights[at] = movedWeight;
      movedValue = nextValue;
      movedWeight = nextWeight;
    }
  }

  private delete(slot: number): void {
    const { values, weights } = this;
    for (let at = slot, movedWeight = 1; movedWeight > 0; at++) {
      movedWeight = weights[at + 1];
      weights[at] = movedWeight;
      values[at] = values[at + 1];
    }
  }

  /** The child is emptied by the rest of the removal that is under way. */
  private dropChild(slot: number): void {
    this.freeNodes.push(this.children[slot]);
    this.children.copyWithin(slot, slot + 1, endOfNode(slot));
    this.delete(slot);
    if (this.weights[slot] === 0 && slot % NODE_SLOTS > 0) this.values[slot - 1] = Infinity;
  }

  private splitChild(slot: number, isBranch: boolean): void {
    const upper = this.newNode();
    const { values, weights, children } = this;
    const middle = children[slot] + NODE_SLOTS / 2;
    const end = endOfNode(middle);
    const upperWeight = weights.subarray(middle, end).reduce((total, weight) => total + weight);
    for (const slots of [values, weights, children]) slots.copyWithin(upper, middle, end);
    values.fill(Infinity, middle, end);
    weights.fill(0, middle, end);

    const lowerWeight = weights[slot] - upperWeight;
    weights[slot] = upperWeight;
    this.insert(slot, values[middle - 1], lowerWeight);
    children.copyWithin(slot + 1, slot, endOfNode(slot) - 1);
    children[slot + 1] = upper;
    if (isBranch) values[middle - 1] = Infinity;
  }

  /** The old root is split by the addition that is under way. */
  private growRoot(): void {
    const root = this.newNode();
    this.weights[root] = this.totalWeight;
    this.children[root] = this.root;
    this.root = root;
    this.branchLevels++;
  }

  private shrinkRoot(): void {
    const { root } = this;
    this.weights[root] = 0;
    this.freeNodes.push(root);
    this.root = this.children[root];
    this.branchLevels--;
  }

  private newNode(): number {
    if (this.freeNodes.length === 0) {
      const { values, weights, children } = this;
      const length = Math.max(NODE_SLOTS, 2 * values.length);
      this.values = new Float64Array(length).fill(Infinity);
      this.weights = new Float64Array(length);
      this.children = new Int32Array(length);
      this.values.set(values);
      this.weights.set(weights);
      this.children.set(children);
      for (let node = length - NODE_SLOTS; node >= values.length; node -= NODE_SLOTS)
        this.freeNodes.push(node);
    }
    return this.freeNodes.pop() as number;
  }
}

/** The node's first slot whose value is not below this one: a binary search with no branch to mispredict. */
function slotFor(values: Float64Array, node: number, value: number): number {
  let slot = node;
  slot += Number(values[slot + 15] < value) << 4;
  slot += Number(values[slot + 7] < value) << 3;
  slot += Number(values[slot + 3] < value) << 2;
  slot += Number(values[slot + 1] < value) << 1;
  return slot + Number(values[slot] < value);
}

function endOfNode(slot: number): number {
  return slot - (slot % NODE_SLOTS) + NODE_SLOTS;
}
