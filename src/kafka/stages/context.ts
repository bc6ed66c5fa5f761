import { UnavailableError } from '../../errors.js';
import type { Alert } from '../../records/alert.js';
import type { Answer } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { KafkaClient, Log } from '../client/types.js';
import type { SizeLimits } from '../topics/size-limits.js';
import type { Topics } from '../topics/topics.js';

/** A dead writer's open transaction stalls its readers for this long, and its partitions wait as long. */
export const TIMEOUT_MS = 10_000;

/** Hears what this one instance does. */
export interface InstanceObserver {
  answered(sets: readonly Answer[], latenciesMs: readonly number[]): void;
  refused(refusal: { reason: string; source: string }): void;
  alerted?(alert: Alert): void;
  setLag(stage: string, records: number): void;
  /** Its figures take in all of the deployment's input up to this time. */
  setCompleteUntil?(timeMs: number | undefined): void;
}

/** What every stage needs. */
export interface Context {
  appId: string;
  client: KafkaClient;
  topics: Topics;
  sizeLimits: SizeLimits;
  settings: Settings;
  log: Log;
  instance: InstanceObserver | undefined;
  /** Aborts when the service is to stop. */
  signal: AbortSignal;
}

/** As much of it as reading the outcomes needs, which a command can do outside the service. */
export interface FoldContext extends Pick<Context, 'client' | 'settings' | 'log' | 'signal'> {
  topics: Pick<Topics, 'outcomes' | 'snapshots' | 'joinPartitions'>;
  instance?: InstanceObserver;
}

export function throwIfStopping({ signal }: FoldContext): void {
  if (signal.aborted) throw new UnavailableError('The service is stopping.');
}
