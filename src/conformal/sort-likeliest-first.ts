const INSERTION_LIMIT = 24;

let spareValues = new Float64Array(0);
let spareColumns = new Int32Array(0);
let buckets = new Int32Array(0);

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
  if (spareValues.length < count) {
    spareValues = new Float64Array(count);
    spareColumns = new Int32Array(count);
    buckets = new Int32Array(count);
  }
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

  // Values that float32 cannot tell apart are spread by their difference instead.
  const top = magnitude(highest);
  const span = top - magnitude(lowest);
  const ends = new Array<number>(count + 1).fill(0);
  for (let i = 0; i < count; i++) {
    const value = spareValues[i];
    const depth = span > 0 ? (top - magnitude(value)) / span : (highest - value) / (highest - lowest);
    const bucket = (depth * (count - 1)) | 0;
    buckets[i] = bucket;
    ends[bucket + 1]++;
  }
  for (let bucket = 1; bucket < count; bucket++) ends[bucket] += ends[bucket - 1];
  for (let i = 0; i < count; i++) {
    const slot = start + ends[buckets[i]]++;
    values[slot] = spareValues[i];
    columns[slot] = spareColumns[i];
  }
  for (let bucket = 0, from = 0; bucket < count; from = ends[bucket++]) {
    if (ends[bucket] - from > INSERTION_LIMIT)
      sortRoughly(values, columns, start + from, start + ends[bucket]);
  }
}
