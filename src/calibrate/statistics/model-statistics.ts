import type { Correction, Outcome } from '../../records/events.js';
import type { Settings } from '../../records/settings.js';
import type { LabelSums } from '../../records/summary.js';
import { SET_SIZE_BINS, type Traffic } from '../../records/tally.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { AlphaStatistics } from './alpha-statistics.js';
import type { RowBudget } from './breakdown.js';
import { DecisionStatistics } from './decision-statistics.js';
import { LABELS_PER_SPAN } from './history.js';
import type { ModelStatisticsState } from './state.js';

const MOST_EARLIER_ALPHAS = 4;

/** Counts the outcome's set at its alpha of this place, or takes it back. */
export function addToSums(sums: LabelSums, { weight, misses }: Outcome, at: number, sign: 1 | -1): void {
  sums.labelled += sign;
  sums.weight += sign * weight;
  if ((misses & (1 << at)) === 0) sums.coveredWeight += sign * weight;
}

/** One model's figures. */
export class ModelStatistics {
  readonly counts: ModelStatisticsState['counts'];
  /** For each of today's alphas, in their order. */
  readonly current: AlphaStatistics[];
  /** For the latest of those that are no longer promised, whose sets may still be waiting for labels. */
  readonly earlier: AlphaStatistics[];
  /** Only with `maxError`. */
  readonly decisions: DecisionStatistics | undefined;
  /** Its calibration is gone, and its figures are kept only for a report. */
  isForgotten = false;

  constructor(
    { missRates, maxError }: Settings,
    private readonly budget: RowBudget,
    state?: ModelStatisticsState,
  ) {
    this.counts = state?.counts ?? {
      predictions: 0,
      warming: 0,
      setSizeSum: 0,
      setSizes: SET_SIZE_BINS.map(() => 0),
      unlistedLabels: 0,
      amended: { labelled: 0, weight: 0, coveredWeight: 0 },
    };
    if (maxError !== undefined)
      this.decisions = new DecisionStatistics(maxError, this.counts.predictions, state?.decisions);
    const alphas = missRates.map(({ alpha }) => alpha);
    const saved = (state?.byAlpha ?? []).map((each) => ({ ...each, alpha: each.alpha ?? alphas[0] }));
    this.current = alphas.map(
      (alpha) =>
        new AlphaStatistics(
          alpha,
          budget,
          saved.find((each) => each.alpha === alpha),
        ),
    );
    this.earlier = saved
      .filter(({ alpha, counts }) => !alphas.includes(alpha) && counts.lastLabel > 0)
      .slice(0, MOST_EARLIER_ALPHAS)
      .map((each) => new AlphaStatistics(each.alpha, budget, each));
  }

  get all(): AlphaStatistics[] {
    return [...this.current, ...this.earlier];
  }

  record(outcome: Outcome, atLabel: number, calibration: ModelCalibration, spansPerLevel: number): void {
    const { alphas } = outcome;
    this.decisions?.record(outcome);
    if (outcome.weight === 0) return;
    if (outcome.score === Infinity) this.counts.unlistedLabels++;
    for (let at = 0; at < alphas.length; at++) {
      const figures = this.figuresFor(alphas[at]);
      if (!figures) continue;
      figures.record(outcome, at, atLabel);
      const { history } = figures;
      if (history.open.count >= LABELS_PER_SPAN) history.close(figures.spanEnd(calibration), spansPerLevel);
    }
  }

  correct(correction: Correction): void {
    const { before, after } = correction;
    const { counts } = this;
    if (before.weight === 0) return;
    this.decisions?.correct(correction, counts.predictions);
    let hasCounted = false;
    for (const figures of this.all) {
      const at = before.alphas.indexOf(figures.alpha);
      if (at < 0 || !figures.correct(correction, at)) continue;
      hasCounted = true;
      if (figures !== this.current[0]) continue;
      addToSums(counts.amended, before, at, -1);
      if (after) addToSums(counts.amended, after, at, 1);
    }
    if (hasCounted)
      counts.unlistedLabels += Number(after?.score === Infinity) - Number(before.score === Infinity);
  }

  absorb(traffic: Traffic): void {
    const { predictions, warming, setSizeSum, setSizes } = traffic;
    this.decisions?.absorb(traffic);
    const { counts } = this;
    counts.predictions += predictions;
    counts.warming += warming;
    counts.setSizeSum += setSizeSum;
    for (let bin = 0; bin < setSizes.length; bin++) counts.setSizes[bin] += setSizes[bin];
  }

  release(): void {
    for (const figures of this.all) figures.release();
  }

  save(): ModelStatisticsState {
    return {
      counts: this.counts,
      byAlpha: this.all.map((figures) => figures.save()),
      decisions: this.decisions?.save(),
    };
  }

  /** Undefined if the alpha is not one of today's, and there is no room for another. */
  private figuresFor(alpha: number): AlphaStatistics | undefined {
    for (const figures of this.current) if (figures.alpha === alpha) return figures;
    for (const figures of this.earlier) if (figures.alpha === alpha) return figures;
    if (this.earlier.length >= MOST_EARLIER_ALPHAS) return undefined;
    this.earlier.push(new AlphaStatistics(alpha, this.budget));
    return this.earlier.at(-1);
  }
}
