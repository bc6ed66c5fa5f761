import { FitTest, UNRELATED_CAUSES } from '../calibrate/alerts/fit-watch.js';
import { RecordError } from '../errors.js';
import { quote } from '../records/read-fields.js';
import { DEFAULT_MODEL, hasPrediction, readModel, type UncheckedRecord } from '../records/record-reader.js';
import type { Settings } from '../records/settings.js';
import { Tasks } from '../tasks/index.js';
import type { LabelledRecord } from '../tasks/task.js';

/** The sample ends at whichever comes first. */
const MOST_PREDICTIONS = 10_000;
const MOST_VALUES = 2_000_000;

/** Labels that come before their predictions may be in another order, so more of them are kept. */
const MOST_EARLY_LABELS = 200_000;

/** Keeps an input's first predictions and their labels, to see whether they belong together. */
export class FitCheck {
  private readonly predictions: UncheckedRecord[] = [];
  private readonly ids = new Set<string>();
  private readonly labels = new Map<string, unknown>();
  private values = 0;
  private recordsSinceFull = 0;

  constructor(private readonly settings: Settings) {}

  /** The record is kept, so it must not be written over. */
  add(record: UncheckedRecord): void {
    const isFull = this.predictions.length >= MOST_PREDICTIONS || this.values >= MOST_VALUES;
    const isPrediction = hasPrediction(record);
    if (isFull && (isPrediction || ++this.recordsSinceFull > MOST_EARLY_LABELS)) return;
    const id = typeof record.id === 'object' ? '' : String(record.id);
    if (isPrediction) {
      this.predictions.push(record);
      this.ids.add(id);
      this.values += (record.probs as ArrayLike<number>)?.length ?? Object.keys(record.probs ?? []).length;
    }
    if (record.label != null && (this.ids.has(id) || this.labels.size < MOST_EARLY_LABELS))
      this.labels.set(id, record.label);
  }

  /** A sentence or two for each model whose predictions and labels do not. */
  findings(): string[] {
    const tasks = new Tasks(this.settings);
    const models = new Map<string, { test: FitTest; sample: LabelledRecord[] }>();
    for (const record of this.predictions) {
      try {
        const label = record.label ?? this.labels.get(typeof record.id === 'object' ? '' : String(record.id));
        if (label === undefined) continue;
        const model = readModel(record);
        const task = tasks.of(model);
        const truth = task.readLabel(label);
        const fit = task.fitOf(task.readPrediction(record, model), truth);
        if (fit.length === 0) continue;
        const seen = models.get(model) ?? { test: new FitTest(), sample: [] };
        models.set(model, seen);
        seen.test.add(fit);
        seen.sample.push({ record, truth });
      } catch (error) {
        // It is refused where it is used, with the cause.
        if (!(error instanceof RecordError)) throw error;
      }
    }
    return [...models].flatMap(([model, { test, sample }]) => {
      const whose = model === DEFAULT_MODEL ? 'The predictions' : `The predictions of model ${quote(model)}`;
      const better = tasks.of(model).betterReading?.(sample);
      if (!test.isUnrelated) return better ? `${whose} may be misread. ${better}.` : [];
      return (
        `${whose} fit their labels no better than chance: in ${sample.length} events, other events' labels fit as well. ` +
        `${better ?? UNRELATED_CAUSES}.`
      );
    });
  }
}
