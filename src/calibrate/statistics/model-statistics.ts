import { type Correction, hasScores, isWouldBeDecision, type Outcome } from '../../records/events.js';
import { labelsIn } from '../../records/evidence.js';
import type { Settings } from '../../records/settings.js';
import type { LabelSums } from '../../records/summary.js';
import { SET_SIZE_BINS, type Traffic } from '../../records/tally.js';
import { Ledger, type LedgerState, weighed } from '../ledger/ledger.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { AlphaStatistics, type AlphaStatisticsState, newAlphaState } from './alpha-statistics.js';
import { Breakdown, type BreakdownRows, type RowBudget } from './breakdown.js';
import { LABELS_PER_SPAN } from './history.js';
import { type LatestEvent, LatestEvents } from './latest-events.js';

const MOST_EARLIER_ALPHAS = 4;

/** Since `maxError` was last changed. */
interface DecisionCounts {
  maxError: number;
  /** How many predictions the model had had before. */
  since: number;
  decided: number;
  audited: number;
  /** All labels of each truth, which miss where they were decided wrongly. */
  byTruth: BreakdownRows;
}

export interface ModelStatisticsState {
  counts: {
    predictions: number;
    warming: number;
    setSizeSum: number;
    setSizes: number[];
    unlistedLabels: number;
    unlistedLabelExample: string | null;
    /** At the first alpha: each event's first label, and what has been changed since. */
    firstLabels: LabelSums;
    amended: LabelSums;
  };
  decisions?: DecisionCounts;
  ledger: LedgerState;
  latest?: LatestEvent[];
  /** Today's alphas, and then earlier ones. */
  byAlpha: AlphaStatisticsState[];
}

export const isUnlisted = (outcome: Outcome | undefined): boolean => outcome?.scores[0] === Infinity;

/** How many answers had a finite size. */
export function sizedOf({ setSizes }: Pick<Traffic, 'setSizes'>): number {
  return setSizes.reduce((sum, count) => sum + count, 0);
}

/** All that is counted of one model. */
export class ModelStatistics {
  readonly counts: ModelStatisticsState['counts'];
  readonly ledger: Ledger;
  readonly latest: LatestEvents;
  /** For each of today's alphas, in their order. */
  readonly current: AlphaStatistics[];
  /** For the latest of those that are no longer promised, whose sets may still be waiting for labels. */
  readonly earlier: AlphaStatistics[];
  /** Only with `maxError`. */
  readonly decisions: DecisionCounts | undefined;
  readonly wrongDecisions: Breakdown | undefined;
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
      unlistedLabelExample: null,
      firstLabels: { labelled: 0, weight: 0, coveredWeight: 0 },
      amended: { labelled: 0, weight: 0, coveredWeight: 0 },
    };
    this.ledger = new Ledger(state?.ledger);
    this.latest = new LatestEvents(state?.latest);
    if (state?.decisions?.maxError === maxError) {
      this.decisions = state?.decisions;
    } else if (maxError !== undefined) {
      this.decisions = {
        maxError,
        since: this.counts.predictions,
        decided: 0,
        audited: 0,
        byTruth: new Map(),
      };
      this.ledger.drawBoundary();
    }
    this.wrongDecisions = this.decisions && new Breakdown(budget, this.decisions.byTruth);
    const alphas = missRates.map(({ alpha }) => alpha);
    const saved = state?.byAlpha ?? [];
    this.current = alphas.map(
      (alpha) =>
        new AlphaStatistics(saved.find((each) => each.alpha === alpha) ?? newAlphaState(alpha), budget),
    );
    this.earlier = saved
      .filter(({ alpha, lastLabel }) => !alphas.includes(alpha) && lastLabel > 0)
      .slice(0, MOST_EARLIER_ALPHAS)
      .map((each) => new AlphaStatistics(each, budget));
  }

  get all(): AlphaStatistics[] {
    return [...this.current, ...this.earlier];
  }

  /** After the ledger and the calibration have taken the outcome. */
  record(outcome: Outcome, atLabel: number, calibration: ModelCalibration, spansPerLevel: number): void {
    const { ledger, counts } = this;
    const { alphas } = outcome;
    this.countUnlisted(outcome);
    this.latest.add(outcome);
    this.addToSums(counts.firstLabels, outcome, 1);
    this.addToDecisions(outcome, 1);
    for (let at = 0; at < alphas.length; at++) {
      const figures = this.figuresFor(alphas[at]);
      if (!figures) continue;
      figures.record(outcome, at, ledger.placeOf(outcome.sequence), atLabel);
      if (labelsIn(figures.state.history.open) >= LABELS_PER_SPAN)
        figures.history.close(figures.spanEnd(calibration), spansPerLevel, ledger.auditsOnly);
    }
  }

  correct(correction: Correction): void {
    const { before, after } = correction;
    const { counts, ledger } = this;
    let hasCounted = false;
    for (const figures of this.all) {
      const at = before.alphas.indexOf(figures.alpha);
      if (at >= 0 && figures.correct(correction, at, ledger.placeOf(before.sequence))) hasCounted = true;
    }
    if (!hasCounted) return;
    ledger.correct(correction);
    this.latest.correct(correction);
    this.addToSums(counts.amended, before, -1);
    if (after) this.addToSums(counts.amended, after, 1);
    this.addToDecisions(before, -1);
    if (after) this.addToDecisions(after, 1);
    if (isUnlisted(before)) counts.unlistedLabels--;
    if (after) this.countUnlisted(after);
  }

  private countUnlisted(outcome: Outcome): void {
    if (!isUnlisted(outcome)) return;
    this.counts.unlistedLabels++;
    this.counts.unlistedLabelExample = outcome.truths[0];
  }

  absorb({ predictions, warming, setSizeSum, setSizes, decided, audited }: Traffic): void {
    const { counts, decisions } = this;
    counts.predictions += predictions;
    counts.warming += warming;
    counts.setSizeSum += setSizeSum;
    for (let bin = 0; bin < setSizes.length; bin++) counts.setSizes[bin] += setSizes[bin];
    if (!decisions) return;
    decisions.decided += decided;
    decisions.audited += audited;
  }

  release(): void {
    for (const figures of this.all) figures.release();
    this.wrongDecisions?.release();
  }

  save(): ModelStatisticsState {
    const { counts, decisions, ledger } = this;
    const latest = this.latest.events.length > 0 && { latest: this.latest.events };
    return {
      counts,
      decisions,
      ledger: ledger.state,
      byAlpha: this.all.map(({ state }) => state),
      ...latest,
    };
  }

  private addToDecisions(outcome: Outcome, sign: number): void {
    const { wrongDecisions, ledger } = this;
    if (!wrongDecisions) return;
    const place = ledger.placeOf(outcome.sequence);
    const loss = Number(isWouldBeDecision(outcome) && !outcome.isGuessRight);
    if (place > ledger.state.boundary) wrongDecisions.add(outcome.truths[0], outcome, loss, 1, place, sign);
  }

  private addToSums(sums: LabelSums, outcome: Outcome, sign: number): void {
    if (!hasScores(outcome)) return;
    const { weight, losses } = weighed(outcome, this.ledger.state);
    sums.labelled += sign;
    sums.weight += sign * weight;
    sums.coveredWeight += sign * weight * (1 - losses[0]);
  }

  /** Undefined if the alpha is not one of today's, and there is no room for another. */
  private figuresFor(alpha: number): AlphaStatistics | undefined {
    for (const figures of this.current) if (figures.alpha === alpha) return figures;
    for (const figures of this.earlier) if (figures.alpha === alpha) return figures;
    if (this.earlier.length >= MOST_EARLIER_ALPHAS) return undefined;
    this.earlier.push(new AlphaStatistics(newAlphaState(alpha), this.budget));
    return this.earlier.at(-1);
  }
}
