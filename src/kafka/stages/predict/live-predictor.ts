import { Predictor } from '../../../predict/predictor.js';
import type { Label, Ticket } from '../../../records/events.js';
import { dateLabel, readLabel, type UncheckedRecord } from '../../../records/record-reader.js';
import type { Origin } from '../../../records/records.js';
import type { Answer, Prediction } from '../../../tasks/task.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';

/** Answers from this instance's Calibrator, which the calibrate stage replaces now and then. */
export class LivePredictor {
  private predictor: Predictor;
  private calibrator: CalibrateStage['calibrator'];

  constructor(private readonly calibration: CalibrateStage) {
    this.calibrator = calibration.calibrator;
    this.predictor = new Predictor(this.calibrator);
  }

  /** The ticket is valid until the next call. Throws a RecordError. */
  predict(record: UncheckedRecord, timeMs: number): { ticket: Ticket<Prediction>; set: Answer } {
    const predictor = this.current();
    const ticket = predictor.tasks.readTicket(record, timeMs);
    return { ticket, set: predictor.answer(ticket, record.passed) };
  }

  /** Expiry follows the time of arrival, but a label that says when it was made is put in order by that. */
  readLabel(record: UncheckedRecord, timeMs: number, origin?: Origin): Label {
    return dateLabel(readLabel(record, timeMs, origin, this.current().tasks.readTruth), record, Date.now());
  }

  private current(): Predictor {
    if (this.calibrator !== this.calibration.calibrator) {
      this.calibrator = this.calibration.calibrator;
      this.predictor = new Predictor(this.calibrator);
    }
    return this.predictor;
  }
}
