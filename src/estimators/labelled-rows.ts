import { keepTicket } from '../codec/tickets.js';
import { ConfigError, RecordError } from '../errors.js';
import { Joiner } from '../join/joiner.js';
import { JoinStore } from '../join/store/join-store.js';
import { MemoryPageStore } from '../join/store/page-store.js';
import type { ClassList } from '../records/class-list.js';
import type { Ticket, Truth } from '../records/events.js';
import { quote, readId } from '../records/read-fields.js';
import { checkIsRecord, dateLabel, hasLabel, readLabel } from '../records/record-reader.js';
import type { FileLine } from '../records/records.js';
import { ClassPrediction } from '../tasks/classification/class-prediction.js';
import { matchTruth, readClassTruth } from '../tasks/classification/match-label.js';
import { PredictionReader } from '../tasks/classification/prediction-reader.js';
import type { LabelledRow } from './trial.js';

export interface JoinedRows {
  model: string;
  rows: LabelledRow[];
  unlabelled: number;
  /** Predictions that gave an id other probabilities than it had. Such an id is left out. */
  conflicts: number;
}

/** Collects a file's predictions and labels, in any order, and joins them by id once all are in. */
export class LabelledRows {
  private readonly reader: PredictionReader;
  /** Nothing expires, and pairs are read only at the end. */
  private readonly joiner = new Joiner(
    Number.MAX_VALUE,
    new JoinStore(new MemoryPageStore()),
    { pair: () => {}, amend: () => true },
    () => {},
  );
  private readonly models = new Set<string>();
  private predictions = 0;
  private rowsWithoutId = 0;

  /** Scores of different models never mix, so a file with several needs one chosen. */
  constructor(
    private readonly classesOf: (model: string) => ClassList | undefined,
    private readonly chosenModel: string | undefined,
  ) {
    this.reader = new PredictionReader(classesOf);
  }

  /** Throws a RecordError for a record that cannot be read. */
  add(record: unknown, line: FileLine): void {
    checkIsRecord(record);
    const needsNoId = record.id == null && record.probs != null && record.label != null;
    const id = needsNoId ? `\0${this.rowsWithoutId++}` : readId(record.id);
    const label = hasLabel(record) ? readLabel({ ...record, id }, 0, line, readClassTruth) : undefined;
    if (record.probs != null) this.addPrediction(this.reader.read(record, 0, id));
    if (!label) return;
    label.madeAtMs = undefined;
    this.joiner.addLabel(dateLabel(label, record, Date.now()));
  }

  /** The rows are in the order of their predictions. */
  join(refuse: (line: FileLine, reason: string) => void): JoinedRows {
    const { waitingPredictions: unlabelled, conflicts } = this.joiner.takeTally().counters;
    const joined: JoinedRows = { model: this.onlyModel(), rows: [], unlabelled, conflicts };
    const pairs = Array.from(
      this.joiner.pairsNewestFirst(),
      ([ticket, label]) => [keepTicket(ticket), label] as const,
    ).sort(([a], [b]) => a.sequence - b.sequence);
    for (const [ticket, label] of pairs) {
      try {
        const weight = 1 / (label.sampleRate ?? ticket.sampleRate ?? 1);
        const prediction = ClassPrediction.from(ticket.body);
        const match = matchTruth(label.truth as Truth, prediction, this.classesOf(joined.model));
        if (match) joined.rows.push({ ...match, probs: prediction.row.slice(), weight });
        else joined.unlabelled++;
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
        refuse(label.origin as FileLine, error.message);
      }
    }
    return joined;
  }

  private addPrediction(ticket: Ticket<ClassPrediction>): void {
    this.models.add(ticket.model);
    if (ticket.model !== (this.chosenModel ?? ticket.model)) return;
    ticket.sequence = ++this.predictions;
    this.joiner.addTicket(ticket);
  }

  private onlyModel(): string {
    const { chosenModel } = this;
    if (chosenModel !== undefined) {
      if (this.models.has(chosenModel)) return chosenModel;
      throw new ConfigError(`model ${quote(chosenModel)} made no prediction here${this.listModels()}`);
    }
    const [model, another] = this.models;
    if (model === undefined) throw new RecordError('there is no prediction to tune on');
    if (another !== undefined) throw new ConfigError(`choose one model with --model${this.listModels()}`);
    return model;
  }

  private listModels(): string {
    const models = [...this.models];
    return models.length > 0 ? `: there are predictions of ${models.slice(0, 10).map(quote).join(', ')}` : '';
  }
}
