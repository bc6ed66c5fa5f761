import { Strata } from '../calibrate/windows/strata.js';
import { Stratum } from '../calibrate/windows/stratum.js';
import type { MissRate } from '../conformal/window/threshold.js';
import { NO_PROFILE } from '../records/profile.js';
import type { SetStatus } from '../records/records.js';
import type { StratumView } from '../records/thresholds.js';

/** A batch's scores in the stream's own strata, with no guard, and with room for every score and every name. */
export class HeldOutScores {
  readonly pooled: Stratum;
  private readonly strata: Strata;

  /** `names` has the class, group or band of each score, where those have windows of their own. */
  constructor(
    missRate: MissRate,
    scores: readonly number[] = [],
    readonly names?: readonly string[],
    weights?: readonly number[],
  ) {
    const settings = {
      missRates: [missRate],
      window: scores.length || 1,
      guard: false,
      scoresToEstablish: 1,
    };
    this.pooled = new Stratum(settings);
    this.strata = new Strata(settings, Infinity);
    for (let row = 0; row < scores.length; row++)
      this.pooled.add([scores[row]], weights ? weights[row] : 1, NO_PROFILE);
    for (let row = 0; names && row < scores.length; row++)
      this.strata.makeRoom(names[row])?.add([scores[row]], weights ? weights[row] : 1, NO_PROFILE);
  }

  /** The pooled one, unless both the scores and the question have names. */
  stratumOf(name?: string): StratumView {
    return this.names && name !== undefined ? this.strata.view(name) : this.pooled;
  }

  thresholdOf(name?: string): number {
    return this.stratumOf(name).current.thresholds[0];
  }

  statusOf(name?: string): SetStatus {
    return this.stratumOf(name).current.statuses[0];
  }
}
