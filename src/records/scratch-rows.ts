/** Rows of other lengths are kept while they hold this many numbers in all. */
const MOST_NUMBERS = 256 * 1024;

/** Allocating a typed array costs more than scoring a short row, so each reader uses its own again. */
export class ScratchRows {
  private readonly rows = new Map<number, Float64Array>();
  private last: Float64Array = new Float64Array(0);
  private numbers = 0;

  /** Its contents are arbitrary, and are valid until the next call. */
  of(length: number): Float64Array {
    if (length !== this.last.length) this.last = this.rows.get(length) ?? this.add(length);
    return this.last;
  }

  private add(length: number): Float64Array {
    if (this.numbers > MOST_NUMBERS) {
      this.rows.clear();
      this.numbers = 0;
    }
    const row = new Float64Array(length);
    this.rows.set(length, row);
    this.numbers += length;
    return row;
  }
}
