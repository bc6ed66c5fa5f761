import { RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import type { ClassList } from '../../records/class-list.js';
import { quote } from '../../records/read-fields.js';
import type { ModelView, StratumView } from '../../records/thresholds.js';
import type { ClassRow } from './class-prediction.js';

/** The thresholds of a row's columns at one alpha. */
export interface ColumnThresholds {
  values: number[];
  /** The columns with each of these statuses. */
  warming: Set<number>;
  unreachable: Set<number>;
}

/**
 * A model's class thresholds, laid out in the order of a row's columns. It follows the model's changes one
 * class at a time, so that a label costs the same however many classes there are.
 */
export class ClassTable {
  readonly strata: StratumView[] = [];
  /** One for each alpha. */
  readonly thresholds: ColumnThresholds[];
  /** Over all the columns: their windows' sizes and effective counts. */
  count = 0;
  effectiveCount = 0;
  private readonly counts: number[];
  private readonly effectiveCounts: number[];
  private readonly classes: ClassList | undefined;
  private readonly columns: Map<string, number>;
  private version = -Infinity;

  /** Throws a RecordError if the row has classes past the limit. */
  constructor(
    private readonly calibration: ModelView,
    private readonly model: string,
    { row, classes }: ClassRow,
    alphas: number,
  ) {
    this.classes = classes;
    if (row.length > LIMITS.windowsPerModel) throw this.pastLimit();
    const names = classes?.names ?? Array.from(row, (_, column) => String(column));
    this.columns = new Map(names.map((name, column) => [name, column]));
    this.counts = names.map(() => 0);
    this.effectiveCounts = names.map(() => 0);
    this.thresholds = Array.from({ length: alphas }, () => ({
      values: names.map(() => Infinity),
      warming: new Set(),
      unreachable: new Set(),
    }));
  }

  fits({ row, classes }: ClassRow): boolean {
    return classes === this.classes && row.length === this.columns.size;
  }

  /** Throws a RecordError if a class can have no window. */
  update(): void {
    const { calibration, columns } = this;
    if (this.version === calibration.changes.version) return;
    const changed = calibration.changes.since(this.version);
    if (calibration.isFull && ![...columns.keys()].every((name) => calibration.hasRoomFor(name))) {
      throw this.pastLimit();
    }
    for (const name of changed ?? columns.keys()) {
      const column = columns.get(name);
      if (column !== undefined) this.updateColumn(column, calibration.stratumOf(name));
    }
    this.version = calibration.changes.version;
  }

  private updateColumn(column: number, stratum: StratumView): void {
    const { current, window } = stratum;
    const effectiveCount = Math.floor(window.effectiveCount);
    this.strata[column] = stratum;
    this.count += window.size - this.counts[column];
    this.effectiveCount += effectiveCount - this.effectiveCounts[column];
    this.counts[column] = window.size;
    this.effectiveCounts[column] = effectiveCount;
    for (let i = 0; i < this.thresholds.length; i++) {
      const atAlpha = this.thresholds[i];
      const status = current.statuses[i];
      if (atAlpha.values[column] === Infinity) {
        atAlpha.warming.delete(column);
        atAlpha.unreachable.delete(column);
      }
      if (status !== 'calibrated') atAlpha[status].add(column);
      atAlpha.values[column] = current.thresholds[i];
    }
  }

  private pastLimit(): RecordError {
    return new RecordError(
      `model ${quote(this.model)} is past the limit of ${LIMITS.windowsPerModel} classes for --by class: calibrate without it, or by group`,
    );
  }
}
