import type { SumsByNameState } from './state.js';

const MOST_NAMES = 128;

/** If there are too many names, drops the smaller half. Returns the largest value that was dropped, or 0. */
export function keepLargest(values: Map<string, number>): number {
  if (values.size <= MOST_NAMES) return 0;
  const cut = Float64Array.from(values.values()).sort()[values.size - MOST_NAMES / 2];
  for (const [name, value] of values) if (value <= cut) values.delete(name);
  return cut;
}

/**
 * A sum for each name, in bounded room (Misra and Gries 1982). A name's true sum is at least `of(name)`, and at most
 * `slack` more. The slack is 0 until there have been too many names, and never above a 64th of the total.
 */
export class SumsByName {
  readonly state: SumsByNameState;

  constructor(saved?: SumsByNameState) {
    this.state = { total: 0, slack: 0, ...saved, sums: new Map(saved?.sums) };
  }

  of(name: string): number {
    return this.state.sums.get(name) ?? 0;
  }

  /** A negative amount takes one back. */
  add(name: string, amount: number): void {
    this.state.total += amount;
    this.state.sums.set(name, Math.max(0, this.of(name) + amount));
    this.shrink();
  }

  merge({ state: other }: SumsByName): void {
    this.state.total += other.total;
    this.state.slack += other.slack;
    for (const [name, sum] of other.sums) this.state.sums.set(name, this.of(name) + sum);
    this.shrink();
  }

  private shrink(): void {
    const { sums } = this.state;
    const cut = keepLargest(sums);
    if (cut === 0) return;
    this.state.slack += cut;
    for (const [name, sum] of sums) sums.set(name, sum - cut);
  }
}
