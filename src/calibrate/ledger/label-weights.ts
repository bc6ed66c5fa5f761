import { labelsIn } from '../../records/evidence.js';
import { hasSet } from '../../records/profile.js';
import {
  BY_ANSWER,
  BY_DIFFICULTY,
  DECIDED,
  handlingOf,
  kindOf,
  PLACES,
  profilePartOf,
  UNDECIDED,
} from './kinds.js';
import { type Ledger, RECENT_LABELS } from './ledger.js';
import { Reading } from './reading.js';

/**
 * What a label's own weight is multiplied by, so that each kind of event has the share among the labels that it has in
 * the traffic. Labels that carry true sample rates have those shares already, so no rate counts twice.
 */
export interface LabelWeights {
  facet: number;
  /** By the part of a kind that a profile tells. Over the labels that they were learnt from, they average 1. */
  factors: number[];
  /** How unlikely it is that labels differ from the rest in difficulty or size by chance. */
  surprise: number;
}

/** A kind of event is labelled in another way once its rate of labels has changed by this factor. */
const CHANGED_RATE = 2;
/** Where all events have had labels, this many more are enough to show which ones get them now. */
const LABELS_TO_SHOW = 100;
/** Until so many audits have labels, it cannot be known that they speak for the decisions. */
const FEWEST_AUDITS = 5;

/** From the recent labels. Undefined if they are a fair sample of the kinds that a window can tell apart. */
export function learnWeights(ledger: Ledger, hasAudits: boolean): LabelWeights | undefined {
  const { labels, newestLabelled } = ledger.state.pace;
  if (labels >= newestLabelled) return undefined;
  const reading = Reading.of(ledger, {
    labels: 2 * RECENT_LABELS,
    facets: [BY_DIFFICULTY, BY_ANSWER],
  });
  const { pooling, poolings } = reading;
  if (pooling.skewSurprise === 0) return undefined;
  const verified = pooling.pools.filter(({ isUnverified }) => !isUnverified);
  const [dues, fairWeights]: number[][] = [[], []];
  let [allDue, allWeight] = [0, 0];
  for (const { cells, due, weight } of verified) {
    allDue += due;
    allWeight += weight;
    for (const cell of cells) {
      const part = profilePartOf(cell.kind);
      dues[part] = (dues[part] ?? 0) + cell.due;
      fairWeights[part] = (fairWeights[part] ?? 0) + (cell.due * weight) / due;
    }
  }
  const known = dues.map((due, part) => ((due / fairWeights[part]) * allWeight) / allDue);
  const audits = ledger.state.periods.reduce((sum, period) => sum + period.audits.audits, 0);
  const awaitsAudits =
    hasAudits && audits < FEWEST_AUDITS && reading.shareOf((kind) => handlingOf(kind) === DECIDED);
  const surprise = awaitsAudits ? 0 : poolings[0].skewSurprise;
  return { facet: pooling.facet, factors: fillIn(known, pooling.facet), surprise };
}

/** How many more labels a change in who gets them would take to show. None where the latest events all have one. */
export function labelsToShowChange({ state: { periods, pace } }: Ledger): number {
  const latest = periods.filter(({ from }) => from <= pace.newestLabelled).slice(-2);
  const labels = latest.reduce((sum, period) => sum + labelsIn(period.labels), 0);
  const isFull = labels > pace.newestLabelled - (latest[0]?.from ?? 1);
  return isFull ? 0 : Math.ceil(LABELS_TO_SHOW * Math.min(1, pace.labels / pace.newestLabelled));
}

/** Whether the recent labels have come to favour other kinds of event, so that their scores would change with no drift. */
export function hasLabellingChanged(ledger: Ledger): boolean {
  const { pooling, periods } = Reading.of(ledger, { labels: 2 * RECENT_LABELS, keepsYoung: true });
  const { newest, delay } = ledger.state.pace;
  const rates = new Map<number, number[]>();
  for (const { cells, weight, due } of pooling.skewSurprise > 0 ? pooling.pools : [])
    for (const { kind } of cells.filter(
      (cell) => cell.due > 0 && periods[cell.at].period.from <= newest - delay,
    ))
      rates.set(kind, [...(rates.get(kind) ?? []), weight / due]);
  return [...rates.values()].some((ofKind) => Math.max(...ofKind) > CHANGED_RATE * Math.min(...ofKind));
}

/** Held-out rows are taken to be a fair sample. */
export function factorOf(weights: LabelWeights | undefined, profile: number): number {
  if (!weights || !hasSet(profile)) return 1;
  return weights.factors[profilePartOf(kindOf(weights.facet, profile, UNDECIDED, 0))] ?? 1;
}

/** A band that has had no events takes the factor of the one before it, or of the first of its size. */
function fillIn(known: readonly number[], facet: number): number[] {
  const factors: number[] = [];
  for (let start = 0; start < known.length; start += PLACES) {
    let last = known.slice(start, start + PLACES).find((factor) => factor > 0) ?? 1;
    for (let part = start; part < start + PLACES; part++) {
      last = known[part] > 0 ? known[part] : facet === BY_DIFFICULTY ? last : 1;
      factors.push(last);
    }
  }
  return factors;
}
