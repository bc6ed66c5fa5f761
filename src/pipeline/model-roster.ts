import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { Calibrator } from './calibrator.js';
import type { Prediction } from './events.js';
import { quote } from './read-fields.js';
import type { Settings } from './settings.js';

interface Admitted {
  width: number | undefined;
  seenAtMs: number;
}

/** Holds the line on how many models there are and how wide their rows are, until the Calibrator hears of them. */
export class ModelRoster {
  private readonly models = new Map<string, Admitted>();

  constructor(
    private readonly settings: Settings,
    private readonly calibrator: Calibrator,
  ) {}

  admit({ model, row, classes, timeMs }: Prediction): void {
    let admitted = this.models.get(model);
    if (!admitted || this.isForgotten(model, admitted)) admitted = this.enrol(model);
    if (!classes) {
      const calibration = this.calibrator.calibrationOf(model);
      const width = calibration.width ?? admitted.width ?? row.length;
      if (row.length !== width) {
        const cause =
          calibration.predictions === 0 && admitted.width === undefined
            ? `the calibration rows of model ${quote(model)} have ${width}: a warm start must come from the same model`
            : `model ${quote(model)} has ${width} classes: a changed model needs a new "model" name`;
        throw new RecordError(`probs has ${row.length} values, but ${cause}`);
      }
      admitted.width = width;
    }
    admitted.seenAtMs = Math.max(timeMs, this.calibrator.nowMs);
  }

  private isForgotten(model: string, { seenAtMs }: Admitted): boolean {
    const { calibrator } = this;
    return calibrator.nowMs - seenAtMs > this.settings.forgetModelsAfterMs && !calibrator.models.has(model);
  }

  private enrol(model: string): Admitted {
    const known = this.calibrator.models;
    if (!known.has(model)) {
      let count = known.size;
      for (const [name, admitted] of this.models) {
        if (this.isForgotten(name, admitted)) this.models.delete(name);
        else if (!known.has(name)) count++;
      }
      if (count >= LIMITS.models) {
        throw new RecordError(`model ${quote(model)} is past the limit of ${LIMITS.models} live models`);
      }
    }
    const admitted: Admitted = { width: undefined, seenAtMs: this.calibrator.nowMs };
    this.models.set(model, admitted);
    return admitted;
  }
}
