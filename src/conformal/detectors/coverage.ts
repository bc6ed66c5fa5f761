import { EDetector, oddsPayoff, staked } from './e-detector.js';

const SLIGHT_ODDS = 1.3;
const STEEP_ODDS = 2.5;
/** One threshold may serve any number of sets, and by chance it misses a little more or less than alpha. */
const STANDARD_ERRORS_ALLOWED = 2.5;

/** Tests whether emitted sets miss more often than alpha, by more than a finite window explains. */
export class CoverageDetector extends EDetector {
  constructor(
    readonly alpha: number,
    labelsPerFalseAlarm: number,
  ) {
    super(2, labelsPerFalseAlarm);
  }

  /** `share` is the label's weight over the heaviest. `calibrationCount` is that of the set's threshold. */
  observe(missed: boolean, share: number, calibrationCount: number): void {
    const { alpha } = this;
    const standardError = Math.sqrt((alpha * (1 - alpha)) / (calibrationCount + 1));
    const allowed = Math.min(1, alpha + STANDARD_ERRORS_ALLOWED * standardError);
    this.bet(0, staked(oddsPayoff(missed, allowed, SLIGHT_ODDS), share));
    this.bet(1, staked(oddsPayoff(missed, allowed, STEEP_ODDS), share));
  }
}
