import { Guard, type GuardState } from '../../conformal/window/guard.js';
import { MissRate } from '../../conformal/window/threshold.js';
import { RollingWindow } from '../../conformal/window/window.js';
import { type Outcome, tagOf } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import { CENTRE, ERROR, EXCESSES, HALF_WIDTH, SCALE } from './details.js';
import type { Anchor } from './error-tracker.js';

/**
 * The guard acts by only this share. The centre and the scale answer the same misses, and heavy tails make a window's
 * top enormous.
 */
const GUARD_SHARE = 0.4;
/** A side takes over from the plain window once this many of its scores should lie beyond its bound. */
const FEWEST_BEYOND = 3;

export interface SideState {
  window: ReturnType<RollingWindow['save']>;
  /** By the side's miss rate. */
  guards: Map<number, GuardState>;
}

/** The window and the guards of an interval's lower end (place 0) or its upper end (place 1). */
export class Side {
  private readonly window: RollingWindow;
  private readonly missRates: MissRate[];
  private readonly guards: Guard[];

  constructor(
    private readonly settings: Pick<Settings, 'window' | 'missRates' | 'sides'>,
    readonly place: number,
  ) {
    const share = (settings.sides ?? 'both') === 'both' ? 1 / 2 : 1;
    this.window = new RollingWindow(settings.window);
    this.missRates = settings.missRates.map(({ alpha }) => new MissRate(share * alpha));
    this.guards = this.missRates.map(({ alpha }) => new Guard(alpha));
  }

  /** For the alpha at this place. NaN while there are too few scores. */
  levelAt(at: number): number {
    const { window } = this;
    const missRate = this.missRates[at];
    const isReady = window.effectiveCount * missRate.alpha >= FEWEST_BEYOND;
    if (!isReady && (window.size < this.settings.window || window.isWarming(missRate))) return Number.NaN;
    return missRate.alpha - GUARD_SHARE * (missRate.alpha - this.guards[at].level);
  }

  thresholdAt(at: number, level: number): number {
    const missRate = this.missRates[at];
    return level < missRate.alpha ? this.window.cappedThreshold(level) : this.window.threshold(missRate);
  }

  addHeldOut(details: readonly number[], weight: number): void {
    this.window.add(this.scoreOf(details, undefined), weight);
  }

  record(outcome: Outcome, anchor: Anchor | undefined, key: number, guardWeight: number): void {
    const tag = tagOf(outcome);
    this.window.addToBurst(this.scoreOf(outcome.details, anchor), outcome.weight, key, tag);
    for (let at = 0; at < this.guards.length; at++) {
      const excess = this.excessOf(outcome, at);
      if (!Number.isNaN(excess)) this.guards[at].judge(excess, 0, guardWeight, key, tag);
    }
  }

  replace(outcome: Outcome, anchor: Anchor | undefined, guardWeight: number): void {
    const tag = tagOf(outcome);
    this.window.replace(tag, this.scoreOf(outcome.details, anchor), outcome.weight);
    for (const [at, guard] of this.guards.entries()) {
      const excess = this.excessOf(outcome, at);
      if (!Number.isNaN(excess)) guard.replace(tag, excess, 0, guardWeight);
    }
  }

  remove(tag: number): void {
    this.window.remove(tag);
    for (const guard of this.guards) guard.remove(tag);
  }

  endBurst(): void {
    this.window.endBurst();
    for (let at = 0; at < this.guards.length; at++) this.guards[at].endBurst();
  }

  save(): SideState {
    return {
      window: this.window.save(),
      guards: new Map(this.guards.map((each) => [each.alpha, each.save()])),
    };
  }

  restore({ window, guards }: SideState): void {
    this.window.restore(window);
    for (const guard of this.guards) {
      const saved = guards.get(guard.alpha);
      if (saved) guard.restore(saved);
    }
  }

  /** How far the label lay beyond the model's own bound, had the centre and the scale been the anchor's. */
  private scoreOf(details: readonly number[], anchor: Anchor | undefined): number {
    let error = details[ERROR];
    if (anchor && details.length > SCALE && details[SCALE] > 0) {
      const stretch = details[SCALE] / anchor.scale;
      error = (error - (details[CENTRE] - stretch * anchor.centre)) / stretch;
    }
    return (this.place === 0 ? -error : error) - details[HALF_WIDTH];
  }

  private excessOf({ alphas, details }: Outcome, at: number): number {
    const own = alphas.indexOf(this.settings.missRates[at].alpha);
    return own < 0 || details.length <= EXCESSES ? Number.NaN : details[EXCESSES + 2 * own + this.place];
  }
}
