import type { Comparisons } from './comparison.js';
import { HANDLINGS, type TicketHead } from './events.js';
import { NO_PROFILE } from './profile.js';
import type { RefusalCauses } from './refusal-causes.js';
import { NO_GROUP, type WidthRun } from './thresholds.js';

export const COUNTER_NAMES = [
  'refused',
  'labels',
  'earlyLabels',
  'repeatedPredictions',
  'repeatedLabels',
  'correctedLabels',
  'retractedLabels',
  'skippedDeletions',
  'conflicts',
  'expiredPredictions',
  'expiredLabels',
  // In a tally these two are changes, and may be negative. Their running totals are the numbers waiting now.
  'waitingPredictions',
  'waitingLabels',
] as const;

export type Counters = Record<(typeof COUNTER_NAMES)[number], number>;

const ZEROS = Object.fromEntries(COUNTER_NAMES.map((name) => [name, 0])) as Counters;

export function zeroCounters(): Counters {
  return { ...ZEROS };
}

/** The largest size in each bin of a set-size histogram. */
export const SET_SIZE_BINS: readonly number[] = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, Infinity];

function setSizeBin(size: number): number {
  return size <= 4
    ? Math.ceil(size)
    : Math.min(34 - Math.clz32(Math.min(Math.ceil(size), 2 ** 30) - 1), SET_SIZE_BINS.length - 1);
}

/** A model's traffic is compared with its labels at each prediction whose sequence is a multiple of this. */
export const PREDICTIONS_PER_REVIEW = 128;

export const SIGHTING_FIELDS = 3;
/** Added to the handling of a sighting that takes an earlier one back. */
export const REPEAT = HANDLINGS.length;

/** Predictions one by one, in the order in which they came. */
export interface Sightings {
  /** The sequence, the profile and the place in `HANDLINGS` of each. */
  events: number[];
  /** The group of each, up to the last that has one. */
  groups: string[];
}

/** All of one model's predictions, labelled or not. Sizes are at the first alpha. */
export interface Traffic {
  predictions: number;
  warming: number;
  decided: number;
  audited: number;
  conflicts: number;
  /** Those that had come before, and so need no label. */
  repeats: number;
  /** These two leave out answers of infinite size. */
  setSizeSum: number;
  setSizes: number[];
  sightings: Sightings;
  widthRun?: WidthRun;
}

/** What the Joiner has counted since its last tally. Plain data, as it travels between instances. */
export interface Tally {
  counters: Counters;
  models: Map<string, Traffic>;
  refusals: RefusalCauses;
  comparisons: Comparisons;
}

export function emptyTally(): Tally {
  return { counters: zeroCounters(), models: new Map(), refusals: new Map(), comparisons: new Map() };
}

export function trafficOf(tally: Tally, model: string): Traffic {
  let traffic = tally.models.get(model);
  if (!traffic) {
    const setSizes = SET_SIZE_BINS.map(() => 0);
    traffic = {
      predictions: 0,
      warming: 0,
      decided: 0,
      audited: 0,
      conflicts: 0,
      repeats: 0,
      setSizeSum: 0,
      setSizes,
      sightings: { events: [], groups: [] },
      widthRun: undefined,
    };
    tally.models.set(model, traffic);
  }
  return traffic;
}

export function countTicket(tally: Tally, ticket: TicketHead): void {
  const traffic = trafficOf(tally, ticket.model);
  const { size, width } = ticket;
  traffic.predictions++;
  traffic.warming += Number(ticket.warming);
  if (ticket.handling === 'decided') traffic.decided++;
  else if (ticket.handling === 'audited') traffic.audited++;
  if (size < Infinity) {
    traffic.setSizeSum += size;
    traffic.setSizes[setSizeBin(size)]++;
  }
  if (width !== undefined) {
    if (traffic.widthRun?.width === width) traffic.widthRun.rows++;
    else traffic.widthRun = { width, rows: 1 };
  }
  addSighting(traffic.sightings, ticket, 0);
}

/** For a ticket that has been counted, and then turns out to equal an earlier one. It needs no label of its own. */
export function countRepeat(tally: Tally, ticket: TicketHead): void {
  const traffic = trafficOf(tally, ticket.model);
  traffic.repeats++;
  addSighting(traffic.sightings, ticket, REPEAT);
}

function addSighting({ events, groups }: Sightings, ticket: TicketHead, mark: number): void {
  if (ticket.profile === NO_PROFILE) return;
  if (ticket.group !== undefined) {
    while (SIGHTING_FIELDS * groups.length < events.length) groups.push(NO_GROUP);
    groups.push(ticket.group);
  }
  events.push(ticket.sequence, ticket.profile, mark + HANDLINGS.indexOf(ticket.handling));
}

/** Two smaller tallies that amount to this one when absorbed in order. Undefined if it has nothing to divide. */
export function halveTally(tally: Tally): [Tally, Tally] | undefined {
  const models = [...tally.models];
  const rest = emptyTally();
  const first = { ...tally, models: new Map(models.slice(0, Math.ceil(models.length / 2))) };
  if (models.length > 1) return [first, { ...rest, models: new Map(models.slice(first.models.size)) }];
  const [[model, traffic] = []] = models;
  if (model === undefined || !traffic || traffic.sightings.events.length <= SIGHTING_FIELDS) return undefined;
  const { events, groups } = traffic.sightings;
  const half = Math.floor(events.length / SIGHTING_FIELDS / 2);
  const cut = SIGHTING_FIELDS * half;
  first.models.set(model, {
    ...traffic,
    sightings: { events: events.slice(0, cut), groups: groups.slice(0, half) },
  });
  trafficOf(rest, model).sightings = { events: events.slice(cut), groups: groups.slice(half) };
  return [first, rest];
}
