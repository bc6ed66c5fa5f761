import { statSync } from 'node:fs';
import { ConfigError } from '../../errors.js';
import { timeMsIn, whyNoTime } from '../../records/read-fields.js';
import { hasPrediction, type UncheckedRecord } from '../../records/record-reader.js';
import type { FileLine } from '../../records/records.js';
import { addRecord, emptyBatch } from '../files/batch.js';
import type { FileOptions } from '../options.js';
import { readRecordFile } from '../read-file.js';
import type { Numbering, RecordBatch } from '../types.js';
import { type FirstRows, JUDGED_RECORDS } from './first-rows.js';
import { checkTimeUnit, EarliestTimes, LabelSchedule, withoutTimes } from './label-schedule.js';

/** A pipe can be read only once. */
export function canReadAgain(path: string): boolean {
  return path !== '-' && Boolean(statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** A second file, of labels.  */
export class LabelsFile {
  count = 0;
  private readonly firstTimes: unknown[] = [];
  private numbering: Numbering | undefined;
  private readonly schedule = new LabelSchedule();

  constructor(
    private readonly path: string,
    private readonly options: FileOptions,
    private readonly warn: (message: string) => void,
  ) {}

  /** Gives the labels that have no time, which wait in the join for their predictions, and keeps the rest. */
  async *read(sample: FirstRows): AsyncGenerator<RecordBatch<FileLine>> {
    for await (const batch of readRecordFile(this.path, this.options, { role: 'labels' })) {
      this.numbering = batch.numbering;
      const refusals = batch.refusals.map(({ line, reason }) => ({ line: { labelsLine: line }, reason }));
      const untimed = { ...emptyBatch<FileLine>(), refusals, deletions: batch.deletions };
      for (const [index, record] of batch.records.entries()) {
        if (++this.count <= JUDGED_RECORDS) this.firstTimes.push(record.time);
        sample.add(record);
        const timeMs = timeMsIn(record.time);
        const line = { labelsLine: batch.lines[index] };
        if (timeMs !== undefined) this.schedule.add(record, line.labelsLine, timeMs);
        else if (record.time == null) addRecord<FileLine>(untimed, line, record);
        else
          refusals.push({
            line,
            reason: `${whyNoTime(record.time)}. To do without times, ${withoutTimes(this.options)}`,
          });
      }
      yield untimed;
    }
  }

  /** Puts each timed label among the predictions, at its time. `again` reads them once more, where that can be done. */
  async *join(
    batches: AsyncIterable<RecordBatch>,
    again: (() => AsyncIterable<RecordBatch>) | undefined,
  ): AsyncGenerator<RecordBatch<FileLine>> {
    const { schedule } = this;
    const earliest = again && (this.numbering || !schedule.isEmpty) ? await this.survey(again()) : undefined;
    let numbering: Numbering | undefined = { rows: 0 };
    let [place, latestMs, strays] = [0, -Infinity, 0];
    for await (const batch of batches) {
      if (batch.records.length > 0 || batch.numbering) numbering = batch.numbering;
      if (place === 0 && !schedule.isEmpty && batch.records.some(hasPrediction)) {
        const areTimed = earliest?.count ?? batch.records.some((each) => timeOf(each) !== undefined);
        if (areTimed) checkTimeUnit(this.path, this.firstTimes, this.options);
        else yield* this.withoutTimes();
      }
      if (schedule.isEmpty && place === 0) {
        yield batch;
        continue;
      }
      const merged: RecordBatch<FileLine> = { ...batch, records: [], lines: [] };
      for (const [index, record] of batch.records.entries()) {
        const timeMs = timeOf(record);
        if (timeMs !== undefined) {
          if (timeMs < latestMs) strays++;
          latestMs = Math.max(latestMs, timeMs);
          schedule.release(earliest?.from(place, timeMs) ?? timeMs, merged);
          place++;
        }
        addRecord(merged, batch.lines[index], record);
      }
      yield merged;
    }
    yield* schedule.releaseAll();
    if (this.numbering) checkRowsPair(numbering, this.numbering);
    if (strays > 0) {
      const effect = earliest ? 'labels were held back for them' : 'some sets saw labels from their future';
      this.warn(
        `${strays} predictions are out of order in time, so ${effect}. Sort the predictions by time.`,
      );
    }
  }

  /** Reads all the predictions before any set is printed. */
  private async survey(batches: AsyncIterable<RecordBatch>): Promise<EarliestTimes> {
    const earliest = new EarliestTimes();
    let hasRecords = false;
    let numbering: Numbering | undefined = { rows: 0 };
    for await (const batch of batches) {
      numbering = batch.numbering;
      hasRecords ||= batch.records.length > 0;
      for (const record of batch.records) {
        const timeMs = timeOf(record);
        if (timeMs !== undefined) earliest.add(timeMs);
      }
    }
    // Where every row is refused, the refusals name the cause.
    if (this.numbering && hasRecords) checkRowsPair(numbering, this.numbering);
    return earliest;
  }

  private *withoutTimes(): Generator<RecordBatch<FileLine>> {
    this.warn(
      'The labels have times and the predictions have none, so each label counts right after its prediction. ' +
        "Name the predictions' times with --time-column, or give --label-delay.",
    );
    for (const batch of this.schedule.releaseAll()) {
      for (const record of batch.records) record.time = undefined;
      yield batch;
    }
  }
}

/** Undefined for a label, and for a time that cannot be read, which the pipeline will refuse. */
function timeOf(record: UncheckedRecord): number | undefined {
  return hasPrediction(record) ? timeMsIn(record.time) : undefined;
}

/** Labels without ids go to predictions by position, where one missing row would shift all that follow. */
function checkRowsPair(predictions: Numbering | undefined, labels: Numbering): void {
  const refuse = (cause: string): never => {
    throw new ConfigError(
      `The labels have no ids, and cannot be paired with the predictions by position: ${cause}`,
    );
  };
  if (!predictions) refuse('those have ids, or are records that need them. Give both an id.');
  else if (predictions.rows !== labels.rows) {
    refuse(
      `there are ${predictions.rows} rows of predictions and ${labels.rows} of labels. ` +
        (labels.rows === predictions.rows + 1
          ? 'If the labels are headed 0, as pandas heads a Series, head them "label". '
          : '') +
        'Blank rows do not count, so write NA for a missing label, or give both files ids.',
    );
  } else if (
    predictions.firstRowAfterBlank &&
    labels.firstRowAfterBlank &&
    predictions.firstRowAfterBlank !== labels.firstRowAfterBlank
  ) {
    refuse('both files have blank rows, in different places. Remove those, or give both files ids.');
  }
}
