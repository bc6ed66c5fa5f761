import type { ByteReader } from '../codec/bytes.js';
import { FORMAT_VERSION } from '../codec/envelope.js';
import { type KeptTicket, readStoredTicket } from '../codec/tickets.js';
import type { RollingWindow } from '../conformal/window/window.js';
import { RecordError } from '../errors.js';
import type { AnyTruth, Ticket } from '../records/events.js';
import { TASK_NAMES, type TaskName } from '../records/options.js';
import { readTicket, type UncheckedRecord } from '../records/record-reader.js';
import { resolveSettings, type Settings } from '../records/settings.js';
import type { Learner } from '../records/thresholds.js';
import { Classification } from './classification/classification.js';
import { readOldTicket } from './classification/old-tickets.js';
import { MultiLabel } from './multi-label/multi-label.js';
import { IntervalLearner } from './regression/interval-learner.js';
import { describeForecast, Regression } from './regression/regression.js';
import type { Prediction, Task } from './task.js';

export { describeForecast, readOldTicket };

const TASKS: Record<TaskName, new (settings: Settings) => Task> = {
  classification: Classification,
  regression: Regression,
  'multi-label': MultiLabel,
};

/** Undefined for a task that leaves a stratum's adapting to the guard. `window` is the stratum's own. */
export function newLearner(
  settings: Pick<Settings, 'window' | 'missRates'> & { task?: TaskName },
  window: RollingWindow,
): Learner | undefined {
  return settings.task === 'regression' ? new IntervalLearner(settings, window) : undefined;
}

/** The task of each model. Each holds scratch memory, so every machine has its own. */
export class Tasks {
  private readonly tasks = new Map<Settings, Task>();
  /** One of each kind that some model has. */
  private readonly kinds: Task[];
  private readonly kindNames: TaskName[];

  constructor(readonly settings: Settings) {
    const all = [settings, ...Object.keys(settings.models ?? {}).map(settings.forModel)];
    for (const own of all) this.tasks.set(own, new TASKS[own.task](own));
    const firstOfKind = all.filter((own) => own === all.find(({ task }) => task === own.task));
    this.kinds = firstOfKind.map((own) => this.tasks.get(own) as Task);
    this.kindNames = firstOfKind.map(({ task }) => task);
  }

  of(model: string): Task {
    return this.tasks.get(this.settings.forModel(model)) as Task;
  }

  /** Returns a ticket that has yet to be answered, and is valid until the next is read. Throws a RecordError. */
  readTicket(record: UncheckedRecord, timeMs: number, id?: string): Ticket<Prediction> {
    return readTicket(record, timeMs, this.readBody, id);
  }

  /** Throws a RecordError if no model could have such a label. */
  readonly readTruth = (label: unknown): AnyTruth => {
    let refusal: unknown;
    for (const task of this.kinds) {
      try {
        const truth = task.readLabel(label);
        return typeof truth === 'number' && this.kinds.length > 1 ? String(truth) : truth;
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
        refusal ??= error;
      }
    }
    throw withTaskAdvice(refusal, this.kindNames, (task) => task.readLabel(label));
  };

  /** For a label that is known to be this model's. Throws a RecordError. */
  readTruthFor(model: string, label: unknown): AnyTruth {
    try {
      return this.of(model).readLabel(label);
    } catch (error) {
      throw withTaskAdvice(error, [this.settings.forModel(model).task], (task) => task.readLabel(label));
    }
  }

  private readonly readBody = (record: UncheckedRecord, model: string): Prediction => {
    try {
      return this.of(model).readPrediction(record, model);
    } catch (error) {
      const tried = [this.settings.forModel(model).task];
      throw withTaskAdvice(error, tried, (task) => task.readPrediction(record, model));
    }
  };
}

/** One of each task, with its default settings. Each is made when it is first asked. */
const defaultTasks: Partial<Record<TaskName, Task>> = {};

/** Adds to a refusal the task that would have read the value, if one that has not been tried would. */
function withTaskAdvice(error: unknown, tried: readonly TaskName[], read: (task: Task) => unknown): unknown {
  if (!(error instanceof RecordError)) return error;
  for (const name of TASK_NAMES) {
    if (tried.includes(name)) continue;
    defaultTasks[name] ??= new TASKS[name](resolveSettings({ task: name }));
    try {
      read(defaultTasks[name]);
      return new RecordError(`${error.message} (--task ${name} reads such records)`);
    } catch (other) {
      if (!(other instanceof RecordError)) throw other;
    }
  }
  return error;
}

/** Reads a ticket of any format that lies by itself, and so with its id. */
export function readAnyTicket(reader: ByteReader): KeptTicket {
  return reader.version < FORMAT_VERSION ? readOldTicket(reader, reader.text()) : readStoredTicket(reader);
}
