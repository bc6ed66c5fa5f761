/**
 * The Shiryaev-Roberts e-detector (Shin, Ramdas and Rinaldo 2023), over several bets. Each step stakes one more
 * unit on each bet, and multiplies all that is staked on it by its payoff. Where no payoff is expected to exceed
 * 1, the mean wealth takes at least `stepsPerFalseAlarm` steps to get that high, on average, however often it is
 * looked at.
 */
export class EDetector {
  readonly wealth: Float64Array;
  private readonly alarmAt: number;

  constructor(bets: number, stepsPerFalseAlarm: number) {
    this.wealth = new Float64Array(bets);
    this.alarmAt = bets * stepsPerFalseAlarm;
  }

  /**
   * Pays out every bet, and says whether that raises the alarm. Only a `share` of the wealth is at stake, which is
   * how a label's weight counts.
   */
  step(payoffs: Float64Array, share: number): boolean {
    const { wealth, alarmAt } = this;
    let total = 0;
    for (let i = 0; i < wealth.length; i++) {
      let won = (wealth[i] + 1) * (1 + share * (payoffs[i] - 1));
      // The cap keeps old evidence from holding an alarm on for long after its cause has gone.
      if (won > alarmAt) won = alarmAt;
      wealth[i] = won;
      total += won;
    }
    return total >= alarmAt;
  }

  /** Settles an earlier step again, at the payoffs that it should have had. */
  resettle(paid: Float64Array, due: Float64Array, share: number): void {
    const { wealth } = this;
    for (let i = 0; i < wealth.length; i++)
      wealth[i] *= (1 + share * (due[i] - 1)) / (1 + share * (paid[i] - 1));
  }

  reset(): void {
    this.wealth.fill(0);
  }
}

/** The payoff of a bet that the odds of a loss are `oddsRatio` times as high. At a mean loss of `chance`, its mean is 1. */
export function oddsPayoff(loss: number, chance: number, oddsRatio: number): number {
  return (1 + (oddsRatio - 1) * loss) / (1 + (oddsRatio - 1) * chance);
}
