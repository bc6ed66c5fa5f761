import type { Position } from '../../client/types.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';

const SMALLEST_STEP = 200;
const STEP_SHARE_OF_SEEN = 1 / 4;
const LONGEST_WAIT_MS = 10_000;
const SUSPENSION_MS = 60_000;

/**
 * Without this, a backlog would be answered whole before its labels could calibrate, and all its sets would be
 * `warming`. While a model's window is not full, a round answers only so many of its predictions, and then waits for
 * the join. That allowance grows with the model's traffic, so a model that gets no labels is soon no longer held back.
 * A stream without lag never reaches it.
 */
export class Pacer {
  taskCount = 1;
  private heldBack = false;
  private suspendedUntilMs = 0;
  private readonly written = new Map<number, number>();

  constructor(private readonly calibration: CalibrateStage) {}

  /** How many of a model's predictions one task may answer in this round. */
  allowance(model: string): number {
    const { calibrator } = this.calibration;
    const { pooled, predictions, settings } = calibrator.calibrationOf(model);
    if (pooled.window.size >= settings.window || performance.now() < this.suspendedUntilMs) return Infinity;
    return Math.ceil(Math.max(SMALLEST_STEP, predictions * STEP_SHARE_OF_SEEN) / this.taskCount);
  }

  noteHeldBack(): void {
    this.heldBack = true;
  }

  noteWritten({ partition, offset }: Position): void {
    this.written.set(partition, Math.max(offset, this.written.get(partition) ?? 0));
  }

  async beforeRound(taskCount: number): Promise<void> {
    this.taskCount = Math.max(1, taskCount);
    if (!this.heldBack) return;
    this.heldBack = false;
    const { calibration, written } = this;
    const isJoined = (): boolean =>
      [...written].every(
        ([partition, offset]) => (calibration.fold.joinOffsets.get(partition) ?? 0) >= offset,
      );
    // Sets must keep flowing while a join partition recovers.
    if (!(await calibration.until(isJoined, LONGEST_WAIT_MS)))
      this.suspendedUntilMs = performance.now() + SUSPENSION_MS;
  }
}
