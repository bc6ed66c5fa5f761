import { addComparison, type Comparisons } from '../../records/comparison.js';
import type { Correction, Outcome } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import { COUNTER_NAMES, type Tally, zeroCounters } from '../../records/tally.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import type { RowBudget } from './breakdown.js';
import { addToSums, ModelStatistics } from './model-statistics.js';
import { RecentQuantiles } from './recent-quantiles.js';
import type { ModelStatisticsState, StatisticsState } from './state.js';

/** Classes and groups with a row of their own, over all models. */
const MOST_ROWS = 10_000;
/** Many models share the room for history, and each gets a coarser one. */
const SPANS_PER_LEVEL = { most: 64, fewest: 4, shared: 1280 };
/** The share of delays that is sampled starts at all, and falls with the labels seen to this. */
const SMALLEST_DELAY_SHARE = 1 / 128;
const FULLY_SAMPLED_LABELS = 256;

/** The figures that people watch, in bounded room. Nothing here shapes a set. */
export class Statistics {
  counters = zeroCounters();
  /** These outlast forgotten models. */
  totals: StatisticsState['totals'] = {
    predictions: 0,
    setSizeSum: 0,
    labelled: 0,
    unlistedLabels: 0,
    weight: 0,
    coveredWeight: 0,
    withdrawn: 0,
    withdrawnUnlisted: 0,
  };
  delaysMs = new RecentQuantiles();
  readonly models = new Map<string, ModelStatistics>();
  comparisons: Comparisons = new Map();
  /** A report answers for every model of its run, however long that has been idle. */
  keepsForgotten = false;
  private readonly rowBudget: RowBudget = { left: MOST_ROWS };

  constructor(readonly settings: Settings) {}

  record(outcome: Outcome, calibration: ModelCalibration): void {
    const { totals } = this;
    const { draw } = outcome;
    addToSums(totals, outcome, 0, 1);
    if (outcome.score === Infinity) totals.unlistedLabels++;
    if (draw < SMALLEST_DELAY_SHARE || draw * totals.labelled < FULLY_SAMPLED_LABELS) {
      this.delaysMs.add(outcome.delayMs);
    }

    const model = this.open(outcome.model);
    const { most, fewest, shared } = SPANS_PER_LEVEL;
    const spansPerLevel = Math.max(fewest, Math.min(most, Math.floor(shared / this.models.size)));
    model.record(outcome, totals.labelled + totals.withdrawn, calibration, spansPerLevel);
  }

  correct(correction: Correction): void {
    const { before, after } = correction;
    const { totals } = this;
    addToSums(totals, before, 0, -1);
    if (after) addToSums(totals, after, 0, 1);
    else totals.withdrawn++;
    // Rounding must not leave a coverage above 1, or one that rests on no label.
    if (totals.labelled === 0) totals.weight = 0;
    totals.coveredWeight = Math.max(0, Math.min(totals.coveredWeight, totals.weight));
    totals.unlistedLabels += Number(after?.score === Infinity) - Number(before.score === Infinity);
    if (before.score === Infinity) totals.withdrawnUnlisted++;
    this.models.get(before.model)?.correct(correction);
  }

  absorb({ counters, models, comparisons }: Tally): void {
    for (const sums of comparisons.values()) addComparison(this.comparisons, sums);
    for (const name of COUNTER_NAMES) this.counters[name] += counters[name];
    for (const [model, traffic] of models) {
      this.totals.predictions += traffic.predictions;
      this.totals.setSizeSum += traffic.setSizeSum;
      this.open(model).absorb(traffic);
    }
  }

  forget(model: string): void {
    const figures = this.models.get(model);
    if (!figures) return;
    figures.isForgotten = true;
    if (this.keepsForgotten) return;
    figures.release();
    this.models.delete(model);
    for (const [pair, { sides }] of this.comparisons)
      if (sides.some((side) => side.model === model)) this.comparisons.delete(pair);
  }

  /** For reading only. A model that has had nothing but a warm start has an empty one. */
  statisticsOf(model: string): ModelStatistics {
    return this.models.get(model) ?? this.make(model);
  }

  save(): StatisticsState {
    const live = [...this.models].filter(([, model]) => !model.isForgotten);
    return {
      counters: this.counters,
      totals: this.totals,
      delaysMs: this.delaysMs.state,
      comparisons: this.comparisons,
      models: new Map(live.map(([name, model]) => [name, model.save()])),
    };
  }

  restore({ counters, totals, delaysMs, models, comparisons }: StatisticsState): void {
    this.comparisons = comparisons;
    this.counters = counters;
    this.totals = totals;
    this.delaysMs = new RecentQuantiles(delaysMs);
    for (const [name, state] of models) this.models.set(name, this.make(name, state));
  }

  private open(name: string): ModelStatistics {
    let model = this.models.get(name);
    if (!model) {
      model = this.make(name);
      this.models.set(name, model);
    }
    model.isForgotten = false;
    return model;
  }

  private make(model: string, state?: ModelStatisticsState): ModelStatistics {
    return new ModelStatistics(this.settings.forModel(model), this.rowBudget, state);
  }
}
