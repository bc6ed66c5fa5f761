import { endWith, ignoreElements, map, type Observable, takeUntil, timer } from 'rxjs';
import { type BriefSummary, briefSummary, type Summary, summarize } from '../calibrate/summarize.js';
import { type CalibrationScores, toHeldOutScores } from '../calibrate/warm-start.js';
import { RecordError } from '../errors.js';
import type { Alert } from '../records/alert.js';
import type { PipelineOptions } from '../records/options.js';
import { type PassFieldsOption, readPassFields } from '../records/passed-fields.js';
import { checkIsRecord, DEFAULT_MODEL, hasLabel } from '../records/record-reader.js';
import type {
  CalibrationRow,
  CheckedProbabilities,
  ClassNames,
  LabelRecord,
  NameIn,
  PredictionRecord,
  PredictionSet,
  Probabilities,
  Refusal,
  RetractionRecord,
} from '../records/records.js';
import { resolveSettings } from '../records/settings.js';
import type { SettingsRecord } from '../records/settings-record.js';
import { EmbeddedPipeline } from './embedded-pipeline.js';

const SUMMARY_INTERVAL_MS = 1000;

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
export class RollingConformalClassifier<Classes extends ClassNames = ClassNames> {
  /** @internal */
  readonly pipeline: EmbeddedPipeline;
  /** Each alert as it begins, and again as it ends. */
  readonly alerts$: Observable<Alert>;
  /** Refused records that no call could throw for. With no subscriber, they become process warnings. */
  readonly refusals$: Observable<Refusal>;
  /** The live figures, without history, once a second while subscribed and until `close`. */
  readonly summaries$: Observable<BriefSummary>;

  constructor({ passFields, ...options }: ClassifierOptions<Classes> = {}) {
    this.pipeline = new EmbeddedPipeline(resolveSettings(options));
    this.pipeline.passFields = readPassFields(passFields);
    this.alerts$ = this.pipeline.alerts$.asObservable();
    this.refusals$ = this.pipeline.refusals$.asObservable();
    this.summaries$ = timer(0, SUMMARY_INTERVAL_MS).pipe(
      takeUntil(this.alerts$.pipe(ignoreElements(), endWith('closed'))),
      map(() => {
        this.pipeline.settleCounts();
        return briefSummary(this.pipeline.calibrator);
      }),
    );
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
    const { pipeline } = this;
    try {
      checkIsRecord(record);
      if (record.probs == null) throw new RecordError('the record has no "probs"');
      const wallMs = Date.now();
      const set = pipeline.predict(record, wallMs);
      if (hasLabel(record)) pipeline.observe(record, wallMs);
      return set as PredictionSet<NameIn<Classes>>;
    } catch (error) {
      throw pipeline.counted(error);
    }
  }

  /**
   * The label may come before its prediction, or long after. A later label of the same id replaces it, and a
   * retraction withdraws it. Throws a RecordError.
   */
  observe(record: LabelRecord | RetractionRecord): void {
    try {
      checkIsRecord(record);
      this.pipeline.observe(record, Date.now());
    } catch (error) {
      throw this.pipeline.counted(error);
    }
  }

  /** A warm start from held-out rows, which count toward no coverage figure. */
  calibrate(rows: Iterable<CalibrationRow>): this {
    this.pipeline.calibrate(rows);
    return this;
  }

  /** A warm start from the scores of a calibrated batch classifier. */
  seed(scores: CalibrationScores, model: string = DEFAULT_MODEL): this {
    this.pipeline.addHeldOut(toHeldOutScores(scores, model, this.pipeline.settings.forModel(model)));
    return this;
  }

  /**
   * Forgets one model's calibration, as after a retrain under the same name. Labels for its earlier sets still count
   * toward the figures, but calibrate nothing.
   */
  reset(model: string = DEFAULT_MODEL): this {
    this.pipeline.reset(model);
    return this;
  }

  /** The options behind a set's `settings` id: today's, or one of the last hundred before a `resume`. */
  settings(id: string): SettingsRecord | undefined {
    const json = this.pipeline.calibrator.settingsRecords.get(id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  summary(): Summary {
    this.pipeline.settleCounts();
    return summarize(this.pipeline.calibrator);
  }

  /** Writes the windows, the figures and all that is waiting to one file, atomically. */
  save(path: string): void {
    this.pipeline.save(path);
  }

  /** Frees the temporary file, if there is one, and completes the Observables. */
  close(): Promise<void> {
    return this.pipeline.close();
  }
}
