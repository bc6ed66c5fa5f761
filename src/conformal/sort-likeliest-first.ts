const INSERTION_LIMIT = 24;
const BUCKETS_PER_VALUE = 2;

class Workspace {
  readonly values: Float64Array;
  readonly columns: Int32Array;
  /** Each value's bucket, and then its place. */
  readonly slots: Int32Array;
  readonly bucketEnds: Int32Array;

  constructor(readonly capacity: number) {
    this.values = new Float64Array(capacity);
    this.columns = new Int32Array(capacity);
    this.slots = new Int32Array(capacity);
    this.bucketEnds = new Int32Array(capacity * BUCKETS_PER_VALUE + 1);
  }
}

let workspace = new Workspace(0);

const rounded = new Float32Array(1);
const roundedBits = new Int32Array(rounded.buffer);

/** Rises with the probability, about as its logarithm does, for a fraction of the cost. */
function magnitude(probability: number): number {
  rounded[0] = probability;
  return roundedBits[0] & 0x7fffffff;
}

/**
 * Sorts a range of probabilities downward, moving their columns with them and keeping ties in order. The
 * built-in sort cannot carry a second array, and with a comparator it is about ten times slower.
 */
export function sortLikeliestFirst(
  values: Float64Array,
  columns: Int32Array,
  start: number,
  end: number,
): void {
  if (end - start > INSERTION_LIMIT) sortRoughly(values, columns, start, end);
  for (let next = start + 1; next < end; next++) {
    const value = values[next];
    const column = columns[next];
    let slot = next;
    for (; slot > start && values[slot - 1] < value; slot--) {
      values[slot] = values[slot - 1];
      columns[slot] = columns[slot - 1];
    }
    values[slot] = value;
    columns[slot] = column;
  }
}

/** A bucket sort that leaves each value within `INSERTION_LIMIT` places of its own. */
function sortRoughly(values: Float64Array, columns: Int32Array, start: number, end: number): void {
  const count = end - start;
  if (workspace.capacity < count) workspace = new Workspace(2 * count);
  const { values: spareValues, columns: spareColumns, slots, bucketEnds } = workspace;
  let highest = 0;
  let lowest = Infinity;
  for (let i = 0; i < count; i++) {
    const value = values[start + i];
    spareValues[i] = value;
    spareColumns[i] = columns[start + i];
    if (value > highest) highest = value;
    if (value < lowest) lowest = value;
  }
  if (highest === lowest) return;

  const lastBucket = count * BUCKETS_PER_VALUE - 1;
  const top = magnitude(highest);
  const span = top - magnitude(lowest);
  const perMagnitude = 1 / span;
  bucketEnds.fill(0, 0, lastBucket + 2);
  for (let i = 0; i < count; i++) {
    const value = spareValues[i];
    // Values that float32 cannot tell apart are spread by their difference instead.
    const depth = span > 0 ? (top - magnitude(value)) * perMagnitude : (highest - value) / (highest - lowest);
    slots[i] = depth * lastBucket;
  }
  // These loops stay apart: a write to a place just computed stalls the reads that follow it.
  let crowded = false;
  for (let i = 0; i < count; i++) if (++bucketEnds[slots[i] + 1] > INSERTION_LIMIT) crowded = true;
  for (let bucket = 0, before = start; bucket <= lastBucket; bucket++) {
    before += bucketEnds[bucket];
    bucketEnds[bucket] = before;
  }
  for (let i = 0; i < count; i++) slots[i] = bucketEnds[slots[i]]++;
  for (let i = 0; i < count; i++) {
    const slot = slots[i];
    values[slot] = spareValues[i];
    columns[slot] = spareColumns[i];
  }
  if (!crowded) return;

  let from = start;
  for (const to of bucketEnds.slice(0, lastBucket + 1)) {
    if (to - from > INSERTION_LIMIT) sortRoughly(values, columns, from, to);
    from = to;
  }
}
