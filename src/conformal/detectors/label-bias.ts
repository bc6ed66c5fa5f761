import { EDetector } from './e-detector.js';

const payoffs = new Float64Array(8);

/**
 * Tests whether labelled events differ from all events, by comparing each with the prediction just before it,
 * labelled or not. Where labels are a fair sample, either of the two is as likely to be the less confident, or
 * to have the larger set. The pair dates from one moment, so drift and late labels do not disturb the test.
 */
export class LabelBiasDetector extends EDetector {
  constructor(labelsPerFalseAlarm: number) {
    super(payoffs.length, labelsPerFalseAlarm);
  }

  /** True on an alarm. Each ratio is the labelled event's value over its neighbour's. `share` is its weight over the heaviest. */
  observe(doubtRatio: number, sizeRatio: number, share: number): boolean {
    price(0, doubtRatio);
    price(4, sizeRatio);
    return this.step(payoffs, share);
  }
}

/** Bold and mild bets, each both ways. The payoffs for a ratio and for its inverse average 1. A tie is no bet. */
function price(firstBet: number, ratio: number): void {
  const untied = ratio === 1 ? Number.NaN : ratio;
  const bold = 2 / (1 + untied);
  const mild = 2 / (1 + Math.sqrt(Math.sqrt(untied)));
  payoffs[firstBet] = bold;
  payoffs[firstBet + 1] = 2 - bold;
  payoffs[firstBet + 2] = mild;
  payoffs[firstBet + 3] = 2 - mild;
}

/** How unsure a prediction is. The floor keeps one certain row from outweighing many others. */
export function doubtOf(confidence: number): number {
  return Math.max(0, 1 - confidence) + 1e-5;
}
