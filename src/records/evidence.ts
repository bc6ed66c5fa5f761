import { CoverageCounts } from '../conformal/metrics.js';
import type { Outcome } from './events.js';

// The columns of a block. All but the first are weighted, and what is covered is one minus the loss.
const LABELS = 0;
const WEIGHT = 1;
const SQUARED_WEIGHT = 2;
const COVERED = 3;
const COVERED_SQUARED_WEIGHT = 4;
const SIZE = 5;
/** An unbounded answer has no size to add. */
const SIZED_WEIGHT = 6;
const COLUMNS = 7;
/** No weight is below 1, so less than this is what rounding has left of a withdrawn label. */
const ROUNDING = 1e-6;

/**
 * Sums over labels, in one or more blocks. Whether only audits can be trusted is known when they are read, not when
 * they are added, so they hold both views.
 */
export interface Evidence {
  /** Each label counts by its own weight. */
  sums: number[];
  /** What to add to those where audits stand for the events that they were drawn from. It ends where the rest would be zeros. */
  auditShifts: number[];
}

type Weighed = Pick<Outcome, 'weight' | 'idHandling' | 'idAuditRate' | 'auditWeight'>;

/**
 * A label's weight where only audits are trusted. Other labels of the events that they were drawn from count for nothing:
 * they may be complaints, decisions sent back, or picks from the set. A sampleRate is the whole chance of a label, so it includes that of an audit.
 */
export function auditWeightOf({ weight, idHandling, idAuditRate, auditWeight = weight }: Weighed): number {
  if (!idAuditRate) return auditWeight && Math.max(weight, auditWeight);
  return idHandling === 'audited' ? Math.max(weight, 1 / idAuditRate) : 0;
}

export function wasOpenToAudit({ idAuditRate, auditWeight }: Weighed): boolean {
  return idAuditRate > 0 || auditWeight !== undefined;
}

export function newEvidence(blocks = 1): Evidence {
  const evidence = { sums: [], auditShifts: [] };
  addBlocks(evidence, blocks);
  return evidence;
}

/** Returns the first of the new blocks. */
export function addBlocks({ sums }: Evidence, blocks: number): number {
  const first = sums.length / COLUMNS;
  for (let column = 0; column < blocks * COLUMNS; column++) sums.push(0);
  return first;
}

export function labelsIn({ sums }: Evidence): number {
  return sums[LABELS];
}

/** Counts a label with a loss between 0 and 1 or, with a sign of -1, takes it back. */
export function addLabel(
  evidence: Evidence,
  block: number,
  label: Weighed,
  loss: number,
  size: number,
  sign: number,
): void {
  const at = block * COLUMNS;
  addWeight(evidence.sums, at, label.weight, loss, size, sign);
  if (!wasOpenToAudit(label)) return;
  const shifts = shiftsOf(evidence);
  addWeight(shifts, at, label.weight, loss, size, -sign);
  const weight = auditWeightOf(label);
  if (weight > 0) addWeight(shifts, at, weight, loss, size, sign);
}

/** Whether the first block could hold a label like this one. */
export function couldHold({ sums }: Evidence, { weight }: Weighed, loss: number): boolean {
  const covered = sums[COVERED] + ROUNDING;
  return covered > weight * (1 - loss) && sums[WEIGHT] - covered + 2 * ROUNDING > weight * loss;
}

export function addEvidence(into: Evidence, from: Evidence, blocks = 1, intoBlock = 0, fromBlock = 0): void {
  const [to, start] = [intoBlock * COLUMNS, fromBlock * COLUMNS];
  for (let i = 0; i < blocks * COLUMNS; i++) into.sums[to + i] += from.sums[start + i];
  if (start >= from.auditShifts.length) return;
  const shifts = shiftsOf(into);
  for (let i = 0; i < blocks * COLUMNS; i++) shifts[to + i] += from.auditShifts[start + i];
}

/** Adds just the number and the weights of a block's labels, in one of the two views. */
export function addWeights(
  into: { labels: number; weight: number; squaredWeight: number },
  { sums, auditShifts }: Evidence,
  block: number,
  auditsOnly: boolean,
): void {
  const at = block * COLUMNS;
  const isShifted = auditsOnly && at < auditShifts.length;
  const weight = sums[at + WEIGHT] + (isShifted ? auditShifts[at + WEIGHT] : 0);
  if (weight < ROUNDING) return;
  into.labels += sums[at + LABELS] + (isShifted ? auditShifts[at + LABELS] : 0);
  into.weight += weight;
  into.squaredWeight += sums[at + SQUARED_WEIGHT] + (isShifted ? auditShifts[at + SQUARED_WEIGHT] : 0);
}

/** Reads blocks of evidence in one of the two views, and adds them up. */
export class EvidenceSum {
  private readonly sums = [0, 0, 0, 0, 0, 0, 0];

  constructor(private readonly auditsOnly: boolean) {}

  get labels(): number {
    return this.sums[LABELS];
  }

  get weight(): number {
    return this.sums[WEIGHT] > ROUNDING ? this.sums[WEIGHT] : 0;
  }

  get squaredWeight(): number {
    return Math.max(this.weight, this.sums[SQUARED_WEIGHT]);
  }

  /** Each label's weight is multiplied by `factor`. */
  add({ sums, auditShifts }: Evidence, block = 0, factor = 1): this {
    this.addColumns(sums, block * COLUMNS, factor);
    if (this.auditsOnly && block * COLUMNS < auditShifts.length)
      this.addColumns(auditShifts, block * COLUMNS, factor);
    return this;
  }

  get counts(): CoverageCounts {
    const { sums, weight, squaredWeight } = this;
    const covered = Math.max(0, sums[COVERED]);
    return CoverageCounts.restore({
      count: weight > 0 ? Math.max(0, sums[LABELS]) : 0,
      weight,
      squaredWeight,
      coveredWeight: covered < ROUNDING ? 0 : covered > weight - ROUNDING ? weight : covered,
      coveredSquaredWeight: Math.max(0, Math.min(squaredWeight, sums[COVERED_SQUARED_WEIGHT])),
      weightedSize: sums[SIZED_WEIGHT] > ROUNDING ? sums[SIZE] * (weight / sums[SIZED_WEIGHT]) : 0,
      emptyWeight: 0,
      singleWeight: 0,
    });
  }

  private addColumns(from: readonly number[], at: number, factor: number): void {
    const { sums } = this;
    sums[LABELS] += from[at + LABELS];
    sums[WEIGHT] += factor * from[at + WEIGHT];
    sums[SQUARED_WEIGHT] += factor * factor * from[at + SQUARED_WEIGHT];
    sums[COVERED] += factor * from[at + COVERED];
    sums[COVERED_SQUARED_WEIGHT] += factor * factor * from[at + COVERED_SQUARED_WEIGHT];
    sums[SIZE] += factor * from[at + SIZE];
    sums[SIZED_WEIGHT] += factor * from[at + SIZED_WEIGHT];
  }
}

export function countsOf(parts: readonly Evidence[], auditsOnly: boolean, block = 0): CoverageCounts {
  return parts.reduce((sum, part) => sum.add(part, block), new EvidenceSum(auditsOnly)).counts;
}

function shiftsOf({ sums, auditShifts }: Evidence): number[] {
  while (auditShifts.length < sums.length) auditShifts.push(0);
  return auditShifts;
}

function addWeight(
  sums: number[],
  at: number,
  weight: number,
  loss: number,
  size: number,
  sign: number,
): void {
  const added = sign * weight;
  sums[at + LABELS] += sign;
  sums[at + WEIGHT] += added;
  sums[at + SQUARED_WEIGHT] += added * weight;
  sums[at + COVERED] += added * (1 - loss);
  sums[at + COVERED_SQUARED_WEIGHT] += added * weight * (1 - loss);
  if (!(size < Infinity)) return;
  sums[at + SIZE] += added * size;
  sums[at + SIZED_WEIGHT] += added;
}
