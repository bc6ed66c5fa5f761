import { RecordError } from '../../../errors.js';
import { FirstRows } from '../../../formats/inputs/first-rows.js';
import { DELETION } from '../../../formats/types.js';
import type { Label } from '../../../records/events.js';
import { quote, readTimeMs } from '../../../records/read-fields.js';
import { checkIsRecord, hasLabel, readLabel, type UncheckedRecord } from '../../../records/record-reader.js';
import type { Settings } from '../../../records/settings.js';
import { matchTruth, readClassTruth } from '../../../tasks/classification/match-label.js';
import { PredictionReader } from '../../../tasks/classification/prediction-reader.js';

/** How many records of each kind are shown for one source. */
const SHOWN = 3;
const CLASSES_SHOWN = 5;

type Prediction = ReturnType<PredictionReader['peek']>;
type Kind = 'prediction' | 'label' | 'refused' | 'skipped';

/** What was found in one file or topic. */
export class SourceFindings {
  readonly counts: Record<Kind, number> = { prediction: 0, label: 0, refused: 0, skipped: 0 };
  readonly examples: string[] = [];
  /** Whether the sample is less than all that the source holds. */
  isPartial = false;
  possibleLabelColumns: string | undefined;

  constructor(readonly name: string) {}

  note(kind: Kind, place: string, describe: () => string): void {
    if (++this.counts[kind] <= SHOWN) this.examples.push(`${place}: ${kind}: ${describe()}`);
  }
}

/** Reads sample records with the pipeline's own checks, and sees whether their labels would join. */
export class Inspection {
  readonly sources: SourceFindings[] = [];
  readonly predictions = new Map<string, Prediction>();
  readonly labels: Label[] = [];
  readonly firstRows: FirstRows;
  private readonly reader: PredictionReader;

  constructor(private readonly settings: Settings) {
    this.firstRows = new FirstRows(settings);
    this.reader = new PredictionReader((model) => settings.forModel(model).classList);
  }

  get lacksGroups(): boolean {
    return (
      this.predictions.size > 0 && [...this.predictions.values()].every(({ group }) => group === undefined)
    );
  }

  addSource(name: string): SourceFindings {
    const source = new SourceFindings(name);
    this.sources.push(source);
    return source;
  }

  /** `read` gives the records of one line or message, or throws a RecordError. */
  inspect(source: SourceFindings, place: string, read: () => readonly UncheckedRecord[]): void {
    try {
      const records = read();
      if (records.length === 0)
        source.note('skipped', place, () =>
          records === DELETION ? 'it is a tombstone or a delete' : 'the preset or a filter leaves it out',
        );
      for (const record of records) this.inspectRecord(source, place, record);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      source.note('refused', place, () => error.message);
    }
  }

  /** Why a label would not calibrate the prediction of its id, if it would not. It is a miss, or else refused. */
  mismatchOf({ truth }: Label, prediction: Prediction): { reason: string; isRefused: boolean } | undefined {
    if (truth === undefined) return undefined;
    try {
      const match = matchTruth(truth, prediction, this.settings.forModel(prediction.model).classList);
      if (!match || match.column >= 0) return undefined;
      return { reason: `${quote(`${truth}`)} is not among ${describeRow(prediction)}`, isRefused: false };
    } catch (error) {
      if (error instanceof RecordError) return { reason: error.message, isRefused: true };
      throw error;
    }
  }

  private inspectRecord(source: SourceFindings, place: string, record: UncheckedRecord): void {
    checkIsRecord(record);
    this.firstRows.add(record);
    const timeMs = readTimeMs(record.time) ?? 0;
    if (record.probs != null) {
      const { id, model, group, body } = this.reader.read(record, timeMs);
      const prediction = { model, group, row: body.row.slice(), classes: body.classes, named: body.named };
      this.predictions.set(id, prediction);
      const inGroup = group === undefined ? '' : `, group ${quote(group)}`;
      source.note(
        'prediction',
        place,
        () => `id ${quote(id)}, model ${quote(model)}${inGroup}: ${describeRow(prediction)}`,
      );
    }
    if (hasLabel(record)) {
      const label = readLabel(record, timeMs, undefined, readClassTruth);
      this.labels.push(label);
      source.note(
        'label',
        place,
        () => `id ${quote(label.id)}: ${label.truth === undefined ? 'retracted' : quote(`${label.truth}`)}`,
      );
    }
  }
}

function describeRow({ row, classes }: Prediction): string {
  const likeliest = [...row.keys()].sort((a, b) => row[b] - row[a]).slice(0, CLASSES_SHOWN);
  const parts = likeliest.map(
    (column) =>
      `${classes ? quote(classes.names[column]) : `column ${column}`} ${Number(row[column].toPrecision(3))}`,
  );
  return parts.join(', ') + (row.length > CLASSES_SHOWN ? ` and ${row.length - CLASSES_SHOWN} more` : '');
}
