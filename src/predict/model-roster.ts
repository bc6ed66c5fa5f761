import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { TicketHead } from '../records/events.js';
import { quote } from '../records/read-fields.js';
import { type CalibratorView, type ModelView, ROWS_THAT_COUNT } from '../records/thresholds.js';

/** A model without labels gives way to another width after at most this many rows of it. */
const LONGEST_LEAD = 1000;

/** What one Predictor knows of a model. */
export interface Admitted {
  /** The commonest width of late, and how many rows it leads by (Boyer and Moore's majority vote). */
  width: number | undefined;
  lead: number;
  epoch: number;
  /** The Calibrator's count of its predictions, which falls only when the model is forgotten. */
  counted: number;
  /** Of its latest prediction here. The sequence is 0 before the first. */
  sequence: number;
}

/**
 * Refuses a prediction that contradicts real evidence: a new name when every place holds an established model,
 * or a row of another width. Anything else is answered, and the Calibrator decides what keeps its place.
 */
export class ModelRoster {
  private readonly models = new Map<string, Admitted>();

  constructor(private readonly calibrator: CalibratorView) {}

  admit({ model, width }: TicketHead, calibration: ModelView): Admitted {
    let admitted = this.models.get(model);
    if (admitted?.epoch !== calibration.epoch || admitted.counted > calibration.predictions)
      admitted = this.enrol(model, calibration);
    admitted.counted = calibration.predictions;
    if (width !== undefined) checkWidth(width, model, admitted, calibration);
    return admitted;
  }

  private enrol(model: string, { widthRun, epoch }: ModelView): Admitted {
    const { calibrator, models } = this;
    if (!calibrator.models.has(model) && calibrator.isFull)
      throw new RecordError(`model ${quote(model)} is past the limit of ${LIMITS.models} live models`);
    if (models.size >= 2 * LIMITS.models)
      for (const name of models.keys()) if (!calibrator.models.has(name)) models.delete(name);
    // The windows may have their width from one stray labelled row, so the vote starts from the width of recent
    // predictions.
    const lead = Math.min(widthRun?.rows ?? 0, LONGEST_LEAD);
    const admitted: Admitted = {
      width: widthRun?.width,
      lead,
      epoch,
      counted: 0,
      sequence: 0,
    };
    models.set(model, admitted);
    return admitted;
  }
}

function checkWidth(found: number, model: string, admitted: Admitted, calibration: ModelView): void {
  const { width } = calibration;
  if (width !== undefined && calibration.isEstablished) {
    if (found !== width)
      throw wrongWidth(found, model, width, calibration.predictions === 0 && admitted.sequence === 0);
  } else if (found === admitted.width) {
    admitted.lead = Math.min(admitted.lead + 1, LONGEST_LEAD);
  } else if (admitted.lead >= ROWS_THAT_COUNT) {
    admitted.lead--;
    throw wrongWidth(found, model, admitted.width as number, false);
  } else {
    admitted.width = found;
    admitted.lead = 1;
  }
}

function wrongWidth(found: number, model: string, width: number, isWarmStart: boolean): RecordError {
  const cause = isWarmStart
    ? `the calibration rows of model ${quote(model)} have ${width}: a warm start must come from the same model`
    : `model ${quote(model)} has ${width} classes: a changed model needs a new "model" name, or a reset`;
  return new RecordError(`probs has ${found} values, but ${cause}`);
}
