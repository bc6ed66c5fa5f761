const NODE_SIZE = 32;

/** In a leaf, distinct values and their weights. Above, each child's upper bound and total weight. */
interface Node {
  values: number[];
  weights: number[];
  children: Node[] | undefined;
}

/**
 * Weighted values in order: a B+ tree whose branches carry subtotals, so that every operation takes
 * logarithmic time. Equal values share a slot. Weights are whole numbers, which keeps the subtotals exact
 * however long the buffer is maintained.
 */
export class SortedBuffer {
  totalWeight = 0;
  private root: Node = { values: [], weights: [], children: undefined };

  add(value: number, weight: number): void {
    this.totalWeight += weight;
    addTo(this.root, value, weight);
    if (this.root.values.length > NODE_SIZE) {
      this.root = { values: [Infinity], weights: [this.totalWeight], children: [this.root] };
      splitChild(this.root, 0);
    }
  }

  /** Takes back an earlier `add`. */
  remove(value: number, weight: number): void {
    this.totalWeight -= weight;
    removeFrom(this.root, value, weight);
    while (this.root.children?.length === 1) this.root = this.root.children[0];
    if (this.totalWeight === 0) this.root.children = undefined;
  }

  /** The smallest value with at least this much weight at or below it. With unit weights, the k-th smallest. */
  valueAt(cumulativeWeight: number): number {
    if (cumulativeWeight > this.totalWeight || this.totalWeight === 0) return Infinity;
    // Thresholds lie near the top, so count from there.
    let above = this.totalWeight - cumulativeWeight;
    for (let node = this.root; ; ) {
      const { weights } = node;
      let slot = weights.length - 1;
      while (slot > 0 && weights[slot] <= above) above -= weights[slot--];
      if (!node.children) return node.values[slot];
      node = node.children[slot];
    }
  }

  weightBelow(value: number): number {
    let below = 0;
    for (let node: Node | undefined = this.root; node; ) {
      const slot = slotFor(node, value);
      for (let earlier = 0; earlier < slot; earlier++) below += node.weights[earlier];
      node = node.children?.[slot];
    }
    return below;
  }
}

/** The first slot whose value is not below this one. A branch's last child takes whatever is left. */
function slotFor({ values, children }: Node, value: number): number {
  let low = 0;
  let high = children ? values.length - 1 : values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function addTo(node: Node, value: number, weight: number): void {
  const { values, weights, children } = node;
  const slot = slotFor(node, value);
  if (children) {
    weights[slot] += weight;
    addTo(children[slot], value, weight);
    if (children[slot].values.length > NODE_SIZE) splitChild(node, slot);
  } else if (slot < values.length && values[slot] === value) {
    weights[slot] += weight;
  } else {
    // Shifting by hand is several times faster than splice.
    for (let later = values.length; later > slot; later--) {
      values[later] = values[later - 1];
      weights[later] = weights[later - 1];
    }
    values[slot] = value;
    weights[slot] = weight;
  }
}

/** Emptied nodes go. Sparse ones are not merged: a rolling window soon empties or refills them. */
function removeFrom(node: Node, value: number, weight: number): void {
  const { values, weights, children } = node;
  const slot = slotFor(node, value);
  weights[slot] -= weight;
  if (weights[slot] > 0) {
    if (children) removeFrom(children[slot], value, weight);
    return;
  }
  for (let later = slot + 1; later < values.length; later++) {
    values[later - 1] = values[later];
    weights[later - 1] = weights[later];
  }
  values.pop();
  weights.pop();
  children?.splice(slot, 1);
}

function splitChild(parent: Node, slot: number): void {
  const children = parent.children as Node[];
  const lower = children[slot];
  const half = NODE_SIZE / 2;
  const upper: Node = {
    values: lower.values.splice(half),
    weights: lower.weights.splice(half),
    children: lower.children?.splice(half),
  };
  const upperWeight = upper.weights.reduce((total, weight) => total + weight, 0);
  children.splice(slot + 1, 0, upper);
  parent.values.splice(slot, 0, lower.values[half - 1]);
  parent.weights.splice(slot, 1, parent.weights[slot] - upperWeight, upperWeight);
}
