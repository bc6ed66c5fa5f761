import { RecordError } from '../../../errors.js';
import { FirstRows } from '../../../formats/inputs/first-rows.js';
import { DELETION } from '../../../formats/types.js';
import type { Label } from '../../../records/events.js';
import { quote, readTimeMs } from '../../../records/read-fields.js';
import {
  checkIsRecord,
  hasLabel,
  hasPrediction,
  readGroup,
  readLabel,
  type UncheckedRecord,
} from '../../../records/record-reader.js';
import type { Settings } from '../../../records/settings.js';
import type { ClassRow } from '../../../tasks/classification/class-prediction.js';
import { Tasks } from '../../../tasks/index.js';

/** How many records of each kind are shown for one source. */
const SHOWN = 3;
const CLASSES_SHOWN = 5;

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
  readonly predictions = new Map<string, UncheckedRecord>();
  readonly labels: Label[] = [];
  readonly firstRows: FirstRows;
  private readonly tasks: Tasks;

  constructor(settings: Settings) {
    this.firstRows = new FirstRows(settings);
    this.tasks = new Tasks(settings);
  }

  get lacksGroups(): boolean {
    return (
      this.predictions.size > 0 &&
      [...this.predictions.values()].every((record) => readGroup(record) === undefined)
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
  mismatchOf({ truth }: Label, record: UncheckedRecord): { reason: string; isRefused: boolean } | undefined {
    if (truth === undefined) return undefined;
    try {
      const ticket = this.tasks.readTicket(record, 0);
      const task = this.tasks.of(ticket.model);
      // A label that stands for none has no fit.
      if (task.fitOf(ticket.body, truth).length === 0) return undefined;
      const { scores, truths } = task.holdOut(ticket, truth, ticket);
      if (scores[0] !== Infinity) return undefined;
      const name = typeof truth === 'string' ? truth : truths[0];
      return { reason: `${quote(name)} is not among ${describe(ticket.body, record)}`, isRefused: false };
    } catch (error) {
      if (error instanceof RecordError) return { reason: error.message, isRefused: true };
      throw error;
    }
  }

  private inspectRecord(source: SourceFindings, place: string, record: UncheckedRecord): void {
    checkIsRecord(record);
    this.firstRows.add(record);
    const timeMs = readTimeMs(record.time) ?? 0;
    if (hasPrediction(record)) {
      const { id, model, group, body } = this.tasks.readTicket(record, timeMs);
      this.predictions.set(id, record);
      const inGroup = group === undefined ? '' : `, group ${quote(group)}`;
      source.note(
        'prediction',
        place,
        () => `id ${quote(id)}, model ${quote(model)}${inGroup}: ${describe(body, record)}`,
      );
    }
    if (hasLabel(record)) {
      const label = readLabel(record, timeMs, undefined, this.tasks.readTruth);
      this.labels.push(label);
      source.note(
        'label',
        place,
        () => `id ${quote(label.id)}: ${label.truth === undefined ? 'retracted' : quote(`${label.truth}`)}`,
      );
    }
  }
}

function describe(body: object, record: object): string {
  if (!('row' in body)) return quote(Reflect.get(record, 'prediction'));
  const { row, classes } = body as ClassRow;
  const likeliest = [...row.keys()].sort((a, b) => row[b] - row[a]).slice(0, CLASSES_SHOWN);
  const parts = likeliest.map(
    (column) =>
      `${classes ? quote(classes.names[column]) : `column ${column}`} ${Number(row[column].toPrecision(3))}`,
  );
  return parts.join(', ') + (row.length > CLASSES_SHOWN ? ` and ${row.length - CLASSES_SHOWN} more` : '');
}
