import { Guard, type GuardState } from '../../conformal/window/guard.js';
import { NO_TAG } from '../../conformal/window/recency-queue.js';
import { RollingWindow, type WindowState } from '../../conformal/window/window.js';
import { type Outcome, tagOf } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import type { Floor, Learner, StratumView, Thresholds } from '../../records/thresholds.js';
import { newLearner } from '../../tasks/index.js';

/** A held threshold can follow neither chance nor drift. So its level is lower by so many standard errors, and this share. */
const MARGIN = { errors: 1.5, share: 0.15, most: 0.5 };

export type StratumSettings = Pick<Settings, 'window' | 'missRates' | 'guard'> &
  Partial<Pick<Settings, 'task' | 'hasScoreLists' | 'recipe'>>;

export interface StratumState {
  window: WindowState;
  /** By alpha, as is `beforeBurst`. */
  guards: Map<number, GuardState>;
  burst: number;
  /** By alpha: the share of its level that the traffic leaves. Empty where that is all of it. */
  levelShares: Map<number, number>;
  beforeBurst: Map<number, { threshold: number; level: number }>;
  learner?: unknown;
  /** By alpha: its threshold at the last two calm moments, the older first. */
  calm: Map<number, number[]>;
}

/** One window and its guards: a whole model's, or one class's or group's. */
export class Stratum implements StratumView {
  readonly window: RollingWindow;
  readonly learner: Learner | undefined;
  private readonly guards: Guard[];
  private beforeBurst: Pick<Thresholds, 'thresholds' | 'levels'>;
  /** For each alpha, the share of its level that is left once the scores are weighted to match the traffic. */
  private levelShares: readonly number[] | undefined;
  private calm: StratumState['calm'] = new Map();
  private burst = 0;
  private readonly cached: Thresholds;
  private isStale = true;

  constructor(
    readonly settings: StratumSettings,
    guarded = settings.guard,
  ) {
    this.window = new RollingWindow(settings.window, settings.hasScoreLists);
    this.learner = guarded ? newLearner(settings, this.window) : undefined;
    this.guards = guarded && !this.learner ? settings.missRates.map(({ alpha }) => new Guard(alpha)) : [];
    const { missRates } = settings;
    this.cached = {
      thresholds: missRates.map(() => Infinity),
      statuses: missRates.map(() => 'warming'),
      levels: [],
      relativeLevel: 0,
      learnt: undefined,
    };
    this.beforeBurst = { thresholds: [...this.current.thresholds], levels: this.current.levels };
  }

  get current(): Thresholds {
    if (this.isStale) this.refresh();
    return this.cached;
  }

  get hasCalm(): boolean {
    return this.calmThresholds.every((threshold) => threshold < Infinity);
  }

  held(floor: Floor): Thresholds {
    const { current, window } = this;
    if (!floor) return current;
    if (this.learner) return { ...current, learnt: this.learner.duringBurst };
    const before = floor === 'burst' ? this.beforeBurst.thresholds : this.calmThresholds;
    // An alpha that was warming before the burst has no threshold to keep. Keeping only the others could make a looser
    // alpha's sets larger than a stricter one's.
    if (floor === 'burst' && before.includes(Infinity)) return current;
    const held: Thresholds = { thresholds: [], statuses: [], levels: [], relativeLevel: 0 };
    for (const [i, { alpha }] of this.settings.missRates.entries()) {
      // A window that has lost its doubted scores may have too few left for a threshold of its own.
      const isEmptied = current.statuses[i] === 'warming';
      const own = isEmptied ? (window.size > 0 ? window.cappedThreshold(0) : 0) : current.thresholds[i];
      const isWarming = before[i] === Infinity;
      held.thresholds[i] = Math.max(own, before[i]);
      held.statuses[i] = isWarming ? 'warming' : isEmptied ? 'calibrated' : current.statuses[i];
      held.levels[i] = isWarming ? 0 : isEmptied ? alpha : current.levels[i];
      if (i === 0 && !isWarming) held.relativeLevel = isEmptied ? 1 : current.relativeLevel;
    }
    return held;
  }

  /** Notes the thresholds, for a later hold. Those of a model that has too few scores count as infinite. */
  noteCalm(hasEnough: boolean, replacesBoth: boolean): void {
    const { current, window, calm } = this;
    this.calm = new Map();
    for (const [i, { alpha }] of this.settings.missRates.entries()) {
      const margin =
        MARGIN.errors * Math.sqrt((alpha * (1 - alpha)) / window.effectiveCount) + MARGIN.share * alpha;
      const now = hasEnough
        ? this.raised(current.thresholds[i], alpha - Math.min(margin, MARGIN.most * alpha), alpha)
        : Infinity;
      this.calm.set(alpha, [replacesBoth ? now : (calm.get(alpha)?.[1] ?? Infinity), now]);
    }
  }

  /** Drops the scores of the events from this one on. */
  forgetFrom(tag: number): void {
    for (const each of this.window.save().tags.reverse()) if (each >= tag) this.window.remove(each);
    this.isStale = true;
  }

  /** The first alpha's threshold, were it taken at this share of alpha. */
  thresholdAt(relativeLevel: number): number {
    const [missRate] = this.settings.missRates;
    return this.raised(this.window.threshold(missRate), relativeLevel * missRate.alpha, missRate.alpha);
  }

  /** Returns whether that may have moved a threshold. */
  widen(levelShares: readonly number[] | undefined): boolean {
    if (!levelShares && !this.levelShares) return false;
    this.levelShares = levelShares;
    this.isStale = true;
    return true;
  }

  add(scores: readonly number[], weight: number, profile: number): void {
    this.admit(scores, weight, NO_TAG, 0, 0, profile);
  }

  /** Takes an event into the window alone. Burst 0 is for one that came in no burst. */
  admit(
    scores: readonly number[],
    weight: number,
    tag: number,
    burst: number,
    key: number,
    profile: number,
  ): void {
    if (this.settings.guard && burst > 0) {
      if (burst !== this.burst) this.beginBurst(burst);
      this.window.addEvent(scores, weight, key, tag, profile);
    } else {
      this.window.endBurst();
      this.window.addEvent(scores, weight, 0, tag, profile);
      this.window.endBurst();
    }
    this.isStale = true;
  }

  /** `key` is the outcome's place in the burst of that number. The guard counts it by `guardWeight`. */
  record(outcome: Outcome, burst: number, key: number, guardWeight: number): void {
    const { scores, weight, alphas, losses, profile } = outcome;
    const { guards } = this;
    const tag = tagOf(outcome);
    this.learner?.record(outcome, burst, key, guardWeight);
    this.admit(scores, weight, tag, burst, key, profile);
    for (let i = 0; i < guards.length; i++) {
      const at = alphas.indexOf(this.modelAlpha(i));
      if (at >= 0) guards[i].judge(losses[at], this.levelUsed(outcome, at, i), guardWeight, key, tag);
    }
  }

  /** Puts the outcome in the place of its event's earlier one, wherever that is still held. */
  replace(outcome: Outcome, guardWeight: number): void {
    const { scores, weight, alphas, losses, profile } = outcome;
    const tag = tagOf(outcome);
    this.window.replaceEvent(tag, scores, weight, profile);
    this.isStale = true;
    this.learner?.replace(outcome, guardWeight);
    for (const [i, guard] of this.guards.entries()) {
      const at = alphas.indexOf(this.modelAlpha(i));
      if (at >= 0) guard.replace(tag, losses[at], this.levelUsed(outcome, at, i), guardWeight);
    }
  }

  remove(outcome: Outcome): void {
    const tag = tagOf(outcome);
    this.window.remove(tag);
    this.isStale = true;
    this.learner?.remove(tag);
    for (const guard of this.guards) guard.remove(tag);
  }

  save(): StratumState {
    const { guards, burst } = this;
    const { thresholds, levels } = this.beforeBurst;
    return {
      window: this.window.save(),
      ...(this.learner && { learner: this.learner.save() }),
      guards: new Map(guards.map((guard) => [guard.alpha, guard.save()])),
      burst,
      calm: this.calm,
      levelShares: new Map(this.levelShares?.map((share, i) => [this.settings.missRates[i].alpha, share])),
      beforeBurst: new Map(
        guards.map(({ alpha }, i) => [alpha, { threshold: thresholds[i], level: levels[i] }]),
      ),
    };
  }

  /** On a new stratum. The guard for an alpha that was not saved starts afresh. */
  restore(state: StratumState): void {
    this.window.restore(state.window);
    if (state.learner) this.learner?.restore(state.learner);
    this.burst = state.burst;
    this.calm = state.calm;
    if (this.guards.length > 0 && state.levelShares.size > 0)
      this.levelShares = this.guards.map(({ alpha }) => state.levelShares.get(alpha) ?? 1);
    for (const guard of this.guards) {
      const saved = state.guards.get(guard.alpha);
      if (saved) guard.restore(saved);
    }
    const before = this.settings.missRates.map(
      ({ alpha }) => state.beforeBurst.get(alpha) ?? { threshold: Infinity, level: alpha },
    );
    this.beforeBurst = {
      thresholds: before.map(({ threshold }) => threshold),
      levels: before.map(({ level }) => level),
    };
    this.isStale = true;
  }

  /** The alpha that a set is recorded under. The stratum may have its own in the place of that. */
  private modelAlpha(guard: number): number {
    return this.settings.recipe?.alphas[guard] ?? this.guards[guard].alpha;
  }

  private get calmThresholds(): number[] {
    return this.settings.missRates.map(({ alpha }) => Math.max(...(this.calm.get(alpha) ?? [Infinity])));
  }

  /**
   * With `by: 'class'`, a ticket records no level for a class outside its set. The level from before the burst stands
   * in.
   */
  private levelUsed({ levels }: Outcome, placeInOutcome: number, guard: number): number {
    return Number.isNaN(levels[placeInOutcome]) ? this.beforeBurst.levels[guard] : levels[placeInOutcome];
  }

  private beginBurst(burst: number): void {
    const { guards } = this;
    this.burst = burst;
    this.window.endBurst();
    for (let i = 0; i < guards.length; i++) guards[i].endBurst();
    if (guards.length === 0) return;
    const { thresholds, levels } = this.current;
    for (let i = 0; i < thresholds.length; i++) this.beforeBurst.thresholds[i] = thresholds[i];
    this.beforeBurst.levels = levels;
  }

  private refresh(): void {
    const { window, cached: current } = this;
    const { missRates } = this.settings;
    const levels = new Array<number>(missRates.length);
    for (let i = 0; i < levels.length; i++) {
      const missRate = missRates[i];
      const plain = window.threshold(missRate);
      const level = this.nestedLevel(missRate.alpha, undefined);
      const widenedLevel = this.levelShares ? this.nestedLevel(missRate.alpha, this.levelShares) : level;
      const status = plain < Infinity ? 'calibrated' : window.isWarming(missRate) ? 'warming' : 'unreachable';
      current.thresholds[i] = this.raised(plain, widenedLevel, missRate.alpha);
      current.statuses[i] = status;
      levels[i] = status === 'warming' ? 0 : level;
      if (i === 0) current.relativeLevel = status === 'warming' ? 0 : widenedLevel / missRate.alpha;
    }
    current.levels = levels;
    current.learnt = this.learner?.current;
    this.isStale = false;
  }

  private raised(plain: number, level: number, alpha: number): number {
    return level < alpha ? Math.max(plain, this.window.cappedThreshold(level)) : plain;
  }

  /** A stricter alpha's level is never above a looser one's, so that their sets stay nested. */
  private nestedLevel(alpha: number, shares: readonly number[] | undefined): number {
    let level = alpha;
    const { guards } = this;
    for (let i = 0; i < guards.length; i++)
      if (guards[i].alpha >= alpha) level = Math.min(level, guards[i].level * (shares ? shares[i] : 1));
    return level;
  }
}
