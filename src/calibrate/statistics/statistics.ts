import { addComparison, type Comparisons } from '../../records/comparison.js';
import type { Correction, Outcome } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import { COUNTER_NAMES, type Counters, type Tally, type Traffic, zeroCounters } from '../../records/tally.js';
import type { Ledger } from '../ledger/ledger.js';
import { FIRST_ALPHA } from '../ledger/period.js';
import { Reading } from '../ledger/reading.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import type { RowBudget } from './breakdown.js';
import { isUnlisted, ModelStatistics, type ModelStatisticsState } from './model-statistics.js';
import { RecentQuantiles, type RecentQuantilesState } from './recent-quantiles.js';

/** Truths and groups with a row of their own, over all models. */
const MOST_ROWS = 10_000;
/** Many models share the room for history and for periods, and each gets less. */
const SPANS_PER_LEVEL = { most: 64, fewest: 4, shared: 1280 };
const PERIODS = { most: 24, fewest: 8, shared: 1200 };
/** The share of delays that is sampled starts at all, and falls with the labels seen to this. */
const SMALLEST_DELAY_SHARE = 1 / 128;
const FULLY_SAMPLED_LABELS = 256;

/** How many predictions labels speak for, how many of those were covered, and how many others are unverified. */
export interface CoveredTraffic {
  verified: number;
  covered: number;
  unverified: number;
}

export interface StatisticsState {
  counters: Counters;
  totals: Statistics['totals'];
  delaysMs: RecentQuantilesState;
  models: Map<string, ModelStatisticsState>;
  comparisons: Comparisons;
}

/** Adds a model's sets, each at the first alpha of its time, and returns their coverage. */
export function addTraffic(sum: CoveredTraffic, total: Reading): number | null {
  const { counts, predictions, unverifiedShare, judgedShare } = total.estimate(({ alphas }) =>
    alphas.length > 0 ? FIRST_ALPHA : -1,
  );
  if (counts.count === 0) return null;
  // Whole predictions, as the model's own figures show them, so that a reader can work the sum out from those.
  const verified = Math.round(Math.round(predictions) * (1 - unverifiedShare) * judgedShare);
  const { weight, coveredWeight } = counts.save();
  sum.verified += verified;
  sum.covered += (coveredWeight * verified) / weight;
  sum.unverified += predictions * unverifiedShare;
  return counts.coverage;
}

/** What is counted of all models, in bounded room. */
export class Statistics {
  counters = zeroCounters();
  /** These outlast forgotten models. */
  totals = {
    predictions: 0,
    setSizeSum: 0,
    labelled: 0,
    unlistedLabels: 0,
    /** How many labels have been retracted from `labelled`, and how many have left `unlistedLabels`. */
    withdrawn: 0,
    withdrawnUnlisted: 0,
    forgotten: { verified: 0, covered: 0, unverified: 0 },
  };
  delaysMs = new RecentQuantiles();
  readonly models = new Map<string, ModelStatistics>();
  comparisons: Comparisons = new Map();
  /** A report answers for every model of its run, however long that has been idle. */
  keepsForgotten = false;
  private readonly rowBudget: RowBudget = { left: MOST_ROWS };

  constructor(readonly settings: Settings) {}

  /** For a model that is given a place. */
  ledgerOf(name: string): Ledger {
    const model = this.open(name);
    if (model.isForgotten) model.ledger.state.base = null;
    model.isForgotten = false;
    return model.ledger;
  }

  /** After the model's ledger and its calibration have taken the outcome. */
  record(outcome: Outcome, calibration: ModelCalibration): void {
    const { totals } = this;
    const { draw } = outcome;
    totals.labelled++;
    if (isUnlisted(outcome)) totals.unlistedLabels++;
    if (draw < SMALLEST_DELAY_SHARE || draw * totals.labelled < FULLY_SAMPLED_LABELS)
      this.delaysMs.add(outcome.delayMs);
    const atLabel = totals.labelled + totals.withdrawn;
    this.open(outcome.model).record(outcome, atLabel, calibration, this.shareOf(SPANS_PER_LEVEL));
  }

  correct(correction: Correction): void {
    const { before, after } = correction;
    const { totals } = this;
    totals.labelled -= Number(!after);
    totals.withdrawn += Number(!after);
    totals.unlistedLabels += Number(isUnlisted(after)) - Number(isUnlisted(before));
    if (isUnlisted(before)) totals.withdrawnUnlisted++;
    this.models.get(before.model)?.correct(correction);
  }

  absorb({ counters, comparisons }: Tally): void {
    for (const pair of comparisons.values()) addComparison(this.comparisons, pair);
    for (const name of COUNTER_NAMES) this.counters[name] += counters[name];
  }

  absorbTraffic(name: string, traffic: Traffic): void {
    const model = this.open(name);
    this.totals.predictions += traffic.predictions;
    this.totals.setSizeSum += traffic.setSizeSum;
    model.absorb(traffic);
    model.ledger.mostPeriods = this.shareOf(PERIODS);
  }

  forget(model: string): void {
    const figures = this.models.get(model);
    if (!figures) return;
    figures.isForgotten = true;
    if (this.keepsForgotten && (figures.counts.predictions > 0 || figures.counts.firstLabels.labelled > 0))
      return;
    addTraffic(this.totals.forgotten, Reading.of(figures.ledger, { labels: Infinity }));
    figures.release();
    this.models.delete(model);
    for (const [pair, { models }] of this.comparisons)
      if (models.includes(model)) this.comparisons.delete(pair);
  }

  /** For reading only. A model that is not known has an empty one. */
  statisticsOf(model: string): ModelStatistics {
    return this.models.get(model) ?? this.make(model);
  }

  save(): StatisticsState {
    const forgotten = { ...this.totals.forgotten };
    const models = new Map<string, ModelStatisticsState>();
    for (const [name, model] of this.models) {
      if (model.isForgotten) addTraffic(forgotten, Reading.of(model.ledger, { labels: Infinity }));
      else models.set(name, model.save());
    }
    const { counters, totals, delaysMs, comparisons } = this;
    return { counters, totals: { ...totals, forgotten }, delaysMs: delaysMs.state, comparisons, models };
  }

  restore({ delaysMs, models, ...sums }: StatisticsState): void {
    Object.assign(this, sums);
    this.delaysMs = new RecentQuantiles(delaysMs);
    for (const [name, state] of models) this.models.set(name, this.make(name, state));
  }

  private shareOf({ most, fewest, shared }: typeof PERIODS): number {
    return Math.max(fewest, Math.min(most, Math.floor(shared / this.models.size)));
  }

  private open(name: string): ModelStatistics {
    let model = this.models.get(name);
    if (!model) {
      model = this.make(name);
      this.models.set(name, model);
    }
    return model;
  }

  private make(model: string, state?: ModelStatisticsState): ModelStatistics {
    return new ModelStatistics(this.settings.forModel(model), this.rowBudget, state);
  }
}
