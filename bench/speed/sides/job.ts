import type { ScoreSettings } from '../../../src/conformal/options.js';
import type { PipelineOptions } from '../../../src/records/options.js';
import type { PoolFile } from '../harness/inputs.js';
import type { Quality } from '../harness/quality.js';

export type Rule = Pick<ScoreSettings, 'score' | 'setRule'>;

/** A side calibrates on the first `window` events, and is judged on the next `checked`. Those are also the batch. */
export interface Job {
  work: 'per-event' | 'late-labels' | 'batch' | 'window' | 'fast-paths' | 'small-operators';
  side: string;
  pool: PoolFile;
  window: number;
  checked: number;
  /** How many predictions wait for their labels at any time. */
  waiting?: number;
  /** A peer's rule, with the guard off, in place of the defaults. */
  rule?: Rule;
  options?: PipelineOptions;
  /** After so many events, the label of a recent one is corrected. */
  correctsEvery?: number;
}

export interface Work {
  quality?: Quality;
  /** Readies the next events, untimed. The function that it returns is timed, and says how many it did. */
  nextStep(): () => number | Promise<number>;
  close?(): Promise<void>;
}
