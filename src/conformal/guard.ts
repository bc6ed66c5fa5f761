/**
 * Lowers the miss rate that sets are made at while emitted sets miss too often. It is adaptive conformal
 * inference (Gibbs and Candès 2021), less the correction already made since the judged set went out, which
 * keeps labels that come in bursts from winding it up.
 */
export class Guard {
  private level: number;
  private readonly step: number;

  constructor(private readonly alpha: number) {
    this.level = alpha;
    this.step = 0.05 * alpha;
  }

  /** Never above alpha, so the guard never makes a set smaller. */
  get levelInUse(): number {
    return Math.min(this.level, this.alpha);
  }

  update(missed: boolean, levelThatSetUsed: number, windowSize: number): void {
    const { alpha, step } = this;
    const level = this.level + step * (alpha - Number(missed)) - step * (this.levelInUse - levelThatSetUsed);
    this.level = Math.min(Math.max(level, 1 / (windowSize + 1)), 1.3 * alpha);
  }

  save(): number {
    return this.level;
  }

  restore(level: number): void {
    this.level = level;
  }
}
