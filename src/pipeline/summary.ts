import type { Alert } from './alerts/types.js';
import type { Calibrator } from './calibrator.js';
import type { Counters } from './tally.js';

/** Totals since the start, warming sets included. */
export interface Summary {
  predictions: number;
  labelled: number;
  refused: number;
  /** Null until a label has joined. */
  coverage: number | null;
  meanSetSize: number | null;
  counters: Counters & { unlistedLabels: number };
  alerts: Alert[];
}

export function summarize({ ledger, alerts }: Calibrator): Summary {
  const { counters, totals } = ledger;
  return {
    predictions: totals.predictions,
    labelled: totals.labelled,
    refused: counters.refused,
    coverage: totals.weight > 0 ? totals.coveredWeight / totals.weight : null,
    meanSetSize: totals.predictions > 0 ? totals.setSizeSum / totals.predictions : null,
    counters: { ...counters, unlistedLabels: totals.unlistedLabels },
    alerts: alerts.list(),
  };
}
