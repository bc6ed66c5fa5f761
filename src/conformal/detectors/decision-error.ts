import { EDetector, oddsPayoff } from './e-detector.js';

/** A limit may be so low that errors run at many times it, and the boldest bet tells that soonest. */
const ODDS_RATIOS = [1.5, 4, 16];

/** Tests whether checked decisions are wrong more often than `maxError`. */
export class DecisionErrorDetector extends EDetector {
  /** For a right decision and for a wrong one. */
  private readonly payoffs: Float64Array[];

  constructor(
    readonly maxError: number,
    labelsPerFalseAlarm: number,
  ) {
    super(ODDS_RATIOS.length, labelsPerFalseAlarm);
    this.payoffs = [0, 1].map((loss) =>
      Float64Array.from(ODDS_RATIOS, (oddsRatio) => oddsPayoff(loss, maxError, oddsRatio)),
    );
  }

  /** True on an alarm. `share` is the label's weight over the heaviest. */
  observe(isWrong: boolean, share: number): boolean {
    return this.step(this.payoffs[Number(isWrong)], share);
  }

  /** Takes back what an error has won. */
  withdrawError(share: number): void {
    this.resettle(this.payoffs[1], this.payoffs[0], share);
  }
}
