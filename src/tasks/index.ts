import type { ByteReader } from '../codec/bytes.js';
import { FORMAT_VERSION } from '../codec/envelope.js';
import { type KeptTicket, readStoredTicket } from '../codec/tickets.js';
import { RecordError } from '../errors.js';
import type { Ticket, Truth } from '../records/events.js';
import type { TaskName } from '../records/options.js';
import { readTicket, type UncheckedRecord } from '../records/record-reader.js';
import type { Settings } from '../records/settings.js';
import { Classification } from './classification/classification.js';
import { readOldTicket } from './classification/old-tickets.js';
import type { Prediction, Task } from './task.js';

export { readOldTicket };

const TASKS: Record<TaskName, new (settings: Settings) => Task> = {
  classification: Classification,
};

/** The task of each model. Each holds scratch memory, so every machine has its own. */
export class Tasks {
  private readonly tasks = new Map<Settings, Task>();
  /** One of each kind that some model has. */
  private readonly kinds: Task[];

  constructor(readonly settings: Settings) {
    const all = [settings, ...Object.keys(settings.models ?? {}).map(settings.forModel)];
    for (const own of all) this.tasks.set(own, new TASKS[own.task](own));
    const firstOfKind = all.filter((own) => own === all.find(({ task }) => task === own.task));
    this.kinds = firstOfKind.map((own) => this.tasks.get(own) as Task);
  }

  of(model: string): Task {
    return this.tasks.get(this.settings.forModel(model)) as Task;
  }

  /** Returns a ticket that has yet to be answered, and is valid until the next is read. Throws a RecordError. */
  readTicket(record: UncheckedRecord, timeMs: number, id?: string): Ticket<Prediction> {
    return readTicket(record, timeMs, this.readBody, id);
  }

  /** Throws a RecordError if no model could have such a label. */
  readonly readTruth = (label: unknown): Truth => {
    let refusal: unknown;
    for (const task of this.kinds) {
      try {
        return task.readLabel(label);
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
        refusal ??= error;
      }
    }
    throw refusal;
  };

  private readonly readBody = (record: UncheckedRecord, model: string): Prediction =>
    this.of(model).readPrediction(record, model);
}

/** Reads a ticket of any format that lies by itself, and so with its id. */
export function readAnyTicket(reader: ByteReader): KeptTicket {
  return reader.version < FORMAT_VERSION ? readOldTicket(reader, reader.text()) : readStoredTicket(reader);
}
