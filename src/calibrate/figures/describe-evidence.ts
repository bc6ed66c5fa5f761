import { answerOf, profileOfSet } from '../../records/profile.js';
import { quote } from '../../records/read-fields.js';
import { MOST_UNVERIFIED_SHARE, type ModelBrief } from '../../records/summary.js';
import { NO_GROUP } from '../../records/thresholds.js';
import { isDoubted } from '../ledger/due.js';
import { BY_DIFFICULTY, BY_GROUP, handlingOf, placeOf, sizeOf, UNDECIDED } from '../ledger/kinds.js';
import type { Cell } from '../ledger/pools.js';
import type { Reading } from '../ledger/reading.js';
import type { ModelStatistics } from '../statistics/model-statistics.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { type Readings, ratio } from './judged.js';

const MOST_NAMED = 3;
/** With fewer of the events labelled, the verdict says what it takes of the rest. */
const MOSTLY_CHECKED = 0.9;
const AUDIT = 'Have 5% of all cases checked at random (--audit-rate 0.05 marks them).';
const SHOW_AUDITS =
  'We cannot tell. Reviewers seem to pick only from the set. Show them every class for the cases marked audit: true, and the figures return once those have labels.';

type EvidenceFigures = Pick<
  ModelBrief,
  'unverifiedShare' | 'advice' | 'estimatedCoverage' | 'awaited' | 'checkedShare' | 'assumption'
>;

const percent = (share: number): string => `${Math.max(1, Math.round(100 * share))}%`;

/** How far one model's labels speak for its traffic, and what to do where they do not. */
export function describeEvidence(
  statistics: ModelStatistics,
  { traffic, pooled }: ModelCalibration,
  { total, recent }: Readings,
): EvidenceFigures {
  const { ledger } = statistics;
  const { shareOutOfReach } = traffic.state.outlook;
  const predictions = ledger.state.periods.reduce((sum, period) => sum + period.predictions, 0);
  const doubted = ledger.state.periods.reduce(
    (sum, each, at) => sum + (isDoubted(ledger, at, total.doubt) ? each.predictions : 0),
    0,
  );
  const awaited = Math.max(0, Math.round(predictions - doubted - total.predictions));
  const checkedShare = ratio(total.labels, Math.max(total.labels, predictions));
  const { trusted, lender } = total.doubt;
  if (trusted === 'none')
    return {
      unverifiedShare: 1,
      advice:
        lender === undefined
          ? SHOW_AUDITS
          : `We cannot tell. Its labels depend on the sets of model ${quote(lender)}. Show reviewers every class for every case, and the figures return.`,
      estimatedCoverage: null,
      awaited: 0,
      checkedShare,
      assumption: null,
    };
  if (total.labels === 0) {
    const unverifiedShare = Number(predictions > 0 && pooled.window.size === 0);
    const estimatedCoverage = shareOutOfReach > 0 ? null : ledger.estimatedCoverage;
    return { unverifiedShare, advice: null, estimatedCoverage, awaited, checkedShare, assumption: null };
  }
  const unverifiedShare = Math.max(recent.unverifiedShare, shareOutOfReach);
  const lead = `We cannot tell yet. No labels speak for ${percent(unverifiedShare)} of the recent cases`;
  let advice: string | null = null;
  if (recent.overdue > 0) advice = `${lead}. Labels have stopped coming, so check what sends them. ${AUDIT}`;
  else if (unverifiedShare > 0) advice = `${lead}: ${describeGap(statistics, recent)}. ${AUDIT}`;
  else if (ledger.isFinished && total.unverifiedShare > MOST_UNVERIFIED_SHARE)
    advice = `No labels speak for ${percent(total.unverifiedShare)} of the run: ${describeGap(statistics, total)}. ${AUDIT}`;
  return {
    unverifiedShare,
    advice,
    estimatedCoverage: unverifiedShare > 0 ? null : ledger.estimatedCoverage,
    awaited,
    checkedShare,
    assumption:
      [
        trusted === 'audits' && 'Labels depend on the sets, so the figures rest on audits alone.',
        doubted > 0 &&
          `${doubted.toLocaleString('en')} cases whose labels could not be trusted are in no figure.`,
        assumptionOf(total, (checkedShare ?? 1) + doubted / Math.max(1, predictions), awaited),
      ]
        .filter(Boolean)
        .join(' ') || null,
  };
}

function assumptionOf(total: Reading, checkedShare: number, awaited: number): string | null {
  const unverified = total.unverifiedShare;
  const lead = `Labels checked ${percent(checkedShare)} of the cases`;
  if (unverified > MOST_UNVERIFIED_SHARE)
    return `${lead}, and none speak for ${percent(unverified)}, of which nothing is assumed, so the whole run gets only a range.`;
  if (!total.auditsOnly && checkedShare >= MOSTLY_CHECKED) return null;
  if (!total.auditsOnly && total.labels >= MOSTLY_CHECKED * total.predictions)
    return `${lead}, and the ${awaited.toLocaleString('en')} newest that still await theirs are in no figure.`;
  const audits = total.auditsOnly ? 'random audits stand for the decided cases, and that ' : '';
  const like = total.isWeighted ? ' of the same period and kind' : '';
  return `${lead}, and the figures assume that ${audits}unchecked cases go wrong no more often than checked ones${like}.`;
}

function describeGap({ ledger, current: [first] }: ModelStatistics, reading: Reading): string {
  if (reading.isUnexplained) return 'which ones get checked depends on another model';
  const { facet, pools } = reading.leastVerified;
  const gap = pools.flatMap((pool) => (pool.isUnverified ? pool.cells : []));
  if (dueIn(gap) + reading.lapsedShare === 0) return 'those less confident than any with a label';
  // Labels may have been spread otherwise before, so the gap is told from the rest of its own periods.
  const periods = new Set(gap.map(({ at }) => at));
  const rest = pools.flatMap((pool) =>
    pool.isUnverified ? [] : pool.cells.filter(({ at }) => periods.has(at)),
  );
  if (dueIn(gap) <= reading.lapsedShare * reading.predictions || !rest.some(({ labels }) => labels > 0))
    return 'a stretch of time with no labels';
  const isMostly = (test: (kind: number) => boolean): boolean =>
    shareIn(gap, test) > MOSTLY_CHECKED && shareIn(rest, test) < 0.5;
  if (isMostly((kind) => handlingOf(kind) !== UNDECIDED)) return 'the decided ones';
  if (isMostly((kind) => sizeOf(kind) === 1)) return 'those with a single answer';
  if (isMostly((kind) => sizeOf(kind) !== 1)) return 'those without a single answer';
  if (facet !== BY_DIFFICULTY) {
    // A profile keeps only a number for its answer, so the name is looked for among those that labels have had.
    const truths = [...first.byTruth.rows.keys()].filter((name) => name !== null);
    const answers = new Map(
      truths.map((name) => [
        answerOf(profileOfSet([/^\d+$/.test(name) ? Number(name) : name], 0)),
        quote(name),
      ]),
    );
    const groups = Array.from(ledger.state.groupPlaces.keys(), (name) =>
      name === NO_GROUP ? 'no group' : `the group ${quote(name)}`,
    );
    const places = placesIn(gap);
    return facet === BY_GROUP
      ? `those with ${listOf(
          places.map((place) => groups[place]),
          'certain groups',
        )}`
      : `those answered with ${listOf(
          places.map((place) => answers.get(place)),
          'certain answers',
        )}`;
  }
  const [ofGap, ofRest] = [gap, rest].map((cells) => shareIn(cells, placeOf));
  return ofGap < ofRest ? 'the less confident ones' : 'the more confident ones';
}

function dueIn(cells: readonly Cell[]): number {
  return cells.reduce((sum, { due }) => sum + due, 0);
}

/** The mean over the cells' predictions. */
function shareIn(cells: readonly Cell[], amountOf: (kind: number) => number | boolean): number {
  return cells.reduce((sum, { kind, due }) => sum + due * Number(amountOf(kind)), 0) / dueIn(cells);
}

/** The one with the most predictions comes first. */
function placesIn(cells: readonly Cell[]): number[] {
  const dues = new Map<number, number>();
  for (const { kind, due } of cells)
    if (due > 0) dues.set(placeOf(kind), (dues.get(placeOf(kind)) ?? 0) + due);
  return [...dues].sort((a, b) => b[1] - a[1]).map(([place]) => place);
}

function listOf(names: readonly (string | undefined)[], unnamed: string): string {
  const named = names.slice(0, MOST_NAMED).filter((name) => name !== undefined);
  if (named.length === 0) return unnamed;
  return `${named.join(' or ')}${named.length < names.length ? ', and some others' : ''}`;
}
