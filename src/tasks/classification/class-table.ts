import { RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import type { ClassList } from '../../records/class-list.js';
import { quote } from '../../records/read-fields.js';
import type { SetStatus } from '../../records/records.js';
import type { Floor, ModelView, StratumView } from '../../records/thresholds.js';
import type { ClassRow } from './class-prediction.js';
import { byClassName, finiteOrNull } from './set-maker.js';

/** The thresholds of a row's columns at one alpha. */
export class ColumnThresholds {
  readonly values: Float64Array;
  readonly levels: Float64Array;
  /** As a set's record shows them all. Copying this is several times as fast as making it anew. */
  readonly byName: Record<string, number | null>;
  private readonly statuses: SetStatus[];
  /** Worked out again only when a class's status has changed, which is rare. */
  private overview: { warming: number[]; status: SetStatus } | undefined;

  constructor(
    width: number,
    private readonly classes: ClassList | undefined,
  ) {
    this.values = new Float64Array(width);
    this.levels = new Float64Array(width);
    this.byName = byClassName(this.values.keys(), classes, () => null);
    this.statuses = new Array(width).fill('warming');
  }

  /** The columns that are warming, and the status of the row's set. */
  get state(): { warming: readonly number[]; status: SetStatus } {
    if (this.overview) return this.overview;
    const { statuses } = this;
    const warming: number[] = [];
    for (let column = 0; column < statuses.length; column++)
      if (statuses[column] === 'warming') warming.push(column);
    const status = warming.length === statuses.length ? 'warming' : 'calibrated';
    this.overview = { warming, status: statuses.includes('unreachable') ? 'unreachable' : status };
    return this.overview;
  }

  /** The thresholds of these columns alone. */
  byNameOf(columns: readonly number[]): Record<string, number | null> {
    const { values, classes } = this;
    if (classes || columns.length === 0)
      return byClassName(columns, classes, (column) => finiteOrNull(values[column]));
    let highest = 0;
    for (let i = 0; i < columns.length; i++) highest = Math.max(highest, columns[i]);
    const record: Record<number, number | null> = {};
    // V8 keeps numbered properties in a list, which would otherwise grow again and again.
    record[highest] = null;
    for (let i = 0; i < columns.length; i++) record[columns[i]] = finiteOrNull(values[columns[i]]);
    return record;
  }

  set(column: number, threshold: number, level: number, status: SetStatus): void {
    this.values[column] = threshold;
    this.levels[column] = level;
    this.byName[this.classes?.names[column] ?? column] = finiteOrNull(threshold);
    if (status !== this.statuses[column]) this.overview = undefined;
    this.statuses[column] = status;
  }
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
  private floor: Floor;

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
    this.thresholds = Array.from({ length: alphas }, () => new ColumnThresholds(row.length, classes));
  }

  fits({ row, classes }: ClassRow): boolean {
    return classes === this.classes && row.length === this.columns.size;
  }

  /** Throws a RecordError if a class can have no window. */
  update(floor: Floor): void {
    const { calibration, columns } = this;
    if (floor !== this.floor) this.version = -Infinity;
    this.floor = floor;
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
    const { window } = stratum;
    const current = stratum.held(this.floor);
    const effectiveCount = Math.floor(window.effectiveCount);
    this.strata[column] = stratum;
    this.count += window.size - this.counts[column];
    this.effectiveCount += effectiveCount - this.effectiveCounts[column];
    this.counts[column] = window.size;
    this.effectiveCounts[column] = effectiveCount;
    for (let i = 0; i < this.thresholds.length; i++)
      this.thresholds[i].set(column, current.thresholds[i], current.levels[i], current.statuses[i]);
  }

  private pastLimit(): RecordError {
    return new RecordError(
      `model ${quote(this.model)} is past the limit of ${LIMITS.windowsPerModel} classes for --by class: calibrate without it, or by group`,
    );
  }
}
