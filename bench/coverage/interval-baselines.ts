// Published ways to make intervals online, written plainly. Each sees the error of the point prediction.

/** `issue` gives the next interval around 0, and a function that takes its error whenever that comes. */
export interface Method {
  issue(): { low: number; high: number; learn(error: number): void };
}

const WINDOW = 2000;
const TRACKED_ERRORS = 100;
const ACI_STEP = 0.005;
const DTACI_STEPS = [0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.128];
/** The span that Gibbs and Candès (2024) tune DtACI for. */
const DTACI_SPAN = 500;

class Recent {
  readonly sorted: number[] = [];
  private readonly values: number[] = [];

  constructor(private readonly capacity: number) {}

  add(value: number): void {
    this.sorted.splice(this.countBelow(value), 0, value);
    if (this.values.push(value) > this.capacity)
      this.sorted.splice(this.countBelow(this.values.shift() as number), 1);
  }

  countBelow(value: number): number {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.sorted[middle] < value) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** It stops at the highest value, which spares ACI the infinite intervals that it asks for. */
  at(level: number): number {
    const { length } = this.sorted;
    return this.sorted[Math.max(1, Math.min(length, Math.ceil((length + 1) * (1 - level)))) - 1] ?? Infinity;
  }
}

/** Adaptive conformal inference (Gibbs and Candès 2021). */
export function aci(alpha: number): Method {
  const window = new Recent(WINDOW);
  let level = alpha;
  return {
    issue() {
      const high = window.at(level);
      const learn = (error: number): void => {
        level += ACI_STEP * (alpha - Number(Math.abs(error) > high));
        window.add(Math.abs(error));
      };
      return { low: -high, high, learn };
    },
  };
}

/** Several steps of ACI, weighted by their pinball loss. */
export function dtaci(alpha: number): Method {
  const window = new Recent(WINDOW);
  const count = DTACI_STEPS.length;
  const rate = Math.sqrt(
    ((3 / DTACI_SPAN) * (Math.log(count * DTACI_SPAN) + 2)) / ((1 - alpha) * alpha) ** 2,
  );
  const share = 1 / (2 * DTACI_SPAN);
  let levels = DTACI_STEPS.map(() => alpha);
  let weights = DTACI_STEPS.map(() => 1 / count);
  return {
    issue() {
      const used = levels;
      const high = window.at(used.reduce((sum, level, k) => sum + level * weights[k], 0));
      const learn = (error: number): void => {
        const covering = 1 - window.countBelow(Math.abs(error)) / (window.sorted.length + 1);
        const loss = (level: number): number => alpha * (covering - level) - Math.min(0, covering - level);
        const raw = weights.map((weight, k) => weight * Math.exp(-rate * loss(used[k])));
        const total = raw.reduce((sum, weight) => sum + weight);
        weights = raw.map((weight) => ((1 - share) * weight) / total + share / count);
        levels = levels.map((level, k) => level + DTACI_STEPS[k] * (alpha - Number(used[k] > covering)));
        window.add(Math.abs(error));
      };
      return { low: -high, high, learn };
    },
  };
}

/** Quantile tracking (Angelopoulos, Candès and Tibshirani 2023) of each side, or with `isOptimistic`, COP. */
export function tracker(alpha: number, step: number, isOptimistic: boolean): Method {
  const sides = [-1, 1].map((sign) => ({ sign, recent: new Recent(TRACKED_ERRORS), base: 0, bound: 0 }));
  return {
    issue() {
      const used = sides.map(({ bound }) => bound);
      const learn = (error: number): void => {
        for (const [at, side] of sides.entries()) {
          const { sorted } = side.recent;
          side.recent.add(side.sign * error);
          const rate = step * (sorted[sorted.length - 1] - sorted[0]);
          side.base += rate * (Number(side.sign * error > used[at]) - alpha / 2);
          const shareHeld = sorted.filter((each) => each <= side.base).length / sorted.length;
          side.bound = side.base - (isOptimistic ? (rate / 2) * (shareHeld - (1 - alpha / 2)) : 0);
        }
      };
      return { low: -used[0], high: used[1], learn };
    },
  };
}
