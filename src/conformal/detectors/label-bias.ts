import { EDetector, staked } from './e-detector.js';

/**
 * Tests whether labelled events differ from all events, by comparing each with the prediction just before it,
 * labelled or not. Where labels are a fair sample, either of the two is as likely to be the less confident, or
 * to have the larger set. The pair dates from one moment, so drift and late labels do not disturb the test.
 */
export class LabelBiasDetector extends EDetector {
  constructor(labelsPerFalseAlarm: number) {
    super(8, labelsPerFalseAlarm);
  }

  /** Each ratio is the labelled event's value over its neighbour's. `share` is its weight over the heaviest. */
  observe(doubtRatio: number, sizeRatio: number, share: number): void {
    this.compare(0, doubtRatio, share);
    this.compare(4, sizeRatio, share);
  }

  private compare(firstBet: number, ratio: number, share: number): void {
    if (ratio === 1) return;
    this.betBothWays(firstBet, ratio, share);
    this.betBothWays(firstBet + 2, Math.sqrt(Math.sqrt(ratio)), share);
  }

  /** The payoffs for a ratio and for its inverse average 1. */
  private betBothWays(firstBet: number, ratio: number, share: number): void {
    const onLower = 2 / (1 + ratio);
    this.bet(firstBet, staked(onLower, share));
    this.bet(firstBet + 1, staked(2 - onLower, share));
  }
}

/** How unsure a prediction is. The floor keeps one certain row from outweighing many others. */
export function doubtOf(confidence: number): number {
  return Math.max(0, 1 - confidence) + 1e-5;
}
