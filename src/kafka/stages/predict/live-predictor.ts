import { Predictor } from '../../../predict/predictor.js';
import type { Label, Ticket } from '../../../records/events.js';
import {
  dateLabel,
  PredictionReader,
  readLabel,
  type UncheckedRecord,
} from '../../../records/record-reader.js';
import type { Origin, PredictionSet } from '../../../records/records.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';

/** Answers from this instance's Calibrator, which the calibrate stage replaces now and then. */
export class LivePredictor {
  private readonly reader: PredictionReader;
  private predictor: Predictor;
  private calibrator: CalibrateStage['calibrator'];

  constructor(private readonly calibration: CalibrateStage) {
    this.reader = new PredictionReader((model) => this.calibrator.settings.forModel(model).classList);
    this.calibrator = calibration.calibrator;
    this.predictor = new Predictor(this.calibrator);
  }

  /** Throws a RecordError. */
  predict(record: UncheckedRecord, timeMs: number): { ticket: Ticket; set: PredictionSet } {
    if (this.calibrator !== this.calibration.calibrator) {
      this.calibrator = this.calibration.calibrator;
      this.predictor = new Predictor(this.calibrator);
    }
    const ticket = this.reader.read(record, timeMs);
    return { ticket, set: this.predictor.answer(ticket, record.passed) };
  }
}

/** Expiry follows the time of arrival, but a label that says when it was made is put in order by that. */
export function readArrivedLabel(record: UncheckedRecord, timeMs: number, origin?: Origin): Label {
  return dateLabel(readLabel(record, timeMs, origin), record, Date.now());
}
