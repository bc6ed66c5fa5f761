import { HANDLINGS, hasScores, type Outcome, type TagRanking } from '../../records/events.js';
import { addBlocks, addEvidence, addLabel, type Evidence, newEvidence } from '../../records/evidence.js';
import { type AuditCounts, addAuditCounts, countAudit, newAuditCounts } from './audits.js';
import { FACETS, kindOf } from './kinds.js';

/** A row's first block judges the model's top answer, and those after it the sets at each alpha. */
export const TOP_ANSWER = 0;
export const FIRST_ALPHA = 1;
/** Sets of tags have three blocks for each alpha: those of the promise, and then as many of each of these. */
export const RECALL = 1;
export const PRECISION = 2;

/** The labels of the sets that were made at one list of alphas. */
export interface LabelTable {
  alphas: readonly number[];
  hasTags?: boolean;
  /** The first block of each kind's row. */
  rows: Map<number, number>;
  evidence: Evidence;
}

/** A row of the ledger: the predictions from one sequence up to the next period's, and their labels, whenever those came. */
export interface Period {
  from: number;
  predictions: number;
  /** The predictions of each kind. Empty if only their number is known. */
  kinds: Map<number, number>;
  labels: Evidence;
  /** How many of them have no scores. They show which events get labels, and count toward no promise. */
  emptyLabels?: number;
  tables: LabelTable[];
  audits: AuditCounts;
  /** How many of its sets have an estimate, and how many of those are expected to cover. */
  estimatedSets: number;
  estimatedCovered: number;
}

export function newPeriod(from: number): Period {
  return {
    from,
    predictions: 0,
    kinds: new Map(),
    labels: newEvidence(),
    tables: [],
    audits: newAuditCounts(),
    estimatedSets: 0,
    estimatedCovered: 0,
  };
}

export function countPrediction(
  period: Period,
  profile: number,
  handling: number,
  groupPlace: number,
  sign: number,
): void {
  const { kinds } = period;
  period.predictions += sign;
  for (let facet = 0; facet < FACETS.length; facet++) {
    const kind = kindOf(facet, profile, handling, groupPlace);
    kinds.set(kind, (kinds.get(kind) ?? 0) + sign);
  }
}

export function countLabel(period: Period, outcome: Outcome, groupPlace: number, sign: number): void {
  const { alphas, losses, sizes, profile, ranking } = outcome;
  const table = tableFor(period, alphas, ranking && true);
  const judgedAlphas = hasScores(outcome) ? alphas.length : 0;
  if (!hasScores(outcome)) period.emptyLabels = (period.emptyLabels ?? 0) + sign;
  const handling = HANDLINGS.indexOf(outcome.handling);
  const wrong = Number(!outcome.isGuessRight);
  addLabel(period.labels, 0, outcome, wrong, 0, sign);
  countAudit(period.audits, outcome, sign);
  for (let facet = 0; facet < FACETS.length; facet++) {
    const row = rowFor(table, kindOf(facet, profile, handling, groupPlace));
    addLabel(table.evidence, row + TOP_ANSWER, outcome, wrong, 0, sign);
    for (let i = 0; i < judgedAlphas; i++)
      addLabel(table.evidence, row + FIRST_ALPHA + i, outcome, losses[i], sizes[i], sign);
    if (ranking) countTags(table.evidence, row + FIRST_ALPHA, outcome, ranking, sign);
  }
}

/** An event with no true tag has no recall, and one with an empty set has no precision. */
function countTags(
  evidence: Evidence,
  first: number,
  outcome: Outcome,
  { places }: TagRanking,
  sign: number,
): void {
  const { alphas, sizes } = outcome;
  for (let i = 0; i < alphas.length; i++) {
    const size = sizes[i];
    let held = 0;
    for (let tag = 0; tag < places.length; tag++) if (places[tag] < size) held++;
    if (places.length > 0)
      addLabel(evidence, first + RECALL * alphas.length + i, outcome, 1 - held / places.length, size, sign);
    if (size > 0)
      addLabel(evidence, first + PRECISION * alphas.length + i, outcome, 1 - held / size, size, sign);
  }
}

export function mergePeriods(period: Period, next: Period): void {
  period.predictions += next.predictions;
  period.estimatedSets += next.estimatedSets;
  period.estimatedCovered += next.estimatedCovered;
  addEvidence(period.labels, next.labels);
  if (next.emptyLabels) period.emptyLabels = (period.emptyLabels ?? 0) + next.emptyLabels;
  addAuditCounts(period.audits, next.audits);
  next.kinds.forEach((count, kind) => {
    period.kinds.set(kind, (period.kinds.get(kind) ?? 0) + count);
  });
  for (const { alphas, hasTags, rows, evidence } of next.tables) {
    const table = tableFor(period, alphas, hasTags);
    rows.forEach((row, kind) => {
      addEvidence(table.evidence, evidence, blocksInRow(table), rowFor(table, kind), row);
    });
  }
}

const areEqual = (first: readonly number[], second: readonly number[]): boolean =>
  first.length === second.length && first.every((alpha, at) => alpha === second[at]);

function tableFor({ tables }: Period, alphas: readonly number[], hasTags?: boolean): LabelTable {
  for (const table of tables) {
    if (table.hasTags !== hasTags) continue;
    if (table.alphas === alphas || areEqual(table.alphas, alphas)) return table;
  }
  tables.push({ alphas, rows: new Map(), evidence: newEvidence(0), ...(hasTags && { hasTags }) });
  return tables[tables.length - 1];
}

function blocksInRow({ alphas, hasTags }: LabelTable): number {
  return FIRST_ALPHA + alphas.length * (hasTags ? 1 + PRECISION : 1);
}

function rowFor(table: LabelTable, kind: number): number {
  const { rows, evidence } = table;
  let row = rows.get(kind);
  if (row === undefined) {
    row = addBlocks(evidence, blocksInRow(table));
    rows.set(kind, row);
  }
  return row;
}
