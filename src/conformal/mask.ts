import { Floors } from './gather.js';
import { toUnits } from './mass.js';
import type { ScoreSettings, SetRule } from './options.js';
import { Scorer } from './scores.js';
import { drawAtPrediction } from './sets.js';

/** Scoring each class of so small a band against all the others is faster than narrowing it further. */
const SMALL_BAND = 6;

/**
 * Marks the same sets as `SetSelector`, without ranking them. A set is every class down to some cutoff, and
 * most rows' cutoffs lie in a narrow band of probability. One pass marks the classes above the band and
 * collects those in it, and quickselect searches only these. The band changes the cost, never the result.
 *
 * Comparisons are turned into numbers throughout, because branches on them would be mispredicted.
 */
export class SetMarker {
  private readonly scorer: Scorer;
  private readonly rule: SetRule;
  private readonly floors = new Floors();
  /** The band's upper edge, which drifts to just above most cutoffs. It rises fast, so it starts low. */
  private ceiling = 0;
  /** The positions of the classes still undecided. */
  private readonly band: Int32Array;
  private bandSize = 0;
  /** The mass and the number of the classes marked so far. */
  private A = 0;
  private size = 0;
  private pivotState = 1;

  constructor(settings: Pick<ScoreSettings, 'score' | 'lambda' | 'kReg' | 'setRule'>, mostClasses: number) {
    this.scorer = new Scorer(settings);
    this.rule = settings.setRule;
    this.band = new Int32Array(mostClasses + 1);
  }

  /** Marks the set of the row from `start` to `end` at the same places in a zeroed `mask`. Returns its size. */
  mark(
    values: Float64Array,
    start: number,
    end: number,
    threshold: number,
    eventDraw: number,
    mask: Uint8Array,
  ): number {
    const { scorer, floors } = this;
    const u = drawAtPrediction(this.rule, eventDraw);
    floors.restart();
    let floor = floors.next();
    const ceiling = Math.max(this.ceiling, floor);
    this.split(values, start, end, floor, ceiling, mask);

    // An empty block at an edge of the band scores between the classes on either side of it.
    const endsAbove = this.size > 0 && scorer.ofBlock(ceiling, this.A, 0, this.size, u) > threshold;
    this.ceiling = endsAbove ? ceiling * 1.05 : this.ceiling * 0.9975;
    if (endsAbove) this.split(values, start, end, ceiling, Infinity, mask);
    while (this.markBand(values, threshold, u, mask) && !endsAbove && this.size < end - start) {
      if (scorer.ofBlock(floor, this.A, 0, this.size + 1, u) > threshold) break;
      const lastFloor = floor;
      floor = floors.next();
      this.split(values, start, end, floor, lastFloor, mask);
    }
    return this.size > 0 || this.rule === 'exact' ? this.size : markLikeliest(values, start, end, mask);
  }

  /** Marks the classes from `ceiling` up, and makes the band of those from `floor` to there. */
  private split(
    values: Float64Array,
    start: number,
    end: number,
    floor: number,
    ceiling: number,
    mask: Uint8Array,
  ): void {
    const { band } = this;
    let bandSize = 0;
    let A = 0;
    let size = 0;
    let at = start;
    // Four classes a turn, as in `gatherAtLeast`: one a turn takes twice as long.
    for (; at < end - 3; at += 4) {
      const first = values[at];
      const second = values[at + 1];
      const third = values[at + 2];
      const fourth = values[at + 3];
      if (first + second + (third + fourth) < floor) continue;
      const firstIn = Number(first >= ceiling);
      const secondIn = Number(second >= ceiling);
      const thirdIn = Number(third >= ceiling);
      const fourthIn = Number(fourth >= ceiling);
      mask[at] = firstIn;
      mask[at + 1] = secondIn;
      mask[at + 2] = thirdIn;
      mask[at + 3] = fourthIn;
      size += firstIn + secondIn + thirdIn + fourthIn;
      A += firstIn * toUnits(first) + secondIn * toUnits(second);
      A += thirdIn * toUnits(third) + fourthIn * toUnits(fourth);
      band[bandSize] = at;
      bandSize += Number(first >= floor) - firstIn;
      band[bandSize] = at + 1;
      bandSize += Number(second >= floor) - secondIn;
      band[bandSize] = at + 2;
      bandSize += Number(third >= floor) - thirdIn;
      band[bandSize] = at + 3;
      bandSize += Number(fourth >= floor) - fourthIn;
    }
    for (; at < end; at++) {
      const isIn = Number(values[at] >= ceiling);
      mask[at] = isIn;
      size += isIn;
      A += isIn * toUnits(values[at]);
      band[bandSize] = at;
      bandSize += Number(values[at] >= floor) - isIn;
    }
    this.bandSize = bandSize;
    this.A = A;
    this.size = size;
  }

  /** Marks those of the band's classes that are within the threshold. True if all are. */
  private markBand(values: Float64Array, threshold: number, u: number, mask: Uint8Array): boolean {
    const { band } = this;
    const sizeWithAll = this.size + this.bandSize;
    while (this.bandSize > SMALL_BAND) {
      const pivot = values[band[this.anyBelow(this.bandSize)]];
      this.narrow(values, pivot, this.scoreInBand(values, pivot, u) <= threshold, mask);
    }
    let mass = 0;
    let marked = 0;
    for (let i = 0; i < this.bandSize; i++) {
      const p = values[band[i]];
      const isWithin = Number(this.scoreInBand(values, p, u) <= threshold);
      mask[band[i]] = isWithin;
      marked += isWithin;
      mass += isWithin * toUnits(p);
    }
    this.A += mass;
    this.size += marked;
    return this.size === sizeWithAll;
  }

  private scoreInBand(values: Float64Array, probability: number, u: number): number {
    const { band, bandSize } = this;
    let { A, size: r } = this;
    let tied = 0;
    for (let i = 0; i < bandSize; i++) {
      const p = values[band[i]];
      const isAbove = Number(p > probability);
      A += isAbove * toUnits(p);
      tied += Number(p === probability);
      r += isAbove;
    }
    return this.scorer.ofBlock(probability, A, toUnits(probability) * tied, r + tied, u);
  }

  /** A pivot within the threshold takes the likelier classes in with it. One beyond rules out the less likely. */
  private narrow(values: Float64Array, pivot: number, isWithin: boolean, mask: Uint8Array): void {
    const { band, bandSize } = this;
    const lowestIn = isWithin ? pivot : Infinity;
    const highestOut = isWithin ? -1 : pivot;
    let { A, size } = this;
    let kept = 0;
    for (let i = 0; i < bandSize; i++) {
      const at = band[i];
      const p = values[at];
      const isIn = Number(p >= lowestIn);
      mask[at] = isIn;
      size += isIn;
      A += isIn * toUnits(p);
      band[kept] = at;
      kept += Number(p > highestOut) - isIn;
    }
    this.bandSize = kept;
    this.A = A;
    this.size = size;
  }

  /** Pivots are scattered, so that no order of the classes makes the search quadratic. */
  private anyBelow(count: number): number {
    this.pivotState = (Math.imul(this.pivotState, 1664525) + 1013904223) & 0x3fffffff;
    return (this.pivotState * 2 ** -30 * count) | 0;
  }
}

/** Marks the top class of a row, or all of them if tied. Returns how many. */
export function markLikeliest(values: Float64Array, start: number, end: number, mask: Uint8Array): number {
  let highest = 0;
  for (let at = start; at < end; at++) if (values[at] > highest) highest = values[at];
  let size = 0;
  for (let at = start; at < end; at++) {
    mask[at] = Number(values[at] === highest);
    size += mask[at];
  }
  return size;
}
