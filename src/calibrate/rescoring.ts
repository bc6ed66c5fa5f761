import type { CalibratorState } from '../codec/schemas/calibrator.js';
import { type Correction, type Outcome, tagOf } from '../records/events.js';
import { quote } from '../records/read-fields.js';
import type { Settings } from '../records/settings.js';
import type { Calibrator } from './calibrator.js';
import { AuditWeights } from './decisions/audit-weights.js';
import { hasNamedStrata } from './windows/strata.js';

/** What a model's windows mean, until the change. */
type Windows = Pick<Settings, 'scoreKey' | 'by'>;

/** The score of a model's windows, and the tags of the events that were joined under another. */
interface Missed {
  scoreKey: string;
  tags: Set<number>;
}

/**
 * Gathers labelled events, scored again under new settings, for the models whose windows those would empty. If it
 * takes the place of one that was under way, it also gathers what that kept out of the windows which stay.
 */
export class Rescoring {
  /** By model, and then by tag, so that an event which is sent twice counts once. */
  private readonly outcomes = new Map<string, Map<number, Outcome>>();

  private readonly known = new Set<string>();

  /** Those that would lose something, and not only the labels that come while the change is under way. */
  private readonly calibrated = new Set<string>();

  /** Says which of a model's outcomes its windows would take. */
  private readonly takes = new Map<string, (outcome: Outcome) => boolean>();

  private readonly missed = new Map<string, Missed>();

  /** The models that keep their windows, and need only what those have missed. */
  private readonly kept = new Set<string>();

  constructor(
    readonly settings: Settings,
    { models }: CalibratorState,
    abandoned?: Rescoring,
  ) {
    for (const [model, { calibration: before }] of models) {
      this.known.add(model);
      const missed = abandoned?.missed.get(model);
      if (!missed && this.keepsWindows(model, before)) continue;
      this.enrol(model, before, missed);
      const audits = new AuditWeights();
      if (before.audits) audits.state = { ...before.audits };
      this.takes.set(model, (outcome) => outcome.epoch >= before.epoch && audits.weigh(outcome).weight > 0);
      if (!this.kept.has(model) && before.pooled.window.scores.length > 0) this.calibrated.add(model);
    }
  }

  get isNeeded(): boolean {
    return this.calibrated.size > 0 || this.kept.size > 0;
  }

  /**
   * Picks from a store's outcomes, newest first, as many as can fill each window, and stops once it has them all.
   * It yields undefined for each one that it passes over, so that its caller can pause during a long search.
   */
  *select(newestFirst: Iterable<Outcome>): Generator<Outcome | undefined> {
    const taken = new Map(Array.from(this.outcomes.keys(), (model) => [model, new Map<string, number>()]));
    for (const outcome of newestFirst) {
      if (!this.takes.get(outcome.model)?.(outcome)) {
        yield undefined;
        continue;
      }
      const { by, window } = this.settings.forModel(outcome.model);
      const counts = taken.get(outcome.model);
      const name = by === 'class' ? outcome.className : by === 'group' ? (outcome.group ?? '') : '';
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
    if (!this.known.has(model)) this.enrol(model, current.forModel(model));
    this.noteIfMissed(outcome);
    this.add(outcome);
  }

  add(outcome: Outcome): void {
    if (outcome.scoreKey === this.settings.forModel(outcome.model).scoreKey)
      this.outcomes.get(outcome.model)?.set(tagOf(outcome), outcome);
  }

  correct({ before, after }: Correction): void {
    if (after) this.noteIfMissed(after);
    if (this.outcomes.get(before.model)?.delete(tagOf(before)) && after) this.add(after);
  }

  /** A model that is reset meanwhile has nothing left to lose. */
  reset(model: string): void {
    this.calibrated.delete(model);
  }

  /** Fills the windows of a Calibrator that was restored under the new settings. Returns a warning if it cannot. */
  fill(calibrator: Calibrator): string | undefined {
    const cold: string[] = [];
    for (const [model, outcomes] of this.outcomes) {
      const oldestFirst = [...outcomes].sort(([a], [b]) => a - b).map(([, outcome]) => outcome);
      if (this.kept.has(model)) {
        const missed = this.missed.get(model)?.tags;
        for (const outcome of oldestFirst) if (missed?.has(tagOf(outcome))) calibrator.recordMissed(outcome);
      } else if (!calibrator.models.get(model)?.refill(oldestFirst) && this.calibrated.has(model)) {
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

  private enrol(model: string, before: Windows, missed?: Missed): void {
    this.known.add(model);
    this.missed.set(model, missed ?? { scoreKey: before.scoreKey, tags: new Set() });
    this.outcomes.set(model, new Map());
    this.takes.set(model, () => true);
    if (this.keepsWindows(model, before)) this.kept.add(model);
  }

  private noteIfMissed(outcome: Outcome): void {
    const missed = this.missed.get(outcome.model);
    if (missed && outcome.scoreKey !== missed.scoreKey) missed.tags.add(tagOf(outcome));
  }
}
