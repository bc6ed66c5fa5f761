import type { PipelineOptions } from '../records/options.js';
import type { PassFieldsOption } from '../records/passed-fields.js';
import { DEFAULT_MODEL } from '../records/record-reader.js';
import type {
  CalibrationRow,
  CheckedProbabilities,
  ClassNames,
  LabelRecord,
  NameIn,
  PredictionRecord,
  PredictionSet,
  Probabilities,
} from '../records/records.js';
import { type CalibrationScores, toHeldOutScores } from '../tasks/classification/exported-scores.js';
import { RollingConformal } from './rolling-conformal.js';

export interface ClassifierOptions<Classes extends ClassNames = ClassNames>
  extends PipelineOptions<Classes>,
    PassFieldsOption {}

/**
 * Conformal prediction sets for a stream, calibrated on a rolling window of late labels.
 *
 * @example
 * const model = new RollingConformalClassifier({ alpha: 0.1 });
 * const { set } = model.predict({ id: 't-17', probs: { bug: 0.7, billing: 0.3 } });
 * model.observe({ id: 't-17', label: 'bug' });
 */
export class RollingConformalClassifier<Classes extends ClassNames = ClassNames> extends RollingConformal<
  LabelRecord,
  CalibrationRow
> {
  constructor(options: ClassifierOptions<Classes> = {}) {
    super(options);
  }

  /** Continues from `save`. Under other score settings, the latest labelled rows are scored again. */
  static resume<Classes extends ClassNames = ClassNames>(
    path: string,
    options?: ClassifierOptions<Classes>,
  ): RollingConformalClassifier<Classes> {
    const classifier = new RollingConformalClassifier(options);
    classifier.pipeline.resume(path);
    return classifier;
  }

  /** A record that also has a label gets its set first, then calibrates. Throws a RecordError. */
  predict<Probs extends Probabilities>(
    record: PredictionRecord & Partial<LabelRecord> & { probs: CheckedProbabilities<Probs> },
  ): PredictionSet<NameIn<Classes>> {
    return this.answer(record) as PredictionSet<NameIn<Classes>>;
  }

  /** A warm start from the scores of a calibrated batch classifier. */
  seed(scores: CalibrationScores, model: string = DEFAULT_MODEL): this {
    this.pipeline.addHeldOut(toHeldOutScores(scores, model, this.pipeline.settings.forModel(model)));
    return this;
  }
}
