import { EDetector, oddsPayoff } from './e-detector.js';

/** Betting begins at the first of these, and the edges are placed again, more finely, as the reference grows. */
const SMALLEST_REFERENCE = 200;
const LARGEST_REFERENCE = 3200;

/** Each bet is that the odds of a score in the top `tail` of the reference have risen `oddsRatio` times. */
const BETS = [
  { tail: 0.1, oddsRatio: 2.1 },
  { tail: 0.02, oddsRatio: 3.5 },
  { tail: 0.25, oddsRatio: 1.5 },
];

const payoffs = new Float64Array(BETS.length);

export interface DriftState {
  reference: number[];
  nextEdgesAt: number;
  /** For each bet: where its tail begins, and how many of the `seen` scores were at least there. */
  edges: number[];
  inTail: number[];
  seen: number;
  wealth: number[];
}

/**
 * Tests whether scores have risen, with a conformal test martingale (Vovk, Nouretdinov and Gammerman 2003).
 * Some edges are placed among the scores so far. If scores are exchangeable, the next lies above an edge with the chance
 * `inTail / (seen + 1)`, exactly and whatever came before, so a bet at those odds is fair.
 */
export class DriftDetector {
  private readonly evidence: EDetector;
  private reference: number[] = [];
  private nextEdgesAt = SMALLEST_REFERENCE;
  private edges: number[] = [];
  private inTail: number[] = [];
  private seen = 0;

  constructor(labelsPerFalseAlarm: number) {
    this.evidence = new EDetector(BETS.length, labelsPerFalseAlarm);
  }

  /** A held-out score, which live ones are compared with. `tieBreak` is uniform on (0, 1). */
  addHeldOut(score: number, tieBreak: number): void {
    if (this.seen > 0 || this.reference.length >= LARGEST_REFERENCE) return;
    this.reference.push(untied(score, tieBreak));
  }

  /** True if scores have risen. Those that follow are then the new reference. */
  observe(score: number, tieBreak: number): boolean {
    if (this.reference.length >= this.nextEdgesAt) this.placeEdges();
    const { evidence, edges, inTail } = this;
    const value = untied(score, tieBreak);
    if (this.nextEdgesAt < Infinity) this.reference.push(value);
    if (this.seen === 0) return false;
    const perScore = 1 / ++this.seen;
    for (let i = 0; i < BETS.length; i++) {
      const isInTail = Number(value > edges[i]);
      payoffs[i] = oddsPayoff(isInTail, inTail[i] * perScore, BETS[i].oddsRatio);
      inTail[i] += isInTail;
    }
    if (!evidence.step(payoffs, 1)) return false;
    evidence.reset();
    this.reference = [];
    this.nextEdgesAt = SMALLEST_REFERENCE;
    this.seen = 0;
    return true;
  }

  save(): DriftState {
    const { reference, nextEdgesAt, edges, inTail, seen } = this;
    return { reference, nextEdgesAt, edges, inTail, seen, wealth: [...this.evidence.wealth] };
  }

  restore({ wealth, ...counts }: DriftState): void {
    Object.assign(this, counts);
    this.evidence.wealth.set(wealth);
  }

  private placeEdges(): void {
    const highestFirst = Float64Array.from(this.reference).sort().reverse();
    this.seen = highestFirst.length;
    this.inTail = BETS.map(({ tail }) => Math.round(tail * this.seen));
    this.edges = this.inTail.map((count) => highestFirst[count - 1]);
    this.nextEdgesAt = this.seen < LARGEST_REFERENCE ? 2 * this.seen : Infinity;
    if (this.nextEdgesAt === Infinity) this.reference = [];
  }
}

/** Equal scores, infinite ones too, are put in a random order. */
function untied(score: number, tieBreak: number): number {
  return score < Infinity ? score + tieBreak * 1e-9 : 1e100 * (1 + tieBreak);
}
