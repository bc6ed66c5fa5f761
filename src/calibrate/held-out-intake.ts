import { Draw } from '../conformal/draw.js';
import type { HeldOutScore } from '../records/events.js';
import type { Settings } from '../records/settings.js';
import { CalibrationFiles, type WarmStartPart } from './calibration-files.js';
import type { LiveModels } from './live-models.js';

/** Brings held-out scores into the models' windows, tests and deciders. */
export class HeldOutIntake {
  readonly files = new CalibrationFiles();
  /** The scores so far, which numbers their draws. */
  count = 0;

  constructor(
    private readonly settings: Settings,
    private readonly live: LiveModels,
  ) {}

  /** Takes part of a calibration file, once. Returns the model if this has replaced an earlier calibration. */
  offer(part: WarmStartPart): string | undefined {
    const { file, scoreKey, scores } = part;
    const calibration = this.live.calibrationOf(scores[0].model);
    if (scoreKey !== calibration.settings.scoreKey) return undefined;
    // A model that has been forgotten has no scores, but its sets may still get labels.
    const hasPast = calibration.pooled.window.size > 0 || this.files.state.byModel.has(scores[0].model);
    const use = this.files.take(part, calibration);
    const replaced = use === 'replace' && (hasPast || part.replaces) ? file?.model : undefined;
    if (replaced !== undefined) this.live.beginEpoch(replaced);
    if (use !== 'skip') this.add(this.files.scoresOf(part), { strataOnly: use === 'strata' });
    return replaced;
  }

  /** Scores of another width than their model's are left out. */
  add(scores: readonly HeldOutScore[], { strataOnly = false } = {}): void {
    const draws = new Draw(this.settings.seed, 'seed');
    const drawn = scores
      .filter((heldOut) => this.live.calibrationOf(heldOut.model).accepts(heldOut.width))
      .map((heldOut) => ({ heldOut, draw: draws.forCount(this.count++) }));
    const shuffled = drawn.toSorted((a, b) => a.draw - b.draw);
    // Held-out files are often sorted by class, and the end of one would be all that a window kept.
    const overflows = scores.some(({ model }) => {
      const { guard, window } = this.settings.forModel(model);
      return guard && scores.length > window;
    });
    for (const { heldOut } of overflows ? shuffled : drawn)
      this.live.activateFor(heldOut).calibration.addHeldOut(heldOut, strataOnly);
    if (strataOnly) return;
    for (const { heldOut, draw } of shuffled) this.live.activate(heldOut.model).addHeldOut(heldOut, draw);
    for (const [model, { decider, predictions }] of this.live.calibrations) {
      const own = decider ? drawn.map(({ heldOut }) => heldOut).filter((each) => each.model === model) : [];
      if (own.length > 0) decider?.addHeldOut(own, predictions);
    }
  }
}
