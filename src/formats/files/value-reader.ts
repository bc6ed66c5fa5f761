import { hasPrediction } from '../../records/record-reader.js';
import type { InputRecord } from '../../records/records.js';
import { isDeletion } from '../connect.js';
import { foldName } from '../fold-name.js';
import { isObject } from '../json.js';
import { createMappedReader, type MappedReader } from '../mapping/mapped-records.js';
import { needsMapping } from '../mapping/mapping.js';
import { nothingFound } from '../mapping/nothing-found.js';
import { readNativeRecord } from '../native-record.js';
import type { FileOptions } from '../options.js';
import { holdsProbabilities } from '../probabilities.js';
import type { Fields } from '../tidy-record.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { addRecord, addRefusal, emptyBatch, rowId } from './batch.js';

/** Finds the records in each JSON value of a file, or in each row of Parquet that paths are given for. */
export class ValueReader {
  private line = 0;
  private rowCount = 0;
  private isNumbered = false;
  private readonly readMapped: MappedReader | undefined;
  private readonly namesFields: boolean;

  constructor(
    private readonly options: FileOptions,
    private readonly role: SourceRole,
  ) {
    const { idColumn, labelIdColumn, labelColumn, timeColumn, ignoreColumns } = options;
    this.readMapped = needsMapping(options) ? createMappedReader(options) : undefined;
    this.namesFields = Boolean(
      idColumn || labelIdColumn || labelColumn || timeColumn.length || ignoreColumns.length,
    );
  }

  /** Whether no field is read but a record's own, under their own names. */
  get isNative(): boolean {
    return !this.readMapped && !this.namesFields;
  }

  /** Each item is the next line. `parse` is also told which row that is, as blank lines are none. */
  readAll<Item>(
    items: readonly Item[],
    parse: (item: Item, row: number) => unknown,
    isRow?: (item: Item) => boolean,
  ): RecordBatch {
    const batch = emptyBatch();
    for (const item of items) {
      this.line++;
      if (isRow?.(item) === false) continue;
      try {
        this.read(parse(item, ++this.rowCount), batch);
      } catch (error) {
        addRefusal(batch, this.line, error);
      }
    }
    if (this.isNumbered) batch.numbering = { rows: this.rowCount };
    return batch;
  }

  private read(value: unknown, batch: RecordBatch): void {
    const { options, readMapped } = this;
    if (isDeletion(value)) {
      batch.deletions = (batch.deletions ?? 0) + 1;
      return;
    }
    if (this.namesFields && isObject(value)) this.renameFields(value);
    // A file of predictions may have labels on lines of their own, even where a second file holds more.
    const role = this.role === 'labels' ? 'labels' : 'mixed';
    if (!readMapped || ((options.preset || options.labelPreset) && isHeldOutRow(value))) {
      this.add(readNativeRecord(value, role, options), batch);
      return;
    }
    const spareId = rowId(this.rowCount, options.idsAfter);
    const scope = { value, key: undefined, headers: {}, classes: options.classes };
    for (const record of readMapped(scope, role, spareId)) {
      this.isNumbered ||= hasPrediction(record) && record.id === spareId;
      this.add(record, batch);
    }
  }

  /** The options that name a table's columns name a JSON record's fields too. */
  private renameFields(fields: Fields): void {
    const { idColumn, labelIdColumn, labelColumn, timeColumn, ignoreColumns } = this.options;
    const isLabels = this.role === 'labels';
    for (const name of ignoreColumns) delete fields[name];
    const sources = { id: [isLabels && labelIdColumn, idColumn], label: [labelColumn], time: timeColumn };
    for (const [field, names] of Object.entries(sources)) {
      const name = names.find((each) => each && Object.hasOwn(fields, each));
      if (name) fields[field] = fields[name];
      // Where the truth is in another field, a prediction's own `label` is its guess.
      else if (field === 'label' && labelColumn && !isLabels && hasPrediction(fields)) delete fields.label;
    }
  }

  private add(record: InputRecord, batch: RecordBatch): void {
    if ('label' in record) {
      const hasProbs = hasPrediction(record);
      if (record.id == null && (hasProbs || (this.role === 'labels' && this.isBareLabel(record)))) {
        record.id = rowId(this.rowCount, this.options.idsAfter);
        this.isNumbered = true;
      }
      // The lack of an id is then not the cause: its probabilities are in a field of another name.
      if (record.id == null && this.role !== 'labels' && Object.values(record).some(holdsProbabilities))
        throw nothingFound(this.options, 'predictions', record);
      if (hasProbs && this.role === 'predictions') delete (record as { label?: unknown }).label;
    }
    addRecord(batch, this.line, record);
  }

  /** Any other field might be the id, under a name that is not known. */
  private isBareLabel(record: InputRecord): boolean {
    return Object.keys(record).every(
      (key) => key === this.options.labelColumn || ['label', 'samplerate'].includes(foldName(key)),
    );
  }
}

/** A preset describes the live stream, while the calibration file beside it holds Coverset's own records. */
function isHeldOutRow(value: unknown): boolean {
  return isObject(value) && 'probs' in value && 'label' in value;
}
