import type { RollingWindow } from '../../conformal/window/window.js';
import { type HeldOutScore, type Outcome, tagOf } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import type { Learner } from '../../records/thresholds.js';
import { EXCESSES, NOTES } from './details.js';
import { ErrorTracker, type TrackerState } from './error-tracker.js';
import { Side, type SideState } from './side.js';

/**
 * When the spread jumps, the labels that were under way get huge scores, which the new scale would multiply again. So
 * no bound lies further out than this many times the plain window's threshold at this share of alpha.
 */
const FURTHEST = { times: 1.5, levelShare: 0.05 };

export const LEVELS = EXCESSES - NOTES;

/** What a stratum's intervals are made from, until its next label. It is never changed. */
export interface Reach {
  /** For the ticket: the centre, the scale, their means, and from `LEVELS` on each side's level at each alpha. */
  notes: number[];
  /** These turn an error in the anchor's terms into today's: it is stretched, and then shifted. */
  shift: number;
  stretch: number;
  /** In the order of the levels, and NaN where they are. */
  thresholds: number[];
  furthest: number;
  usualHalfWidth: number;
}

interface LearnerState {
  tracker: TrackerState;
  sides: SideState[];
  burst: number;
  /** With the alphas that it was for. */
  beforeBurst?: { reach: Reach; alphas: string };
}

/** Calibrates the two ends of one stratum's intervals apart, on errors that follow its recent bias and spread. */
export class IntervalLearner implements Learner {
  private readonly tracker = new ErrorTracker();
  private readonly sides: Side[];
  private readonly furthestLevel: number;
  private burst = 0;
  private reach: Reach | undefined;
  private before: Reach | undefined;

  /** `plain` is the stratum's own window, of absolute errors. */
  constructor(
    private readonly settings: Pick<Settings, 'window' | 'missRates' | 'sides'>,
    private readonly plain: RollingWindow,
  ) {
    const places = { lower: [0], upper: [1], both: [0, 1] }[settings.sides ?? 'both'];
    this.sides = places.map((place) => new Side(settings, place));
    this.furthestLevel = FURTHEST.levelShare * Math.min(...settings.missRates.map(({ alpha }) => alpha));
  }

  get current(): Reach {
    this.reach ??= this.workOut();
    return this.reach;
  }

  /** Part of a sorted burst would give a false centre. */
  get duringBurst(): Reach {
    return this.before ?? this.current;
  }

  addHeldOut({ details = [], weight }: HeldOutScore): void {
    this.tracker.addHeldOut(details, this.settings.window);
    for (const side of this.sides) side.addHeldOut(details, weight);
    this.reach = undefined;
  }

  record(outcome: Outcome, burst: number, key: number, guardWeight: number): void {
    const { tracker, sides } = this;
    if (burst !== this.burst || burst === 0) {
      this.burst = burst;
      this.before = this.current;
      tracker.endBurst();
      for (let i = 0; i < sides.length; i++) sides[i].endBurst();
    }
    tracker.add({ tag: tagOf(outcome), details: outcome.details });
    for (let i = 0; i < sides.length; i++) sides[i].record(outcome, tracker.state.anchor, key, guardWeight);
    this.reach = undefined;
  }

  replace(outcome: Outcome, guardWeight: number): void {
    this.tracker.correct(tagOf(outcome), outcome.details);
    for (const side of this.sides) side.replace(outcome, this.tracker.state.anchor, guardWeight);
    this.reach = undefined;
  }

  remove(tag: number): void {
    this.tracker.correct(tag, undefined);
    for (const side of this.sides) side.remove(tag);
    this.reach = undefined;
  }

  save(): LearnerState {
    const { tracker, sides, burst, before, alphas } = this;
    const beforeBurst = before && { reach: before, alphas };
    return { tracker: tracker.state, sides: sides.map((side) => side.save()), burst, beforeBurst };
  }

  restore({ tracker, sides, burst, beforeBurst }: LearnerState): void {
    this.tracker.state = tracker;
    for (const [at, side] of this.sides.entries()) side.restore(sides[at]);
    this.burst = burst;
    this.before = beforeBurst?.alphas === this.alphas ? beforeBurst.reach : undefined;
    this.reach = undefined;
  }

  private get alphas(): string {
    return this.settings.missRates.map(({ alpha }) => alpha).join();
  }

  private workOut(): Reach {
    const { tracker, sides, plain } = this;
    const { anchor, usualHalfWidth } = tracker.state;
    const count = 2 * this.settings.missRates.length;
    const notes = new Array<number>(LEVELS + count);
    const thresholds = new Array<number>(count);
    tracker.noteIn(notes);
    for (let end = 0; end < count; end++) {
      const side = sides[end % sides.length];
      const level = side.place === end % 2 ? side.levelAt(end >> 1) : Number.NaN;
      notes[LEVELS + end] = level;
      thresholds[end] = Number.isNaN(level) ? level : side.thresholdAt(end >> 1, level);
    }
    const furthest =
      plain.size > 0 ? FURTHEST.times * Math.max(0, plain.cappedThreshold(this.furthestLevel)) : 0;
    const stretch = anchor ? notes[1] / anchor.scale : 1;
    return {
      notes,
      shift: anchor ? notes[0] - stretch * anchor.centre : 0,
      stretch,
      thresholds,
      furthest,
      usualHalfWidth,
    };
  }
}
