import { flag, mapOf, number, optional, struct, text, type ValueOf } from '../schema.js';
import { calibratorSchema } from './calibrator.js';

const clock = struct({
  nowMs: ['nowMs', number],
  wallMs: ['wallMs', number],
  /** Whether any prediction has stated its time, and the time of the last that did. */
  timed: ['timed', flag],
  predictedAtMs: ['predictedAtMs', number],
  /** When the first undated prediction came, by the wall clock, since dated ones last moved time on. */
  undatedSinceMs: ['undatedSinceMs', optional(number)],
});

/** What a state file holds ahead of its pages. */
export const savedStateSchema = struct({
  calibrator: ['calibrator', calibratorSchema],
  clock: ['clock', clock],
  recordsSinceTick: ['recordsSinceTick', number],
  heldOutRows: ['heldOutRows', number],
  numberedFiles: ['numberedFiles', mapOf(text, number), () => new Map()],
  firstPage: ['firstPage', number],
  pageCount: ['pageCount', number],
});
export type SavedState = ValueOf<typeof savedStateSchema>;
