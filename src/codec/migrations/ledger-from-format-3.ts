import { rename, type Stored, take } from './stored.js';

// Format 3 kept a model's totals in its rows by set size, and compared labels with the traffic in cohorts.
// These numbers describe the kinds and the evidence of format 4.
const SINGLE = 1 << 8;
const OTHER_SIZE = 2 << 8;
const DECIDED = 1 << 11;
const FACET = 1 << 13;
const UNLABELLED_GROUPS = 255;
const COLUMNS = 7;

const CONFIDENCE_BITS = (1 << 11) - 1;
const STEPS = 180;
const FIRST_ANSWER_CELL = 5 * STEPS;
/** A group with no labels in a cohort is unverified if it should have had this many. */
const MISSING_LABELS = 10;

const NONE: readonly number[] = Array(COLUMNS).fill(0);
const plus = (a: readonly number[], b: readonly number[], times = 1): number[] =>
  a.map((sum, i) => sum + times * b[i]);
const evidenceOf = (...blocks: (readonly number[])[]): Stored => ({ sums: blocks.flat(), auditShifts: [] });

const SUMS = [
  'count',
  'weight',
  'squaredWeight',
  'coveredWeight',
  'coveredSquaredWeight',
  'weightedSize',
  'weight',
];
const blockOf = (counts: Stored): number[] => SUMS.map((name) => counts[name]);
/** For labels that each weigh 1. */
const plainBlock = (labels: number, right: number, size: number): number[] => [
  labels,
  labels,
  labels,
  right,
  right,
  size,
  labels,
];
const sumOf = (parts: Stored[] = []): number[] => parts.map(blockOf).reduce((a, b) => plus(a, b), [...NONE]);
const totalOf = ({ bySize }: Stored): number[] => sumOf([...(bySize?.values() ?? [])].flat());

export const LEDGER_FROM_FORMAT_3 = {
  state: (saved: Stored): void => migrateCalibrator(saved.calibrator),
  snapshot: (snapshot: Stored): void => migrateCalibrator(snapshot.state),
  'join report'({ tally }: Stored): void {
    migrateComparisons(tally.comparisons);
    for (const traffic of tally.models.values())
      traffic.sightings.events = withHandling(take(traffic.sightings, 'pairs'), traffic);
  },
};

/** Sightings did not say which events were decided, but those were the most confident. */
function withHandling(pairs: number[], { decided, audited }: Stored): number[] {
  const events = Array.from({ length: pairs.length / 2 }, (_, i) => [pairs[2 * i], pairs[2 * i + 1], 0]);
  const surestFirst = events.toSorted((a, b) => (b[1] & CONFIDENCE_BITS) - (a[1] & CONFIDENCE_BITS));
  const wouldBe = decided + audited;
  for (const [i, event] of surestFirst.slice(0, wouldBe).entries())
    event[2] = (i * audited) % wouldBe < audited ? 2 : 1;
  return events.flat();
}

function migrateCalibrator(calibrator: Stored): void {
  rename(calibrator, 'ledger', 'statistics');
  const { statistics, models } = calibrator;
  migrateStatistics(statistics, models);
  for (const { calibration, watch } of models.values()) {
    const { traffic } = calibration;
    delete calibration.audits;
    delete calibration.decider?.lag;
    if (traffic) {
      delete traffic.cohorts;
      delete traffic.reviews;
      rename(traffic, 'scoresPaidFor', 'scanBudget');
      traffic.learntAtLabel = 0;
      traffic.weights &&= weightsOf(traffic.weights);
    }
    delete watch.tests.bias;
    delete watch.tests.left.bias;
    watch.tests.untilBlame = 0;
    watch.tests.errorRun = { labelled: 0, weight: 0, wrongWeight: 0 };
    watch.held.outcomes = watch.held.outcomes.map(
      ({ misses, doubtRatio, sizeRatio, profile, ...label }: Stored) => ({
        ...label,
        fit: [],
        isTiedForBest: false,
        losses: label.alphas.map((_: number, i: number) => (misses >> i) & 1),
      }),
    );
  }
}

function weightsOf({ grouping: facet, firstCells, factors }: Stored): Stored {
  const byKind = Array.from({ length: 5 * SINGLE }, (_, kind) => {
    const place = kind % SINGLE;
    const cell = facet ? FIRST_ANSWER_CELL + place : (kind >> 8) * STEPS + Math.max(0, STEPS - 1 - place);
    return factors[
      Math.max(
        0,
        firstCells.findLastIndex((first: number) => first <= cell),
      )
    ];
  });
  return { facet, factors: byKind, surprise: 1 };
}

function migrateStatistics(statistics: Stored, models: Map<string, Stored>): void {
  const { totals } = statistics;
  const forgotten = {
    verified: take(totals, 'weight'),
    covered: take(totals, 'coveredWeight'),
    unverified: 0,
  };
  for (const [name, figures] of statistics.models) {
    const ledger = ledgerOf(figures, models.get(name)?.calibration);
    for (const { alphas, rows, evidence } of ledger.periods.flatMap(({ tables }: Stored) => tables)) {
      for (const [kind, row] of alphas.length > 0 ? rows : []) {
        if (kind >= FACET) continue;
        forgotten.verified -= evidence.sums[(row + 1) * COLUMNS + 1];
        forgotten.covered -= evidence.sums[(row + 1) * COLUMNS + 3];
      }
    }
    const { counts, decisions, byAlpha } = figures;
    const [labelled, weight, , coveredWeight] = totalOf(byAlpha[0]);
    const { amended } = counts;
    counts.unlistedLabelExample = null;
    counts.firstLabels = {
      labelled: labelled - amended.labelled,
      weight: weight - amended.weight,
      coveredWeight: coveredWeight - amended.coveredWeight,
    };
    if (decisions) delete decisions.counts.ignoredLabels;
    if (decisions) decisions.counts.byTruth = new Map();
    const { newestLabelled } = ledger.pace;
    const migrated = byAlpha.map((each: Stored) => alphaStatisticsOf(each, newestLabelled));
    statistics.models.set(name, { counts, decisions: decisions?.counts, ledger, byAlpha: migrated });
  }
  totals.forgotten = forgotten.verified >= 1 ? forgotten : { verified: 0, covered: 0, unverified: 0 };
  migrateComparisons(statistics.comparisons);
}

function migrateComparisons(comparisons: Map<string, Stored>): void {
  for (const [key, { labelled, sides }] of comparisons) {
    const sets = sides.map((side: Stored) => plainBlock(labelled, side.covered, side.setSizeSum));
    const decisions = sides.map(({ decided, wrongDecisions }: Stored) =>
      plainBlock(decided, decided - wrongDecisions, decided),
    );
    const models = sides.map(({ model }: Stored) => model);
    comparisons.set(key, { models, evidence: evidenceOf(...sets, ...decisions, NONE) });
  }
}

function alphaStatisticsOf({ alpha, counts, history, ...breakdowns }: Stored, newest: number): Stored {
  const rowsOf = (rows: Map<string | null, Stored[]> = new Map()): Stored =>
    new Map(
      Array.from(rows, ([name, parts]) => {
        const [earlier, previous, current] = parts.map((part) => evidenceOf(blockOf(part)));
        return [name, { earlier, previous, current, previousFrom: 0, currentFrom: newest + 1, newest }];
      }),
    );
  const spans = (history?.spans ?? []).map(({ tally, mark, isCloseUp }: Stored) => ({
    evidence: evidenceOf(blockOf(tally)),
    end: mark,
    isCloseUp,
  }));
  const { warmingLabels, lastLabel, lastLabelAtMs } = counts;
  const open = evidenceOf(history ? blockOf(history.open) : NONE);
  return {
    alpha,
    warmingLabels,
    lastLabel,
    lastLabelAtMs,
    history: { tags: [], closeUpSpansLeft: 0, closedSinceMerge: 0, ...history, open, spans },
    byTruth: rowsOf(breakdowns.byClass),
    byGroup: rowsOf(breakdowns.byGroup),
    bySize: rowsOf(breakdowns.bySize),
  };
}

const unproven = (): Stored => ({ sum: 0, from: 0 });

function ledgerOf(figures: Stored, calibration: Stored): Stored {
  const { predictions } = figures.counts;
  const { cohorts, weights } = calibration?.traffic ?? {};
  const newestLabelled = Math.max(cohorts?.newestLabelled ?? 0, calibration?.bursts.latest ?? 0);
  const newest = Math.max(cohorts?.newest ?? 0, predictions, newestLabelled);
  const [labels] = totalOf(figures.byAlpha[0]);
  const inCohorts = cohorts?.list.reduce((sum: number, { counts }: Stored) => sum + counts.labels, 0);
  const holdAll = inCohorts === labels && cohorts.alphas.length === figures.byAlpha.length;
  const periods = holdAll ? periodsOf(cohorts, Boolean(weights)) : [wholeRunOf(figures, cohorts?.alphas)];
  const { rightLead = 1, wrongLead = 1 } = figures.decisions ? (calibration?.audits ?? {}) : {};
  const auditsOnly = rightLead <= 0 || wrongLead <= 0;
  // Cohorts did not know their decisions, so those get a table of their own. Skewed ones had no figure.
  if (figures.decisions && (auditsOnly || !weights))
    addTable(periods[0], [], inFacets([[DECIDED, [sumOf(figures.decisions.checked)]]]));
  const delay = Math.max(newest - newestLabelled, calibration?.decider?.lag ?? 0);
  return {
    periods,
    nextFrom: newest + 1,
    boundary: 0,
    pace: {
      predictions,
      labels,
      newest,
      newestLabelled,
      delay,
      lead: delay,
      squaredDelay: 1 + delay ** 2,
      unlabelled: [],
      skip: 0,
    },
    groupPlaces: new Map([['', 0]]),
    decidedLabels: auditsOnly ? 'fewer' : 'alike',
    reviewers: {
      trusted: 'all',
      doubtedFrom: 0,
      doubtedEnd: 0,
      dependence: [unproven(), unproven()],
      honestAudits: unproven(),
      auditMisses: unproven(),
      honestRest: unproven(),
      controls: [],
      tieWidth: 0.05,
      lastTie: 0,
      trials: 0,
      labels: 0,
      audits: 0,
    },
    base: 0,
  };
}

function newPeriod(from: number, { predictions, estimatedSets = 0, estimatedCovered = 0 }: Stored): Stored {
  const audits = { labels: 0, audits: 0, fairAudits: 0, wrongLabels: 0, wrongAudits: 0 };
  const labels = evidenceOf(NONE);
  return { from, predictions, kinds: new Map(), labels, tables: [], audits, estimatedSets, estimatedCovered };
}

type Row = [kind: number, blocks: (readonly number[])[]];

function inFacets(rows: Row[]): Row[] {
  return [0, FACET, 2 * FACET].flatMap((facet) => rows.map(([kind, blocks]): Row => [facet | kind, blocks]));
}

function addTable(period: Stored, alphas: number[], rows: Row[]): void {
  const merged = new Map<number, number[]>();
  for (const [kind, blocks] of rows)
    merged.set(kind, plus(blocks.flat(), merged.get(kind) ?? blocks.flatMap(() => NONE)));
  const places = Array.from(merged.keys(), (kind, row): [number, number] => [
    kind,
    row * (1 + alphas.length),
  ]);
  period.tables.push({ alphas, rows: new Map(places), evidence: evidenceOf(...merged.values()) });
  for (const [kind, [top]] of rows)
    if (kind < FACET && alphas.length > 0) period.labels.sums = plus(period.labels.sums, top);
}

/** Cohorts keep the kinds of their predictions only where those say something that the labels do not. */
function periodsOf({ alphas, list, newestLabelled }: Stored, isSkewed: boolean): Stored[] {
  const width = 4 + 3 * alphas.length;
  return list.map(({ counts, cells, sums, groupPredictions, groupWeights }: Stored, at: number) => {
    const period = newPeriod(Math.max(1, counts.from), counts);
    let unlabelled = 0;
    for (const [group, count] of groupPredictions.sums)
      if (!groupWeights.sums.get(group) && count * counts.labels >= MISSING_LABELS * counts.predictions)
        unlabelled += count;
    const keepsKinds = (isSkewed || unlabelled > 0) && list[at + 1]?.counts.from <= newestLabelled;
    const count = (kind: number, predictions: number): void => {
      if (keepsKinds) period.kinds.set(kind, (period.kinds.get(kind) ?? 0) + predictions);
    };
    const rows = cells.flatMap((cell: number, row: number) => {
      const [predictions, labels, weight, squared, ...rest] = sums.slice(row * width, (row + 1) * width);
      const atAlphas = alphas.map((_: number, i: number) => [
        labels,
        weight,
        squared,
        ...rest.slice(3 * i, 3 * i + 3),
        weight,
      ]);
      const blocks = [[labels, weight, squared, 0, 0, 0, 0], ...atAlphas];
      const size = Math.floor(cell / STEPS);
      const line = size === 1 ? SINGLE : OTHER_SIZE;
      const ownKind = (size << 8) | (STEPS - 1 - (cell % STEPS));
      const answer = keepsKinds ? [FACET | OTHER_SIZE | (cell - FIRST_ANSWER_CELL)] : [];
      const kinds =
        cell >= FIRST_ANSWER_CELL
          ? answer
          : [ownKind, ...(keepsKinds ? [] : [FACET | line]), (2 * FACET) | line];
      for (const kind of kinds)
        count(kind, predictions * (kind >= 2 * FACET ? 1 - unlabelled / counts.predictions : 1));
      if (cell < FIRST_ANSWER_CELL && unlabelled > 0)
        count((2 * FACET) | line | UNLABELLED_GROUPS, (predictions * unlabelled) / counts.predictions);
      return kinds.map((kind) => [kind, blocks]);
    });
    addTable(period, alphas, rows);
    return period;
  });
}

/** One period for all that came before, which knows its sets of one class only as a total. */
function wholeRunOf({ counts, byAlpha }: Stored, currentAlphas: number[] | undefined): Stored {
  const period = newPeriod(1, counts);
  const current = byAlpha.slice(0, currentAlphas?.length);
  const [first, ...later] = current.map(totalOf);
  // Format 2 kept only these two sums at its later alphas.
  const atLater = later.map((total: number[], i: number) => {
    const { weight, coveredWeight } = current[i + 1].counts;
    const share = weight > 0 ? weight / first[1] : 0;
    const labels = Math.round(first[0] * share);
    return plus(total, [
      labels,
      weight,
      first[2] * share,
      coveredWeight,
      (first[2] * coveredWeight) / first[1] || 0,
      0,
      0,
    ]);
  });
  const smallest: Stored[] = current[0].bySize?.get('0-1') ?? [];
  const [all, weight, squared, covered, coveredSquared, size] = sumOf(smallest);
  // Empty sets are taken to weigh as the other misses do.
  const emptyShare = weight > size ? (weight - size) / (weight - covered) : 0;
  const singles = weight > 0 ? Math.round((all * size) / weight) : 0;
  const single = [
    singles,
    size,
    squared - emptyShare * (squared - coveredSquared),
    covered,
    coveredSquared,
    size,
    size,
  ];
  const other = plus(first, single, -1);
  const none = later.map(() => NONE);
  addTable(
    period,
    current.map(({ alpha }: Stored) => alpha),
    inFacets([
      [SINGLE, [single, single, ...none]],
      [OTHER_SIZE, [other, other, ...atLater]],
    ]),
  );
  for (const earlier of byAlpha.slice(current.length))
    addTable(period, [earlier.alpha], inFacets([[OTHER_SIZE, [totalOf(earlier), totalOf(earlier)]]]));
  return period;
}
