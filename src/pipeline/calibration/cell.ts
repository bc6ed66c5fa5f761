import { Guard } from '../../conformal/guard.js';
import { RollingWindow, type WindowState } from '../../conformal/window.js';
import type { Outcome } from '../events.js';
import type { SetStatus } from '../records.js';
import type { Settings } from '../settings.js';

/** What the Predictor needs from one window. Each list has an entry for each alpha. */
export interface Cut {
  thresholds: number[];
  statuses: SetStatus[];
  levels: number[];
}

export interface CellState {
  window: WindowState;
  guards: [alpha: number, level: number][];
}

/** One window and its guards: a whole model's, or one class's or group's. */
export class Cell {
  readonly window: RollingWindow;
  private readonly guards: Guard[];
  private currentCut: Cut | undefined;

  constructor(private readonly settings: Settings) {
    this.window = new RollingWindow(settings.window);
    this.guards = settings.missRates.map(({ alpha }) => new Guard(alpha));
  }

  /** A cut is never changed once made, so tickets may keep its lists. */
  get cut(): Cut {
    this.currentCut ??= this.makeCut();
    return this.currentCut;
  }

  add(score: number, weight: number): void {
    this.window.add(score, weight);
    this.currentCut = undefined;
  }

  record({ score, weight, misses, levels, warming }: Outcome): void {
    this.add(score, weight);
    if (!this.settings.guard || warming) return;
    for (let i = 0; i < levels.length; i++) {
      this.guards[i].update((misses & (1 << i)) !== 0, levels[i], this.window.size);
    }
  }

  save(): CellState {
    const guards = this.settings.missRates.map(({ alpha }, i): [number, number] => [
      alpha,
      this.guards[i].save(),
    ]);
    return { window: this.window.save(), guards };
  }

  restore(state: CellState): void {
    this.window.restore(state.window);
    for (const [savedAlpha, level] of this.settings.guard ? state.guards : []) {
      this.guards[this.settings.missRates.findIndex(({ alpha }) => alpha === savedAlpha)]?.restore(level);
    }
  }

  private makeCut(): Cut {
    const { window, guards } = this;
    const { missRates } = this.settings;
    const cut: Cut = { thresholds: [], statuses: [], levels: [] };
    for (let i = 0; i < missRates.length; i++) {
      const plain = window.threshold(missRates[i]);
      const level = guards[i].levelInUse;
      cut.thresholds.push(
        level < missRates[i].alpha ? Math.max(plain, window.cappedThreshold(level)) : plain,
      );
      cut.statuses.push(
        plain < Infinity ? 'calibrated' : window.isWarming(missRates[i]) ? 'warming' : 'unreachable',
      );
      cut.levels.push(level);
    }
    return cut;
  }
}
