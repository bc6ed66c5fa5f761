import { CoverageTally, type TallyState } from '../../conformal/metrics.js';

export const LABELS_PER_SPAN = 25;

/** How things stood at the last label of a span. Thresholds may be infinite. */
export interface Mark {
  /** How many labels had been joined, for all models. */
  atLabel: number;
  timeMs: number;
  /** How many of the model's labels so far were for warming sets. */
  warmingLabels: number;
  alpha: number;
  threshold: number;
  /** Without the guard. */
  plainThreshold: number;
}

export interface Span {
  tally: CoverageTally;
  mark: Mark;
}

export interface HistoryState {
  open: TallyState;
  levels: { tally: TallyState; mark: Mark }[][];
}

/**
 * One model's past, in spans that double in length with age: an exponential histogram (Datar, Gionis, Indyk
 * and Motwani 2002). The last minute and the last year then chart equally well, in logarithmic room.
 */
export class History {
  /** The labels since the last span closed. */
  open: CoverageTally;
  /** The spans at level `i` hold `2^i * LABELS_PER_SPAN` labels each, oldest first. */
  private readonly levels: Span[][];

  constructor(state?: HistoryState) {
    this.open = state ? CoverageTally.restore(state.open) : new CoverageTally();
    this.levels = (state?.levels ?? [[]]).map((spans) =>
      spans.map(({ tally, mark }) => ({ tally: CoverageTally.restore(tally), mark })),
    );
  }

  close(mark: Mark, spansPerLevel: number): void {
    const { levels } = this;
    levels[0].push({ tally: this.open, mark });
    this.open = new CoverageTally();
    for (let level = 0; levels[level].length > spansPerLevel; level++) {
      // A quarter of the level goes up at once, which is cheaper than a pair at every close.
      const pairs = Math.ceil((levels[level].length - 0.75 * spansPerLevel) / 2);
      const oldest = levels[level].splice(0, 2 * pairs);
      levels[level + 1] ??= [];
      for (let i = 0; i < oldest.length; i += 2) {
        oldest[i + 1].tally.merge(oldest[i].tally);
        levels[level + 1].push(oldest[i + 1]);
      }
    }
  }

  /** Oldest first. */
  get spans(): Span[] {
    return this.levels.toReversed().flat();
  }

  /** The fewest whole spans that hold this many labels, leaving out any made for another alpha. */
  latest(labels: number, alpha: number): CoverageTally {
    const latest = new CoverageTally().merge(this.open);
    for (const { tally, mark } of this.spans.reverse()) {
      if (latest.count >= labels || mark.alpha !== alpha) break;
      latest.merge(tally);
    }
    return latest;
  }

  save(): HistoryState {
    return {
      open: this.open.save(),
      levels: this.levels.map((spans) => spans.map(({ tally, mark }) => ({ tally: tally.save(), mark }))),
    };
  }
}
