import { NO_GROUP } from '../../records/thresholds.js';
import type { Cohort, Cohorts } from './cohorts.js';
import { RECENT_PREDICTIONS } from './recent-traffic.js';

/** A group is judged once a fair sample would have had this many of its labels. Chance then leaves none 2 times in 1e9. */
const FEWEST_FAIR_LABELS = 20;
/** With less of its fair weight than this, a group is as good as unlabelled. A small audit gives more. */
const SMALLEST_FAIR_SHARE = 1 / 50;
/** The labels that the bounded counts may have lost must be less of the fair weight than this. */
const MOST_LOST_SHARE = 1 / 4;

/** The groups of one model that no labels speak for. The events with no group count as one, `NO_GROUP`. */
export interface UnlabelledGroups {
  /** Those in the latest traffic, the largest first, and their share of it. */
  names: string[];
  latestShare: number;
  /** Their shares of the predictions that the figures are for. */
  total: number;
  recent: number;
}

export const NO_UNLABELLED_GROUPS: UnlabelledGroups = { names: [], latestShare: 0, total: 0, recent: 0 };

interface Sample {
  group: string;
  predictions: number;
  /** The weight of its labels, over what a fair sample would have had. */
  fairShare: number;
  isUnlabelled: boolean;
}

/** Compares each group with the cohorts that it is in, as far as the labels have passed them. */
export function findUnlabelledGroups(cohorts: Cohorts): UnlabelledGroups {
  const { list } = cohorts;
  const passed = list.slice(0, cohorts.passedCount);
  const groups = new Set(passed.flatMap(({ groupPredictions }) => [...groupPredictions.state.sums.keys()]));
  if (groups.size === 0) return NO_UNLABELLED_GROUPS;
  let inAll = 0;
  const ofLate: Sample[] = [];
  for (const group of groups.add(NO_GROUP)) {
    const [total, recent] = [sampleOf(group, passed, 0), sampleOf(group, passed, 1)];
    const isUnlabelled = recent.isUnlabelled && (total.isUnlabelled || !cohorts.isAwaited(group));
    if (isUnlabelled) ofLate.push(recent);
    const lapsed = cohorts.isAwaited(group) ? 0 : (cohorts.lapsed.get(group) ?? 0);
    inAll += isUnlabelled || total.isUnlabelled ? unverified(total) : lapsed;
  }
  const latest = latestOf(list);
  const inLatest = ofLate
    .map(({ group }) => ({ group, count: sumOver(latest, (cohort) => predictionsOf(group, cohort)) }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  return {
    names: inLatest.map(({ group }) => group),
    latestShare: sumOver(inLatest, ({ count }) => count) / predictionsIn(latest),
    total: inAll / predictionsIn(passed),
    recent: sumOver(ofLate, unverified) / predictionsIn(passed.slice(1)),
  };
}

/** The groups that get no labels of late, each with its predictions in the oldest of the recent cohorts. */
export function lapsesInOldest(passed: readonly Cohort[]): [group: string, predictions: number][] {
  const oldest = passed[1];
  const { sums } = oldest.groupPredictions.state;
  // The first tests spare most groups a sample: a lone label's worth of traffic shows nothing.
  const hasLapsed = (group: string): boolean =>
    weightOf(group, oldest) === 0 &&
    predictionsOf(group, oldest) * oldest.labels > oldest.predictions &&
    sampleOf(group, passed, 1).isUnlabelled;
  return [...new Set([...sums.keys(), NO_GROUP])]
    .filter(hasLapsed)
    .map((group) => [group, predictionsOf(group, oldest)]);
}

/** A group whose labels have stopped is verified for as long as they came. */
function unverified({ predictions, fairShare, isUnlabelled }: Sample): number {
  return predictions * (isUnlabelled ? 1 : Math.max(0, 1 - fairShare));
}

function sampleOf(group: string, passed: readonly Cohort[], from: number): Sample {
  // A new group may have begun just after the last of its first cohort's predictions whose labels are due.
  const first = passed.findIndex((cohort) => predictionsOf(group, cohort) > 0);
  const judged = passed.slice(Math.max(from, first === 0 ? 0 : first + 1));
  const fair = (amount: 'labels' | 'weight'): number =>
    sumOver(judged, (cohort) => (cohort[amount] * predictionsOf(group, cohort)) / predictionsIn([cohort]));
  const span = passed.slice(from);
  const fairWeight = fair('weight');
  const fairShare = sumOver(span, (cohort) => weightOf(group, cohort)) / fairWeight;
  const lost = group === NO_GROUP ? 0 : sumOver(judged, ({ groupWeights }) => groupWeights.state.slack);
  return {
    group,
    predictions: sumOver(span, (cohort) => predictionsOf(group, cohort)),
    fairShare,
    isUnlabelled:
      fair('labels') >= FEWEST_FAIR_LABELS &&
      fairShare < SMALLEST_FAIR_SHARE &&
      lost < MOST_LOST_SHARE * fairWeight,
  };
}

function predictionsOf(group: string, { predictions, groupPredictions }: Cohort): number {
  return group === NO_GROUP ? predictions - groupPredictions.state.total : groupPredictions.of(group);
}

function weightOf(group: string, { weight, groupWeights }: Cohort): number {
  return group === NO_GROUP ? weight - groupWeights.state.total : groupWeights.of(group);
}

/** The fewest cohorts that hold the recent traffic, whether or not its labels are due. */
function latestOf(list: readonly Cohort[]): Cohort[] {
  let from = list.length - 1;
  while (from > 1 && predictionsIn(list.slice(from)) < RECENT_PREDICTIONS) from--;
  return list.slice(from);
}

/** At least 1, as it is divided by. */
function predictionsIn(cohorts: readonly Cohort[]): number {
  return Math.max(
    1,
    sumOver(cohorts, ({ predictions }) => predictions),
  );
}

function sumOver<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((sum, item) => sum + amountOf(item), 0);
}
