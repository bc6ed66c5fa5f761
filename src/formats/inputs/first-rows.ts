import { FitTest, predictionsOf } from '../../calibrate/alerts/fit-watch.js';
import { orRefusal } from '../../errors.js';
import { hasPrediction, type UncheckedRecord } from '../../records/record-reader.js';
import type { Settings } from '../../records/settings.js';
import { Tasks } from '../../tasks/index.js';
import type { FileReading, SampledRecord } from '../../tasks/task.js';
import { cellText } from '../tables/table.js';

/** The sample ends at whichever comes first. */
export const JUDGED_RECORDS = 10_000;
const MOST_VALUES = 2_000_000;

/** Wide rows cost more to look at, and a thousand of them show as much. */
const ENOUGH = { records: 1000, values: 200_000 };

/** Labels may come in another order than their predictions, so more of them are kept. */
const MOST_LABELS = 100_000;

/** Keeps an input's first predictions and their labels, for the mistakes that no single record shows. */
export class FirstRows {
  readonly labels = new Map<string, unknown>();
  private readonly predictions: SampledRecord[] = [];
  private readonly tasks: Tasks;
  private values = 0;

  constructor(settings: Settings) {
    this.tasks = new Tasks(settings);
  }

  get isFull(): boolean {
    const { length } = this.predictions;
    return length >= JUDGED_RECORDS || this.values >= (length < ENOUGH.records ? MOST_VALUES : ENOUGH.values);
  }

  /** The record is kept, so it must not be written over. `others` has any fields beside its own. */
  add(record: UncheckedRecord, others: object = record): void {
    if (!hasPrediction(record)) {
      if (record.label != null && this.labels.size < MOST_LABELS)
        this.labels.set(cellText(record.id), record.label);
    } else if (!this.isFull) {
      this.predictions.push({ record, others });
      this.values += (record.probs as ArrayLike<number>)?.length ?? Object.keys(record.probs ?? []).length;
    }
  }

  /** Why a file must be refused, with the remedy. */
  mistake(reading: Omit<FileReading, 'labels'>): string | undefined {
    const models = [...this.byModel()];
    const labels = models.length === 1 ? [...this.labels.values()] : [];
    return models
      .map(([model, sample]) => this.tasks.of(model).mistakeIn?.(sample, { ...reading, labels }))
      .find(Boolean);
  }

  /** A message for each model whose predictions and labels do not belong together. */
  misfits(): string[] {
    return [...this.byModel()].flatMap(([model, sample]) => {
      const task = this.tasks.of(model);
      const test = new FitTest();
      for (const { record, truth } of sample)
        if (truth !== undefined)
          orRefusal(() => test.add(task.fitOf(task.readPrediction(record, model), truth)));
      const better = task.betterReading?.(sample);
      if (test.isUnrelated) return test.describe(model, better);
      return better ? `${predictionsOf(model)} may be misread. ${better}.` : [];
    });
  }

  /** Those that can be read. The rest are refused where they are used, with the cause. */
  private byModel(): Map<string, SampledRecord[]> {
    const models = new Map<string, SampledRecord[]>();
    for (const { record, others } of this.predictions) {
      orRefusal(() => {
        const { model } = this.tasks.readTicket(record, 0, '');
        const task = this.tasks.of(model);
        const label = record.label ?? this.labels.get(cellText(record.id));
        const sampled = { record, others, truth: label === undefined ? undefined : task.readLabel(label) };
        models.get(model)?.push(sampled) ?? models.set(model, [sampled]);
      });
    }
    return models;
  }
}
