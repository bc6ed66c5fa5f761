import { NO_PROFILE } from '../../records/profile.js';
import type { ChangeFeed } from './change-feed.js';
import { Stratum, type StratumSettings } from './stratum.js';

/** It never evicts: a score leaves only when its name gets a window of its own. */
const CAPACITY = 2 ** 30;

/** The thresholds of names that have too few scores for their own: infinite, or from the scores of all of its members. */
export class SparsePool {
  private built: Stratum | undefined;

  constructor(
    private readonly settings: StratumSettings,
    private readonly changes: ChangeFeed,
    private readonly members?: () => Iterable<{ fill(stratum: Stratum): void }>,
  ) {}

  get isShared(): boolean {
    return this.members !== undefined;
  }

  get stratum(): Stratum {
    if (this.built) return this.built;
    this.built = new Stratum({ ...this.settings, window: CAPACITY, guard: false });
    for (const member of this.members?.() ?? []) member.fill(this.built);
    return this.built;
  }

  add(scores: readonly number[], weight: number): void {
    if (!this.isShared) return;
    this.built?.add(scores, weight, NO_PROFILE);
    this.changes.noteAll();
  }

  /** A member has lost or changed a score, or has left. That is seldom, so all are gathered again. */
  noteLoss(): void {
    if (!this.isShared) return;
    this.built = undefined;
    this.changes.noteAll();
  }
}
