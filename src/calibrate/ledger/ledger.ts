import { hashText } from '../../conformal/draw.js';
import type { Correction, Outcome } from '../../records/events.js';
import { auditWeightOf, labelsIn, wasOpenToAudit } from '../../records/evidence.js';
import { PREDICTIONS_PER_REVIEW, REPEAT } from '../../records/tally.js';
import { NO_GROUP } from '../../records/thresholds.js';
import { compareWithAudits, type DecidedLabels } from './audits.js';
import { PLACES } from './kinds.js';
import { type LabelPace, newLabelPace, noteDelay, notePrediction, noteSettled } from './label-pace.js';
import { countLabel, countPrediction, mergePeriods, newPeriod, type Period } from './period.js';
import { newReviewers, type Reviewers } from './reviewers.js';

/** The recent figures are for the latest periods that hold this many labels. */
export const RECENT_LABELS = 1000;
/** Periods start short, so that a skew is seen early, and grow to this many predictions. */
const LONGEST_NEW_PERIOD = 512;
/** The first groups have a place each. The rest share the other places, by their hash. */
const NAMED_GROUPS = PLACES / 2;
/** How decided events get their labels now is judged on about this many audits. */
const LATEST_AUDITS = 500;
const LABELS_PER_COMPARISON = 16;
/** With this share of labels, they seem complete. */
const FULLY_LABELLED = 0.98;
/** Periods of which only one has labels are kept apart for this many times as long as like ones. */
const MOST_UNLIKENESS = 200;

export interface LedgerState {
  /** Oldest first. The last is open. */
  periods: Period[];
  nextFrom: number;
  /** No period spans this sequence and the next. */
  boundary: number;
  pace: LabelPace;
  groupPlaces: Map<string, number>;
  decidedLabels: DecidedLabels;
  reviewers: Reviewers;
  /** What is added to a sequence, since those of a forgotten model begin again. Null until the first has come. */
  base: number | null;
}

function newLedgerState(): LedgerState {
  return {
    periods: [newPeriod(1)],
    nextFrom: PREDICTIONS_PER_REVIEW + 1,
    boundary: 0,
    pace: newLabelPace(),
    groupPlaces: new Map([[NO_GROUP, 0]]),
    decidedLabels: 'alike',
    reviewers: newReviewers(),
    base: 0,
  };
}

function trustsOnlyAudits({ decidedLabels, reviewers }: LedgerState): boolean {
  return decidedLabels !== 'alike' || reviewers.trusted === 'audits';
}

/** The outcome with the weight that it counts at, which may be 0. */
export function weighed(outcome: Outcome, state: LedgerState): Outcome {
  const isOwn = !wasOpenToAudit(outcome) || !trustsOnlyAudits(state);
  return isOwn ? outcome : { ...outcome, weight: auditWeightOf(outcome) };
}

/** Once merged, the labels of the better labelled period would speak for the other. Chance is given three deviations. */
function unlikeness(first: Period, second: Period): number {
  const labels = labelsIn(first.labels) + labelsIn(second.labels);
  const share = first.predictions / (first.predictions + second.predictions);
  const variance = labels * share * (1 - share);
  const excess = Math.abs(labelsIn(first.labels) - share * labels) - 3 * Math.sqrt(variance);
  return excess > 0 ? 1 + MOST_UNLIKENESS * Math.min(1, excess / (2 * variance)) : 1;
}

/**
 * All that is known of one model's predictions and their labels: a table whose rows are periods, in the order of the
 * predictions, and whose columns are kinds of event. It only counts. A `Reading` turns a range of it into figures.
 */
export class Ledger {
  /** The stream has ended, so no label is awaited. */
  isFinished = false;
  /** Many models share the room, and each gets fewer. */
  mostPeriods = Infinity;

  constructor(readonly state: LedgerState = newLedgerState()) {}

  /** Whether audits alone speak for the latest events that were open to one. */
  get auditsOnly(): boolean {
    return trustsOnlyAudits(this.state);
  }

  /** The event's place among all of the model's predictions. */
  placeOf(sequence: number): number {
    const { state } = this;
    state.base ??= state.pace.newest + 1 - sequence;
    return state.base + sequence;
  }

  /** One past the last sequence of the period at this place. */
  endOf(at: number): number {
    const { periods, pace } = this.state;
    return periods[at + 1]?.from ?? Math.max(pace.newest, pace.newestLabelled) + 1;
  }

  /** `handling` is as in `Sightings`. */
  addPrediction(sequence: number, profile: number, handling: number, group: string): void {
    const place = this.placeOf(sequence);
    const sign = handling < REPEAT ? 1 : -1;
    countPrediction(this.periodOf(place), profile, handling % REPEAT, this.placeOfGroup(group), sign);
    (sign > 0 ? notePrediction : noteSettled)(this.state.pace, place);
  }

  addLabel(outcome: Outcome): void {
    const { state } = this;
    const { pace } = state;
    const place = this.placeOf(outcome.sequence);
    const { audits } = this.count(outcome, 1);
    noteDelay(pace, place, pace.predictions + outcome.untallied);
    noteSettled(pace, place);
    if (
      outcome.idAuditRate &&
      (outcome.idHandling === 'audited' || audits.labels % LABELS_PER_COMPARISON === 0)
    )
      state.decidedLabels = this.decidedLabels('latest');
  }

  correct({ before, after }: Correction): void {
    this.count(before, -1);
    if (after) this.count(after, 1);
  }

  decidedLabels(span: 'latest' | 'all'): DecidedLabels {
    const { periods, pace } = this.state;
    const reached = pace.predictions - Math.max(0, pace.newest - pace.newestLabelled);
    const isFull = pace.labels >= FULLY_LABELLED * Math.max(reached, pace.newestLabelled);
    const isLatestFull = periods.slice(-3, -1).every((each) => labelsIn(each.labels) > each.predictions / 2);
    return compareWithAudits(periods, isFull && isLatestFull, span === 'latest' ? LATEST_AUDITS : Infinity);
  }

  /** Notes the coverage that is expected of this many sets, which were made up to that sequence. */
  addEstimate(sequence: number, sets: number, coverage: number): void {
    const period = this.periodOf(this.placeOf(sequence));
    period.estimatedSets += sets;
    period.estimatedCovered += sets * coverage;
  }

  /** The coverage that is expected of the sets that were made after the newest one with a label. */
  get estimatedCoverage(): number | null {
    const { periods, pace } = this.state;
    let sets = 0;
    let covered = 0;
    for (const [at, { from, estimatedSets, estimatedCovered }] of periods.entries()) {
      const waiting = this.endOf(at) - Math.max(from, pace.newestLabelled + 1);
      if (waiting <= 0) continue;
      sets += (waiting / (this.endOf(at) - from)) * estimatedSets;
      covered += (waiting / (this.endOf(at) - from)) * estimatedCovered;
    }
    return sets > 0 ? covered / sets : null;
  }

  /** Keeps what comes from now on apart from all that came before. */
  drawBoundary(): void {
    const { state } = this;
    state.boundary = this.endOf(state.periods.length - 1) - 1;
    if (state.boundary > 0) state.nextFrom = state.boundary + 1;
  }

  private count(outcome: Outcome, sign: number): Period {
    const period = this.periodOf(this.placeOf(outcome.sequence));
    countLabel(period, outcome, this.placeOfGroup(outcome.group ?? NO_GROUP), sign);
    return period;
  }

  private placeOfGroup(group: string): number {
    if (group === NO_GROUP) return 0;
    const { groupPlaces } = this.state;
    if (groupPlaces.size < NAMED_GROUPS && !groupPlaces.has(group)) groupPlaces.set(group, groupPlaces.size);
    return groupPlaces.get(group) ?? NAMED_GROUPS + (hashText(group, 0) & (NAMED_GROUPS - 1));
  }

  /** Periods begin on a fixed grid, so it does not matter whether a label or its prediction is counted first. */
  private periodOf(place: number): Period {
    const { state } = this;
    const { periods } = state;
    if (place >= state.nextFrom) {
      let length = PREDICTIONS_PER_REVIEW;
      while (length < LONGEST_NEW_PERIOD && 8 * length < place) length *= 2;
      const start = Math.floor((place - 1) / length) * length + 1;
      periods.push(newPeriod(Math.max(start, state.nextFrom)));
      state.nextFrom = start + length;
    }
    let at = periods.length - 1;
    while (at > 0 && periods[at].from > place) at--;
    return periods[at];
  }

  /** Keeps the room bounded, by merging the neighbours that are shortest for how long ago their labels came. */
  tidy(): void {
    const { periods, pace, boundary } = this.state;
    const { newest, newestLabelled, labels } = pace;
    const recent = (RECENT_LABELS * Math.max(1, newestLabelled)) / Math.max(1, labels);
    while (periods.length > this.mostPeriods) {
      const costs = periods.slice(0, -2).map(({ from }, at) => {
        const { from: end } = periods[at + 2];
        const age = end > newestLabelled ? (newest - newestLabelled) / 4 : newestLabelled - end;
        return periods[at + 1].from === boundary + 1
          ? Infinity
          : ((end - from) * unlikeness(periods[at], periods[at + 1])) / (age + recent);
      });
      const at = costs.indexOf(Math.min(...costs));
      mergePeriods(periods[at], periods.splice(at + 1, 1)[0]);
    }
  }
}
