import type { SetSelector } from '../../conformal/sets/sets.js';
import type { ClassList } from '../../records/class-list.js';
import { isWouldBeDecision, type Ticket } from '../../records/events.js';
import { profileOfSet } from '../../records/profile.js';
import type { ClassName, PredictionSet, SetAtAlpha } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { ModelView, StratumView, Thresholds } from '../../records/thresholds.js';
import { stratumFor } from '../stratum-for.js';
import { BorderlineFinder } from './borderline.js';
import type { ClassPrediction } from './class-prediction.js';

export interface SetMaker {
  /**
   * Fills in the ticket's sets, levels, profile and effective count. The selector has been started on its row.
   * A would-be decision is in every set. Throws a RecordError past the limit on windows.
   */
  make(ticket: Ticket<ClassPrediction>, calibration: ModelView, u: number): PredictionSet;
  /** The stratum that calibrates the row, or that of each column. */
  strataFor(ticket: Ticket<ClassPrediction>, calibration: ModelView): StratumView | StratumView[];
}

export function nameAll(columns: readonly number[], classes: ClassList | undefined): ClassName[] {
  return classes ? columns.map((column) => classes.names[column]) : columns.slice();
}

export function byClassName<Value>(
  columns: Iterable<number>,
  classes: ClassList | undefined,
  valueAt: (column: number) => Value,
): Record<string, Value> {
  const record: Record<string, Value> = {};
  for (const column of columns) {
    const name = classes ? classes.names[column] : column;
    const value = valueAt(column);
    if (name !== '__proto__') record[name] = value;
    else Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true });
  }
  return record;
}

export function finiteOrNull(threshold: number): number | null {
  return threshold < Infinity ? threshold : null;
}

/** Makes sets where one threshold serves all of a row's classes: the model's, its group's or its band's. */
export class SharedThresholdSetMaker implements SetMaker {
  private readonly borderline: BorderlineFinder;

  constructor(
    private readonly settings: Settings,
    private readonly selector: SetSelector,
  ) {
    this.borderline = new BorderlineFinder(settings, selector.ranking);
  }

  make(ticket: Ticket<ClassPrediction>, calibration: ModelView, u: number): PredictionSet {
    const { selector, settings } = this;
    const { id, model, body } = ticket;
    const { classes } = body;
    const stratum = this.strataFor(ticket, calibration);
    const { window } = stratum;
    const current = calibration.thresholdsOf(stratum, ticket.sequence - 1);
    const { thresholds } = current;
    const sets = new Array<number[]>(thresholds.length);
    const fewest = Number(isWouldBeDecision(ticket));
    for (let i = 0; i < sets.length; i++)
      sets[i] = selector.leadingColumns(Math.max(fewest, selector.sizeAt(thresholds[i], u)));
    const set: PredictionSet = {
      id,
      model,
      set: nameAll(sets[0], classes),
      alpha: settings.missRates[0].alpha,
      threshold: finiteOrNull(thresholds[0]),
      calibrationCount: window.size,
      status: current.statuses[0],
      settings: settings.record.id,
    };
    if (sets.length > 1) set.more = this.more(sets, current, classes);
    body.sets = sets;
    this.borderline.find(body, thresholds[0]);
    body.levels = current.levels;
    ticket.profile = profileOfSet(set.set, current.relativeLevel);
    ticket.effectiveCount = Math.floor(window.effectiveCount);
    return set;
  }

  strataFor(ticket: Ticket<ClassPrediction>, calibration: ModelView): StratumView {
    return stratumFor(ticket, calibration);
  }

  private more(sets: number[][], current: Thresholds, classes: ClassList | undefined): SetAtAlpha[] {
    const more: SetAtAlpha[] = [];
    for (let i = 1; i < sets.length; i++) {
      more.push({
        alpha: this.settings.missRates[i].alpha,
        set: nameAll(sets[i], classes),
        threshold: finiteOrNull(current.thresholds[i]),
        status: current.statuses[i],
      });
    }
    return more;
  }
}
