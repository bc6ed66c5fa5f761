import { bandEdges, bandOf } from '../../conformal/confidence-bands.js';
import type { RecentState } from '../../conformal/window/recency-queue.js';
import { confidenceBinOf, NO_PROFILE } from '../../records/profile.js';
import type { Settings } from '../../records/settings.js';
import { Stratum, type StratumState } from './stratum.js';

/** The edges are reviewed each time the scores have grown or turned over by this share. */
const SHARE_PER_REVIEW = 0.25;
const FEWEST_PER_REVIEW = 16;
/** They are moved once an edge is out by this share of the traffic, which chance seldom explains. */
const LARGEST_SLIP = 0.035;
/** Until there are this many predictions, the scores' own confidences stand for the traffic. */
const FEWEST_PREDICTIONS = 256;

export interface BandsState {
  /** The confidence bin at which each band after the first begins. */
  edges: number[];
  untilReview: number;
  strata: StratumState[];
}

/**
 * A window for each band of confidence. There is one band at first, and more as the scores allow. When the edges
 * move, the bands are filled afresh from the pooled window, so that each only ever holds scores of its own range.
 */
export class Bands {
  strata: Stratum[];
  private edges: number[] = [];
  private untilReview = 0;

  constructor(
    private readonly settings: Settings,
    private readonly pooled: Stratum,
    private readonly traffic: { state: { recent: readonly number[] } },
  ) {
    this.strata = [new Stratum(settings)];
  }

  at(bin: number): Stratum {
    return this.strata[bandOf(this.edges, bin)];
  }

  /** A score that came without its confidence has a band only while there is just one. */
  of(profile: number): Stratum | undefined {
    return profile === NO_PROFILE && this.edges.length > 0 ? undefined : this.at(confidenceBinOf(profile));
  }

  /** After the pooled window and the band have both taken a score. True if the strata may now be new ones. */
  noteScore(): boolean {
    const isDue = --this.untilReview <= 0;
    if (isDue) this.review();
    return isDue;
  }

  save(): BandsState {
    const { edges, untilReview } = this;
    return { edges, untilReview, strata: this.strata.map((stratum) => stratum.save()) };
  }

  /** On new ones, after the pooled window. Where none were saved, they are filled from it. */
  restore(state: BandsState | undefined): void {
    if (!state) {
      this.refill([]);
      this.review();
      return;
    }
    this.edges = state.edges;
    this.untilReview = state.untilReview;
    this.strata = state.strata.map((saved) => {
      const stratum = new Stratum(this.settings);
      stratum.restore(saved);
      return stratum;
    });
  }

  private review(): void {
    const { window } = this.pooled;
    this.untilReview = Math.max(FEWEST_PER_REVIEW, Math.ceil(SHARE_PER_REVIEW * window.size));
    const scored = window.save().profiles.filter((profile) => profile !== NO_PROFILE);
    const { recent } = this.traffic.state;
    const bins = (recent.length < FEWEST_PREDICTIONS ? scored : recent).map(confidenceBinOf);
    const edges = bandEdges(bins, scored.length, this.settings.missRates);
    const below = (edge: number): number => bins.filter((bin) => bin < edge).length / bins.length;
    const kept = [0, ...this.edges].map(below);
    const hasSlipped = edges
      .map(below)
      .some((share) => kept.every((old) => Math.abs(old - share) > LARGEST_SLIP));
    if (hasSlipped || edges.length > this.edges.length) this.refill(edges);
  }

  /** Each band takes over the guards of the one that held the start of its range. */
  private refill(edges: number[]): void {
    const pooled = this.pooled.window.save();
    const before = [0, ...edges].map((edge) => this.at(edge).save());
    this.edges = edges;
    this.strata = before.map(() => new Stratum(this.settings));
    for (const [band, stratum] of this.strata.entries()) {
      const isKept = pooled.profiles.map((profile) => this.of(profile) === stratum);
      stratum.restore({ ...before[band], window: keepOnly(pooled, isKept) });
    }
  }
}

function keepOnly(
  { scores, weights, tags, profiles, burstKeys }: RecentState,
  isKept: boolean[],
): RecentState {
  // The keys of an open burst belong to the last entries.
  const keep = (values: number[]): number[] =>
    values.filter((_, at) => isKept[isKept.length - values.length + at]);
  return {
    scores: keep(scores),
    weights: keep(weights),
    tags: keep(tags),
    profiles: keep(profiles),
    burstKeys: keep(burstKeys),
  };
}
