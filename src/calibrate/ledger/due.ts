import { EvidenceSum, labelsIn, newEvidence } from '../../records/evidence.js';
import type { Run } from './label-pace.js';
import type { Ledger } from './ledger.js';
import type { Period } from './period.js';
import type { Doubt } from './reviewers.js';

/** A gap is a run of at least this many predictions, or this share of all, that should have had so many labels. */
const SHORTEST_GAP = { predictions: 100, share: 0.1, labels: 15 };
/** So many gaps, none longer than this, are the pauses of a regular sample. Only one twice the usual length is more. */
const REGULAR = { gaps: 8, longest: 500 };
/** Labels have stopped once predictions are this many times as far ahead as they have lately been. */
const LEADS_ALLOWED = 2;
/** A young period with this many labels, at this share of the usual rate, shows that those of older ones have come. */
const PASSED = { labels: 20, share: 0.9 };
/** The usual rate is that of this many periods. */
const USUAL_PERIODS = 4;
/** The slowest labels have yet to come, so the mean square of all delays is taken as this many times that of the seen ones. */
const UNSEEN_DELAYS = 1.5;

/** What has become of a period's predictions. Those that are neither due nor lapsed await their labels. */
export interface DuePeriod {
  period: Period;
  /** Its labels stand for this many. */
  due: number;
  /** These lie in a gap in the labels. */
  lapsed: number;
  /** More labels may well come. */
  isYoung: boolean;
}

export interface Dues {
  periods: DuePeriod[];
  /** How many of the newest predictions should have had labels by now. */
  overdue: number;
}

/** Tells the predictions that labels have reached from those that they have skipped, and those that they may yet reach. */
export function duesOf(ledger: Ledger, auditsOnly: boolean, haveStopped: boolean, doubt: Doubt): Dues {
  const { periods, pace } = ledger.state;
  const [delay, lead] = haveStopped || ledger.isFinished ? [0, 0] : [pace.delay, pace.lead].map(Math.ceil);
  const predictionsIn = (at: number, { from, end }: Run): number => {
    const { from: start, predictions, labels } = periods[at];
    const overlap = Math.min(end, ledger.endOf(at)) - Math.max(from, start);
    if (overlap <= 0) return 0;
    const unlabelled = Math.max(0, predictions - labelsIn(labels));
    return Math.min(unlabelled, Math.round((predictions * overlap) / (ledger.endOf(at) - start)));
  };
  /** How many predictions a label stands for beside the run, on the side where labels are scarcer. */
  const spacingBeside = (run: Run): number => {
    const sides = [run.from - 1, run.end].filter((place) => place > 0 && place <= pace.newestLabelled);
    const spacings = sides.map((place) => {
      const at = Math.max(
        0,
        periods.findLastIndex(({ from }) => from <= place),
      );
      const { labels, weight, squaredWeight } = new EvidenceSum(auditsOnly).add(periods[at].labels);
      const predictions = periods[at].predictions - predictionsIn(at, run);
      return weight > 0 ? Math.max(squaredWeight / weight, predictions / labels) : 1;
    });
    return Math.max(1, ...spacings);
  };
  const shortest = Math.min(SHORTEST_GAP.predictions, SHORTEST_GAP.share * pace.predictions);
  const isGap = (run: Run, allowed: number): boolean =>
    run.end - run.from > allowed + Math.max(shortest, SHORTEST_GAP.labels * spacingBeside(run));

  const tail = { from: pace.newestLabelled + 1, end: pace.newest + 1 };
  const isOverdue = pace.labels > 0 && isGap(tail, LEADS_ALLOWED * lead + pace.skip);
  const overdue = { from: tail.from, end: isOverdue ? tail.end - Math.min(delay, lead) : tail.from };
  const gaps = withoutRegular(pace.unlabelled.filter((run) => isGap(run, 2 * pace.skip)));
  const dues = periods.map((period, at): DuePeriod => {
    const lapsed = gaps.reduce((sum, gap) => sum + predictionsIn(at, gap), 0);
    const due = Math.max(labelsIn(period.labels), period.predictions - predictionsIn(at, tail) - lapsed);
    return { period, due, lapsed, isYoung: !isOverdue && ledger.endOf(at) - 1 > pace.newest - delay };
  });
  const young = { from: pace.newest + 1 - delay, end: Infinity };
  // By Markov's inequality, few labels take far longer than most. Without that, a fall in their rate would pass for a delay.
  const slowShareAt = (at: number): number =>
    Math.min(1, (UNSEEN_DELAYS * pace.squaredDelay) / (pace.newest + 1 - ledger.endOf(at)) ** 2);
  discountYoung(dues, auditsOnly, (at) => predictionsIn(at, young) * slowShareAt(at));
  for (const [at, each] of dues.entries()) each.lapsed += predictionsIn(at, overdue);
  return { periods: withoutDoubted(ledger, dues, doubt), overdue: overdue.end - overdue.from };
}

function withoutRegular(gaps: Run[]): Run[] {
  if (gaps.length < REGULAR.gaps) return gaps;
  const usual = gaps.map(({ from, end }) => end - from).sort((a, b) => a - b)[gaps.length >> 1];
  return gaps.filter(({ from, end }) => end - from > Math.min(2 * usual, REGULAR.longest));
}

export function isDoubted(ledger: Ledger, at: number, { doubtedFrom, doubtedEnd }: Doubt): boolean {
  return Math.max(ledger.state.periods[at].from, doubtedFrom) < Math.min(ledger.endOf(at), doubtedEnd);
}

/** Labels that depend on the answers leave a gap for as long as that lasts. Afterwards, the figures pass over it. */
function withoutDoubted(ledger: Ledger, dues: readonly DuePeriod[], doubt: Doubt): DuePeriod[] {
  return dues.flatMap((each, at) => {
    if (!isDoubted(ledger, at, doubt)) return each;
    if (doubt.trusted !== 'none') return [];
    const period = { ...each.period, labels: newEvidence(), tables: [] };
    return { period, due: 0, lapsed: period.predictions, isYoung: false };
  });
}

/** Where labels come scattered, a young period has only some of its own. They stand for as many as labels usually do. */
function discountYoung(
  dues: readonly DuePeriod[],
  auditsOnly: boolean,
  mostAwaitedIn: (at: number) => number,
): void {
  const weights = dues.map(({ period }) => new EvidenceSum(auditsOnly).add(period.labels).weight);
  const shares = dues.map(() => 1);
  for (const [at, { due, isYoung }] of dues.entries()) {
    if (!isYoung) continue;
    let [usualWeight, usualDue] = [0, 0];
    for (let older = Math.max(0, at - USUAL_PERIODS); older < at; older++) {
      usualWeight += weights[older];
      usualDue += dues[older].due * shares[older];
    }
    if (weights[at] === 0) shares[at] = 0;
    else if (usualWeight > 0) shares[at] = Math.min(1, (weights[at] * usualDue) / (usualWeight * due));
  }
  const passed = dues.findLastIndex(
    ({ period }, at) => shares[at] >= PASSED.share && labelsIn(period.labels) >= PASSED.labels,
  );
  for (const [at, each] of dues.entries()) {
    if (!each.isYoung || (at < passed && each.lapsed > 0)) continue;
    const fewest = Math.min(each.due, each.period.predictions - mostAwaitedIn(at));
    each.due = Math.max(labelsIn(each.period.labels), each.due * shares[at], fewest);
    each.lapsed = 0;
  }
}
