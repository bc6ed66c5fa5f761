import { bandEdges, bandOf } from '../conformal/confidence-bands.js';
import { binOf } from '../conformal/confidence-grid.js';
import { type CheckedGuess, type Cut, cutOf, isSafe } from '../conformal/decisions/error-curve.js';
import type { Guess } from '../conformal/decisions/guess.js';
import type { MissRate } from '../conformal/window/threshold.js';

/** What a batch learns from the confidence of its calibration rows: where to decide, and where bands begin. */
export class Confidences {
  readonly cut: Cut | undefined;
  private readonly edges: number[];

  constructor(
    readonly heldOut: readonly CheckedGuess[],
    missRate: MissRate,
    maxError?: number,
  ) {
    const bins = heldOut.map(({ confidence }) => binOf(confidence));
    this.edges = bandEdges(bins, bins.length, [missRate]);
    this.cut = maxError === undefined ? undefined : cutOf(heldOut, maxError);
  }

  /** The name of the band's stratum. */
  bandOf({ confidence }: Pick<Guess, 'confidence'>): string {
    return String(bandOf(this.edges, binOf(confidence)));
  }

  /** The decided column, if there is one. */
  decide({ confidence, column }: Guess): number | undefined {
    return isSafe(this.cut, confidence, column === undefined) ? column : undefined;
  }
}
