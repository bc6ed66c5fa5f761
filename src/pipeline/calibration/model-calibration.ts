import { LIMITS } from '../../limits.js';
import type { Outcome, SeedScore } from '../events.js';
import type { Settings } from '../settings.js';
import type { Traffic } from '../tally.js';
import { Bursts, type BurstsState } from './bursts.js';
import { Cell, type CellState, type Cut } from './cell.js';
import { ChangeFeed } from './change-feed.js';

/** Events with no group have a window of their own. No group can have this name. */
export const NO_GROUP = '';

/** A burst matters while it arrives if it is this share of a window. */
const LARGE_BURST_SHARE = 0.1;

export interface ModelCalibrationState {
  pooled: CellState;
  cells: Map<string, CellState>;
  bursts: BurstsState;
  labelled: number;
  predictions: number;
  conflicts: number;
  width: number | undefined;
  activeAtMs: number;
}

/** Everything that shapes one model's sets. */
export class ModelCalibration {
  /** Holds all of the model's scores. With `by`, it makes no sets. */
  readonly pooled: Cell;
  /** With `by`, a cell for each class or group that has had a score. */
  readonly cells = new Map<string, Cell>();
  readonly changes = new ChangeFeed();
  readonly bursts = new Bursts();
  labelled = 0;
  predictions = 0;
  conflicts = 0;
  /** How many columns its unnamed rows have. */
  width: number | undefined;
  /** When it last had a prediction or a label. */
  activeAtMs = 0;
  /** Stands for each class or group that has no cell. */
  private readonly empty: Cell;
  /** Includes every cell that is unreachable. */
  private readonly suspects = new Set<Cell>();

  constructor(private readonly settings: Settings) {
    this.pooled = new Cell(settings, settings.guard && !settings.by);
    this.empty = new Cell(settings, false);
  }

  get isFull(): boolean {
    return this.cells.size >= LIMITS.windowsPerModel;
  }

  /** For reading only. */
  cellOf(name: string): Cell {
    return this.cells.get(name) ?? this.empty;
  }

  /** The cut of one of its cells, for a prediction that follows this many. */
  cutOf(cell: Cell, predictions: number): Cut {
    const { guard, window } = this.settings;
    return guard && this.bursts.isArriving(predictions, LARGE_BURST_SHARE * window)
      ? cell.cutDuringBurst
      : cell.cut;
  }

  /** Whether this class or group has a window, or could be given one. */
  hasRoomFor(name: string): boolean {
    return !this.isFull || this.cells.has(name);
  }

  /** Returns the outcome's key within its burst. */
  record(outcome: Outcome): number {
    this.labelled++;
    const key = this.bursts.place(outcome, this.predictions + outcome.untallied);
    const burst = this.bursts.state.number;
    this.pooled.record(outcome, burst, key);
    this.noteUnlisted(this.pooled);
    const cell = this.cellToChange(outcome);
    if (cell) {
      cell.record(outcome, burst, key);
      this.noteUnlisted(cell);
    }
    return key;
  }

  /** Whether the score can be this model's, going by the width of its row. */
  fits({ width }: SeedScore): boolean {
    return width === undefined || width === (this.width ?? width);
  }

  seed(seed: SeedScore): void {
    this.width ??= seed.width;
    for (const cell of [this.pooled, this.cellToChange(seed)]) {
      if (!cell) continue;
      cell.add(seed.score, seed.weight);
      this.noteUnlisted(cell);
    }
  }

  absorb(traffic: Traffic): void {
    this.predictions += traffic.predictions;
    this.conflicts += traffic.conflicts;
    this.width ??= traffic.width;
  }

  /** Whether some window has so many unlisted labels that no set can keep the promise. */
  checkUnreachable(): boolean {
    for (const cell of this.suspects) {
      if (cell.cut.statuses.includes('unreachable')) return true;
      this.suspects.delete(cell);
    }
    return false;
  }

  save(): ModelCalibrationState {
    const { labelled, predictions, conflicts, width, activeAtMs } = this;
    return {
      pooled: this.pooled.save(),
      cells: new Map(Array.from(this.cells, ([name, cell]) => [name, cell.save()])),
      bursts: this.bursts.state,
      labelled,
      predictions,
      conflicts,
      width,
      activeAtMs,
    };
  }

  /** On a new one. `kept` says which of the saved windows still mean what they did. */
  restore(
    { pooled, cells, bursts, ...counts }: ModelCalibrationState,
    kept: 'all' | 'pooled' | 'none',
  ): void {
    Object.assign(this, counts);
    this.bursts.state = bursts;
    if (kept === 'none') return;
    this.pooled.restore(pooled);
    this.noteUnlisted(this.pooled);
    for (const [name, saved] of kept === 'all' ? cells : []) {
      const cell = this.newCell(name);
      cell.restore(saved);
      this.noteUnlisted(cell);
    }
  }

  /** A label that was not listed opens a window only if it names one of the configured classes. */
  private cellToChange({ group, className, score }: SeedScore): Cell | undefined {
    const { by, classList } = this.settings;
    if (!by) return undefined;
    const name = by === 'class' ? className : (group ?? NO_GROUP);
    this.changes.note(name);
    const cell = this.cells.get(name);
    if (cell) return cell;
    const isUnknownClass = by === 'class' && score === Infinity && (classList?.columnOf(name) ?? -1) < 0;
    return isUnknownClass || !this.hasRoomFor(name) ? undefined : this.newCell(name);
  }

  private newCell(name: string): Cell {
    const cell = new Cell(this.settings);
    this.cells.set(name, cell);
    return cell;
  }

  private noteUnlisted(cell: Cell): void {
    if (cell.window.unlisted > 0) this.suspects.add(cell);
  }
}
