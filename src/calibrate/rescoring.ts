import { type Correction, hasScores, type Outcome, tagOf } from '../records/events.js';
import { quote } from '../records/read-fields.js';
import type { Settings } from '../records/settings.js';
import { hasNamedStrata, stratumNameOf } from '../tasks/stratum-names.js';
import type { Calibrator, CalibratorState } from './calibrator.js';
import { weighed } from './ledger/ledger.js';

/** What a model's windows mean, until the change. */
type Windows = Pick<Settings, 'scoreKey' | 'by'>;

/** The score of a model's windows, and the tags of the events that were joined under another. */
interface Missed {
  scoreKey: string;
  tags: Set<number>;
}

/** What is gathered for one model. */
interface Gathering {
  /** By tag, so that an event which is sent twice counts once. */
  outcomes: Map<number, Outcome>;
  missed: Missed;
  /** If so, it needs only what they have missed. */
  keepsWindows: boolean;
  /** Whether it has scores to lose, and not only the labels that come while the change is under way. */
  isCalibrated: boolean;
  /** Whether its windows would take the outcome. */
  takes(outcome: Outcome): boolean;
}

/**
 * Gathers labelled events, scored again under new settings, for the models whose windows those would empty. If it
 * takes the place of one that was under way, it also gathers what that kept out of the windows which stay.
 */
export class Rescoring {
  private readonly gatherings = new Map<string, Gathering>();
  /** The models that need nothing. */
  private readonly untouched = new Set<string>();

  constructor(
    readonly settings: Settings,
    { models, statistics }: CalibratorState,
    abandoned?: Rescoring,
  ) {
    for (const [model, { calibration: before }] of models) {
      const missed = abandoned?.gatherings.get(model)?.missed;
      if (!missed && this.keepsWindows(model, before)) {
        this.untouched.add(model);
        continue;
      }
      const gathering = this.enrol(model, before, missed);
      const ledger = statistics.models.get(model)?.ledger;
      gathering.takes = (outcome) =>
        outcome.epoch >= before.epoch && (!ledger || weighed(outcome, ledger).weight > 0);
      gathering.isCalibrated = !gathering.keepsWindows && before.pooled.window.scores.length > 0;
    }
  }

  get isNeeded(): boolean {
    return [...this.gatherings.values()].some(
      ({ isCalibrated, keepsWindows }) => isCalibrated || keepsWindows,
    );
  }

  /**
   * Picks from a store's outcomes, newest first, as many as can fill each window, and stops once it has them all.
   * It yields undefined for each one that it passes over, so that its caller can pause during a long search.
   */
  *select(newestFirst: Iterable<Outcome>): Generator<Outcome | undefined> {
    const taken = new Map(Array.from(this.gatherings.keys(), (model) => [model, new Map<string, number>()]));
    for (const outcome of newestFirst) {
      if (!hasScores(outcome) || !this.gatherings.get(outcome.model)?.takes(outcome)) {
        yield undefined;
        continue;
      }
      const settings = this.settings.forModel(outcome.model);
      const { by, window } = settings;
      const counts = taken.get(outcome.model);
      const name = hasNamedStrata(by) ? stratumNameOf(settings, outcome) : '';
      const count = (counts?.get(name) ?? 0) + 1;
      counts?.set(name, count);
      yield counts && count <= window ? outcome : undefined;
      if (!hasNamedStrata(by) && count === window) taken.delete(outcome.model);
      if (taken.size === 0) return;
    }
  }

  /** For a label that has just been joined. Its model may be new since the change was proposed. */
  record(outcome: Outcome, current: Settings): void {
    const { model } = outcome;
    if (this.untouched.has(model)) return;
    const { missed } = this.gatherings.get(model) ?? this.enrol(model, current.forModel(model));
    if (outcome.scoreKey === missed.scoreKey) missed.tags.delete(tagOf(outcome));
    else missed.tags.add(tagOf(outcome));
    this.add(outcome);
  }

  /** Whether the event has been counted, but is in no window until the change ends. */
  hasMissed(outcome: Outcome): boolean {
    return this.gatherings.get(outcome.model)?.missed.tags.has(tagOf(outcome)) ?? false;
  }

  add(outcome: Outcome): void {
    if (outcome.scoreKey === this.settings.forModel(outcome.model).scoreKey)
      this.gatherings.get(outcome.model)?.outcomes.set(tagOf(outcome), outcome);
  }

  correct({ before, after }: Correction): void {
    const gathering = this.gatherings.get(before.model);
    if (!gathering) return;
    const { outcomes, missed } = gathering;
    if (after && after.scoreKey !== missed.scoreKey) missed.tags.add(tagOf(after));
    if (outcomes.delete(tagOf(before)) && after) this.add(after);
  }

  /** A model that is reset meanwhile has nothing left to lose. */
  reset(model: string): void {
    const gathering = this.gatherings.get(model);
    if (gathering) gathering.isCalibrated = false;
  }

  /** Fills the windows of a Calibrator that was restored under the new settings. Returns a warning if it cannot. */
  fill(calibrator: Calibrator): string | undefined {
    const cold: string[] = [];
    for (const [model, { outcomes, missed, keepsWindows, isCalibrated }] of this.gatherings) {
      const oldestFirst = [...outcomes].sort(([a], [b]) => a - b).map(([, outcome]) => outcome);
      if (keepsWindows) {
        for (const outcome of oldestFirst)
          if (missed.tags.has(tagOf(outcome))) calibrator.recordMissed(outcome);
      } else if (!calibrator.models.get(model)?.refill(oldestFirst) && isCalibrated) {
        cold.push(quote(model));
      }
    }
    if (cold.length === 0) return undefined;
    return `The settings of model ${cold.join(', ')} have changed, and no labelled rows are left to score again. The windows start empty, unless a calibration file fills them.`;
  }

  private keepsWindows(model: string, before: Windows): boolean {
    const { scoreKey, by } = this.settings.forModel(model);
    return before.scoreKey === scoreKey && (!hasNamedStrata(by) || before.by === by);
  }

  private enrol(model: string, before: Windows, missed?: Missed): Gathering {
    const gathering: Gathering = {
      outcomes: new Map(),
      missed: missed ?? { scoreKey: before.scoreKey, tags: new Set() },
      keepsWindows: this.keepsWindows(model, before),
      isCalibrated: false,
      takes: () => true,
    };
    this.gatherings.set(model, gathering);
    return gathering;
  }
}
