import { EDetector, oddsPayoff } from './e-detector.js';

const ODDS_RATIOS = [1.3, 2.5];
/** One threshold may serve any number of sets, and by chance it misses a little more or less than alpha. */
const STANDARD_ERRORS_ALLOWED = 2.5;

/** Tests whether emitted sets miss more often than alpha, by more than a finite window explains. */
export class CoverageDetector extends EDetector {
  private readonly payoffs = new Float64Array(ODDS_RATIOS.length);
  private pricedForCount = -1;
  private allowed = 1;

  constructor(
    readonly alpha: number,
    labelsPerFalseAlarm: number,
  ) {
    super(ODDS_RATIOS.length, labelsPerFalseAlarm);
  }

  /** True on an alarm. `share` is the label's weight over the heaviest. `calibrationCount` is that of the set's threshold. */
  observe(loss: number, share: number, calibrationCount: number): boolean {
    return this.step(this.price(loss, calibrationCount), share);
  }

  /** Takes back what too high a loss has won. Stakes made since then lose as much, which can only delay an alarm. */
  lowerLoss(from: number, to: number, share: number, calibrationCount: number): void {
    this.resettle(this.price(from, calibrationCount).slice(), this.price(to, calibrationCount), share);
  }

  private price(loss: number, calibrationCount: number): Float64Array {
    const { alpha, payoffs } = this;
    if (calibrationCount !== this.pricedForCount) {
      const standardError = Math.sqrt((alpha * (1 - alpha)) / (calibrationCount + 1));
      this.allowed = Math.min(1, alpha + STANDARD_ERRORS_ALLOWED * standardError);
      this.pricedForCount = calibrationCount;
    }
    for (let i = 0; i < ODDS_RATIOS.length; i++) payoffs[i] = oddsPayoff(loss, this.allowed, ODDS_RATIOS[i]);
    return payoffs;
  }
}
