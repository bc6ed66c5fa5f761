import { LIMITS } from '../../limits.js';
import { SCORES_TO_LEAVE_POOL } from '../../records/rare-classes.js';
import type { Settings } from '../../records/settings.js';
import type { StratumView } from '../../records/thresholds.js';
import { ChangeFeed } from './change-feed.js';
import { SparsePool } from './sparse-pool.js';
import { SparseStratum } from './sparse-stratum.js';
import { Stratum, type StratumSettings, type StratumState } from './stratum.js';

export interface StrataState {
  strata: Map<string, StratumState>;
  /** A score, its weight, profile, tag, burst and key, for each score. */
  sparseStrata: Map<string, number[]>;
}

/**
 * One model's windows by name. A name is established once it has enough scores for a threshold, and then keeps
 * its place. At the limit a new name takes the place of the sparse one that has gone longest without a score.
 */
export class Strata {
  readonly established = new Map<string, Stratum>();
  readonly changes = new ChangeFeed();
  /** The one that was scored longest ago comes first. */
  private readonly sparse = new Map<string, SparseStratum>();
  private readonly unpooled: SparsePool;
  private readonly pool: SparsePool;

  constructor(
    private readonly settings: StratumSettings &
      Pick<Settings, 'scoresToEstablish'> &
      Partial<Pick<Settings, 'ownMissRates' | 'poolsSparseStrata'>>,
    private readonly limit: number = LIMITS.windowsPerModel,
  ) {
    const members = (): SparseStratum[] =>
      [...this.sparse].flatMap(([name, each]) => (this.poolOf(name).isShared ? each : []));
    this.unpooled = new SparsePool(settings, this.changes);
    this.pool = settings.poolsSparseStrata ? new SparsePool(settings, this.changes, members) : this.unpooled;
  }

  get size(): number {
    return this.established.size + this.sparse.size;
  }

  get scoreCount(): number {
    let count = 0;
    for (const { window } of [...this.established.values(), ...this.sparse.values()]) count += window.size;
    return count;
  }

  get isFull(): boolean {
    return this.established.size >= this.limit;
  }

  get(name: string): Stratum | SparseStratum | undefined {
    return this.established.get(name) ?? this.sparse.get(name);
  }

  /** For reading only. A name without scores gets an empty one. */
  view(name: string): StratumView {
    return this.get(name) ?? new SparseStratum(this.poolOf(name));
  }

  /** Returns the stratum that is to take one more score, unless all places are established. */
  makeRoom(name: string): Stratum | SparseStratum | undefined {
    const established = this.established.get(name);
    if (established || this.isFull) return established;
    const { sparse } = this;
    const stratum = sparse.get(name) ?? new SparseStratum(this.poolOf(name));
    sparse.delete(name);
    if (this.size >= this.limit) {
      const [oldest] = sparse.keys();
      sparse.delete(oldest);
      this.changes.note(oldest);
      this.pool.noteLoss();
    }
    return this.place(name, stratum, stratum.size + 1);
  }

  /** Drops the sparse ones' scores of the events from this one on. */
  forgetFrom(tag: number): void {
    for (const stratum of this.sparse.values()) stratum.forgetFrom(tag);
    this.pool.noteLoss();
    this.changes.noteAll();
  }

  save(): StrataState {
    return {
      strata: new Map(Array.from(this.established, ([name, stratum]) => [name, stratum.save()])),
      sparseStrata: new Map(Array.from(this.sparse, ([name, { entries }]) => [name, entries])),
    };
  }

  restore({ strata, sparseStrata }: StrataState): void {
    for (const [name, saved] of strata) this.establish(name).restore(saved);
    for (const [name, entries] of sparseStrata) {
      const stratum = new SparseStratum(this.poolOf(name), entries.slice());
      this.place(name, stratum, stratum.size);
    }
  }

  /** A name that has an alpha of its own has been promised that by itself. */
  private poolOf(name: string): SparsePool {
    return this.settings.ownMissRates?.has(name) ? this.unpooled : this.pool;
  }

  private place(name: string, sparse: SparseStratum, size: number): Stratum | SparseStratum {
    const { scoresToEstablish, missRates } = this.settings;
    const enough = this.poolOf(name).isShared
      ? Math.max(SCORES_TO_LEAVE_POOL, ...missRates.map(({ fewestScores }) => fewestScores))
      : scoresToEstablish;
    if (size < enough) {
      this.sparse.set(name, sparse);
      return sparse;
    }
    const stratum = this.establish(name);
    sparse.fill(stratum);
    this.poolOf(name).noteLoss();
    return stratum;
  }

  private establish(name: string): Stratum {
    const own = this.settings.ownMissRates?.get(name);
    const stratum = new Stratum(own ? { ...this.settings, missRates: [own] } : this.settings);
    this.established.set(name, stratum);
    return stratum;
  }
}
