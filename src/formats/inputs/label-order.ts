/** The sums take the square of the width. */
const MOST_CLASSES = 200;

/** Finds out whether labels that are numbers count the classes in another order than the columns. */
export class LabelOrder {
  /** For each label, the sum of its rows. */
  private readonly sums: Float64Array[] = [];
  private readonly counts: number[] = [];

  add(label: number, row: ArrayLike<number>): void {
    if (row.length > MOST_CLASSES || !Number.isInteger(label) || label < 0 || label >= row.length) return;
    while (this.sums.length < row.length) {
      this.sums.push(new Float64Array(row.length));
      this.counts.push(0);
    }
    this.counts[label]++;
    for (let column = 0; column < row.length; column++) this.sums[label][column] += row[column];
  }

  /** The column of each label, if that gives the labels more probability than chance would explain. */
  better(): number[] | undefined {
    const { sums, counts } = this;
    const pairs = sums.flatMap((row, label) => Array.from(row, (sum, column) => ({ label, column, sum })));
    const columns = new Map<number, number>();
    const taken = new Set<number>();
    let [gain, movedRows] = [0, 0];
    for (const { label, column, sum } of pairs.sort((a, b) => b.sum - a.sum)) {
      if (columns.has(label) || taken.has(column)) continue;
      columns.set(label, column);
      taken.add(column);
      gain += sum - sums[label][label];
      if (column !== label) movedRows += counts[label];
    }
    // One row adds at most 1 to the gain, so this is over two standard deviations of pure noise.
    return gain > 2 * Math.sqrt(movedRows) ? sums.map((_, label) => columns.get(label) as number) : undefined;
  }
}
