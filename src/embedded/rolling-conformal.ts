import { endWith, ignoreElements, map, type Observable, takeUntil, timer } from 'rxjs';
import { type BriefSummary, briefSummary, type Summary, summarize } from '../calibrate/summarize.js';
import type { Alert } from '../records/alert.js';
import type { PipelineOptions } from '../records/options.js';
import { type PassFieldsOption, readPassFields } from '../records/passed-fields.js';
import { checkIsRecord, DEFAULT_MODEL, hasLabel } from '../records/record-reader.js';
import type { Answer, Refusal, RetractionRecord } from '../records/records.js';
import { resolveSettings } from '../records/settings.js';
import type { SettingsRecord } from '../records/settings-record.js';
import { EmbeddedPipeline } from './embedded-pipeline.js';

const SUMMARY_INTERVAL_MS = 1000;

/** All that the classifier and the regressor share. `Row` is a held-out row. */
export abstract class RollingConformal<Label, Row> {
  /** @internal */
  readonly pipeline: EmbeddedPipeline;
  /** Each alert as it begins, and again as it ends. */
  readonly alerts$: Observable<Alert>;
  /** Refused records that no call could throw for. With no subscriber, they become process warnings. */
  readonly refusals$: Observable<Refusal>;
  /** The live figures, without history, once a second while subscribed and until `close`. */
  readonly summaries$: Observable<BriefSummary>;

  constructor({ passFields, ...options }: PipelineOptions & PassFieldsOption) {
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

  /**
   * The label may come before its prediction, or long after. A later label of the same id replaces it, and a
   * retraction withdraws it. Throws a RecordError.
   */
  observe(record: Label | RetractionRecord): void {
    try {
      checkIsRecord(record);
      this.pipeline.observe(record, Date.now());
    } catch (error) {
      throw this.pipeline.counted(error);
    }
  }

  /** A warm start from held-out rows, which count toward no coverage figure. */
  calibrate(rows: Iterable<Row>): this {
    this.pipeline.calibrate(rows);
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

  protected answer(record: unknown): Answer {
    const { pipeline } = this;
    try {
      checkIsRecord(record);
      const wallMs = Date.now();
      const answer = pipeline.predict(record, wallMs);
      if (hasLabel(record)) pipeline.observe(record, wallMs);
      return answer;
    } catch (error) {
      throw pipeline.counted(error);
    }
  }
}
