import { lowestIn } from '../../conformal/confidence-grid.js';
import type { Alert } from '../../records/alert.js';
import { answerOf, profileOfSet } from '../../records/profile.js';
import { quote } from '../../records/read-fields.js';
import { FEWEST_CHECKED_LABELS, type ModelBrief } from '../../records/summary.js';
import { NO_GROUP } from '../../records/thresholds.js';
import { CellCounts } from '../traffic/cell-counts.js';
import { BINS_PER_STEP, BY_ANSWER, BY_DIFFICULTY, stepOfCell } from '../traffic/cells.js';
import type { Gaps, LabelSkew } from '../traffic/label-skew.js';
import { findUnlabelledGroups, type UnlabelledGroups } from '../traffic/unlabelled-groups.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import type { ModelStatistics } from './model-statistics.js';

const SIZE_NAMES = ['no class', 'one class', 'two classes', '3 to 5 classes', 'more than 5 classes'];
const MOST_NAMED = 3;

type TrafficFigures = Pick<ModelBrief, 'unverifiedShare' | 'advice' | 'estimatedCoverage'>;

/** How one model's labels fall short of a fair sample, in all and of late. */
export interface Skews {
  total?: LabelSkew;
  recent?: LabelSkew;
  groups: UnlabelledGroups;
  /** The share of its sets that were calibrated, if its labels stopped when the warming sets did. Else 0. */
  abandonedShare: number;
  /** The share of its recent sets that came after the last one with a label, if labels have stalled. Else 0. */
  stalledShare: number;
}

/**
 * Where only large sets are labelled, a good model's labels stop altogether. No cohort then shows a skew, and the
 * few labels, being for sets of every class, would report a coverage near 1.
 */
export function skewsOf(
  { traffic }: ModelCalibration,
  { counts, current: [first] }: ModelStatistics,
  alerts: readonly Alert[],
): Skews {
  const { warmingLabels } = first.counts;
  const isStalled = alerts.some(({ kind }) => kind === 'labels-stalled');
  const isAbandoned =
    isStalled && first.total.count - warmingLabels < Math.min(warmingLabels, FEWEST_CHECKED_LABELS);
  return {
    total: traffic.skew('total'),
    recent: traffic.skew('recent'),
    groups: findUnlabelledGroups(traffic.cohorts),
    abandonedShare: isAbandoned ? 1 - counts.warming / counts.predictions : 0,
    stalledShare: isStalled
      ? Math.min(1, traffic.cohorts.setsAfterLabels / Math.max(1, traffic.recent.size))
      : 0,
  };
}

export function describeTraffic(
  { pooled, predictions, traffic }: ModelCalibration,
  { current: [first] }: ModelStatistics,
  { recent, groups, abandonedShare, stalledShare }: Skews,
): TrafficFigures {
  if (pooled.window.size === 0)
    return { unverifiedShare: Number(predictions > 0), advice: null, estimatedCoverage: null };
  const inGaps = recent ? shareInGaps(recent.gaps, traffic.recent.profiles) : 0;
  const ofSomeProfile = Math.max(inGaps, traffic.outlook.shareOutOfReach, abandonedShare);
  const ofSomeKind = Math.max(ofSomeProfile, groups.latestShare);
  const unverifiedShare = Math.max(ofSomeKind, stalledShare);
  const lead = `No labels speak for ${Math.max(1, Math.round(100 * unverifiedShare))}% of the recent traffic.`;
  // The estimate needs only earlier labels for every kind of event, so a stall leaves it standing.
  if (ofSomeKind === 0)
    return {
      unverifiedShare,
      advice: stalledShare > 0 ? `${lead} Labels have stopped coming, so check what sends them.` : null,
      estimatedCoverage: traffic.cohorts.estimatedCoverage ?? null,
    };
  let events = 'events that are less confident than any with a recent label';
  if (abandonedShare > 0) events = 'sets that are no longer warming';
  else if (recent && 2 * inGaps >= ofSomeProfile)
    events = describeGaps(
      recent.gaps,
      [...first.byClass.rows.keys()].filter((name) => name !== null),
    );
  const kinds = [...describeGroups(groups.names), ...(ofSomeProfile > 0 ? [events] : [])];
  return {
    unverifiedShare,
    advice: `${lead} Label a random share of the ${kinds.join(', and of the ')}, or of all events (--audit-rate marks them).`,
    estimatedCoverage: null,
  };
}

function describeGroups(groups: readonly string[]): string[] {
  const names = groups.filter((name) => name !== NO_GROUP);
  const named = names.slice(0, MOST_NAMED).map((name) => quote(name));
  const others = names.length > named.length ? ` (and ${names.length - named.length} more)` : '';
  return [
    ...(names.length > 0
      ? [`events of the group${names.length > 1 ? 's' : ''} ${named.join(', ')}${others}`]
      : []),
    ...(names.length < groups.length ? ['events with no group'] : []),
  ];
}

function shareInGaps({ grouping, runs }: Gaps, profiles: readonly number[]): number {
  if (runs.length === 0) return 0;
  const isInGap = (cell: number): boolean =>
    runs.some((run) => cell >= run[0].cell && cell <= run[run.length - 1].cell);
  return (
    profiles.filter((profile) => isInGap(grouping.cellOf(profile))).length / Math.max(1, profiles.length)
  );
}

function describeGaps({ grouping, runs }: Gaps, classNames: readonly string[]): string {
  const lines = new Map<number, CellCounts[]>();
  for (const counts of runs.flat()) {
    const line = grouping.lineOf(counts.cell);
    lines.set(line, [...(lines.get(line) ?? []), counts]);
  }
  const largestFirst = [...lines.values()].sort(
    (a, b) => CellCounts.sum(b).predictions - CellCounts.sum(a).predictions,
  );
  return grouping === BY_ANSWER
    ? describeAnswers(largestFirst.flat(), classNames)
    : `sets of ${largestFirst.slice(0, 2).map(describeLine).join(', and of ')}`;
}

/** The cells of one kind of set size, from sure to unsure. */
function describeLine(cells: readonly CellCounts[]): string {
  const edgeOf = ({ cell }: CellCounts, stepsUp: number): string => {
    const step = stepOfCell(cell) + stepsUp;
    return String(Number(lowestIn(step * BINS_PER_STEP).toFixed(3)));
  };
  const size = SIZE_NAMES[BY_DIFFICULTY.lineOf(cells[0].cell)];
  return `${size} with a top probability from ${edgeOf(cells[cells.length - 1], 0)} to ${edgeOf(cells[0], 1)}`;
}

/** A profile keeps only a number for its class, so the name is looked for among those that labels have had. */
function describeAnswers(cells: readonly CellCounts[], classNames: readonly string[]): string {
  const cellOf = (name: string): number =>
    BY_ANSWER.first + answerOf(profileOfSet([/^\d+$/.test(name) ? Number(name) : name], 0));
  const named = cells
    .flatMap(({ cell }) => classNames.find((name) => cellOf(name) === cell) ?? [])
    .slice(0, MOST_NAMED);
  if (named.length === 0) return 'sets that begin with a class for which the model never gets labels';
  return `sets that begin with ${named.map((name) => quote(name)).join(' or ')}${named.length < cells.length ? ' (and some other classes)' : ''}`;
}
