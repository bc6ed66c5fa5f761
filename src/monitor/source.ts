import type { DetailFilter, Summary } from '../calibrate/summarize.js';
import type { InstanceStats } from './instance-stats.js';

export interface Readiness {
  /** Whether this instance answers predictions. */
  ready: boolean;
  /** Why not. */
  reason?: string;
  /** Why labels or alerts are held up, on an instance that is ready. */
  stalled?: string;
  /** How the deployment's options differ from this instance's own, if they do. */
  overruled?: string;
}

/** What the monitor reads. It asks only while someone is looking. */
export interface MonitorSource {
  /** Undefined while the state is being restored. With many models, heeding the filter saves much. */
  summary(wantsDetail?: DetailFilter): Summary | undefined;
  instance: InstanceStats;
  readiness(): Readiness;
}
