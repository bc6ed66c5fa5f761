import { borrowedDoubt, borrowersOf } from '../../../src/calibrate/figures/borrowed-labels.js';
import { isDoubted } from '../../../src/calibrate/ledger/due.js';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import type { PipelineOptions } from '../../../src/records/options.js';
import type { PredictionSet } from '../../../src/records/records.js';
import type { Summary } from '../../../src/records/summary.js';
import { type Row, randomFor } from '../rows.js';
import { mean } from '../simulate.js';

/** People who label events while they are offered only the set. */
export interface Reviewing {
  /** What they do where the true class is not offered: nothing, or pick the likeliest class that is. */
  otherwise: 'skip' | 'pick';
  /** The share of those events in which they look outside the set, and find the truth. */
  looksOutside: number;
  /** They are offered only the set from this event, and up to that one. */
  from?: number;
  to?: number;
  /** From this event on, an audit shows them every class. */
  auditsFrom?: number;
  /** How many predictions a label takes. */
  delay?: number;
}

export interface Reviewed {
  sets: PredictionSet[];
  summary: Summary;
  /** The true coverage and the mean size of the sets from this event on. */
  coverageFrom(event: number): number;
  sizeFrom(event: number): number;
  /** The true coverage of the sets that the summary's figures are about. */
  trustedCoverage: number;
}

/** Whether each of a model's events is left out of its figures, because its label could not be trusted. */
export function doubtedIn(classifier: RollingConformalClassifier, model: string): (event: number) => boolean {
  const { statistics } = classifier.pipeline.calibrator;
  const { ledger } = statistics.statisticsOf(model);
  const { periods, reviewers } = ledger.state;
  const lender = borrowersOf(statistics).find(([own]) => own === model)?.[1];
  const doubt = (lender && borrowedDoubt(statistics, model, lender)) || reviewers;
  return (event) =>
    isDoubted(
      ledger,
      periods.findLastIndex(({ from }) => from <= event + 1),
      doubt,
    );
}

/** A decided event gets no label. */
export function review(rows: Row[], options: PipelineOptions, reviewing: Reviewing): Reviewed {
  const { otherwise, looksOutside, from = 0, to = Infinity, auditsFrom = Infinity, delay = 100 } = reviewing;
  const classifier = new RollingConformalClassifier(options);
  const random = randomFor(`reviewers ${options.seed}`);
  const sets: PredictionSet[] = [];
  for (const [event, { probs }] of rows.entries()) {
    sets.push(classifier.predict({ id: event, probs }));
    const id = event - delay;
    if (id < 0 || sets[id].decision != null) continue;
    const { set, audit } = sets[id];
    const { label } = rows[id];
    const seesAll = id < from || id >= to || (audit && id >= auditsFrom) || random() < looksOutside;
    if (seesAll || set.includes(label)) classifier.observe({ id, label });
    else if (otherwise === 'pick' && set.length > 0) classifier.observe({ id, label: set[0] });
  }
  const summary = classifier.summary();
  void classifier.close();
  const covered = sets.map(({ set }, id) => Number(set.includes(rows[id].label)));
  const isLeftOut = doubtedIn(classifier, 'default');
  return {
    sets,
    summary,
    coverageFrom: (event) => mean(covered.slice(event)),
    trustedCoverage: mean(covered.filter((_, id) => !isLeftOut(id))),
    sizeFrom: (event) => mean(sets.slice(event).map(({ set }) => set.length)),
  };
}
