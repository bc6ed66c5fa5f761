import type { Alert } from '../../records/alert.js';
import type { Judged } from '../../records/summary.js';
import type { Run, ShownSummary } from '../frame.js';
import type { View } from './view.js';

/** All that the figures on the page are drawn from. */
export interface Scene {
  summary: ShownSummary;
  view: View;
  /** Only in a report. */
  run: Run | undefined;
  /** The service's clock, on a live page. */
  nowMs: number | undefined;
  /** The service is out of reach or not ready, so `nowMs` may be long past. */
  isStale: boolean;
  /** How old the figures are, on a live page whose service has fallen behind its input. */
  behindMs: number | undefined;
  hasTimes: boolean;
  /** Paper cannot be scrolled, unfolded or asked for another model, so it gets everything. */
  isPrinting: boolean;
  /** The label that the pointer is over, in any chart. */
  pointedLabel: number | undefined;
}

export function alertsOf({ alerts }: ShownSummary, model: string): Alert[] {
  return alerts.filter((alert) => alert.model === undefined || alert.model === model);
}

/** Whether the whole interval lies below the target. */
export function isShort({ high }: Judged, alpha: number): boolean {
  return high < 1 - alpha;
}
