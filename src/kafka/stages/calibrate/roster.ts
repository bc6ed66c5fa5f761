import { hash } from 'node:crypto';
import { TIMEOUT_MS } from '../context.js';

export const BEAT_MS = 2000;
/** As long as a consumer group waits for a silent member. */
const ROUNDS_OF_SILENCE = TIMEOUT_MS / BEAT_MS;
/** Twice the longest pause that Kubernetes puts between the restarts of a container. */
const ROUNDS_UNHELD = (10 * 60_000) / BEAT_MS;
const MOST_RANKED = 1000;

/** What each instance says at its start, every BEAT_MS, and at a stop that was asked for. */
export interface Beat {
  instance: string;
  /** Its own options, as `keyOf` names them. */
  options: string;
  isLeaving?: boolean;
}

interface Member {
  options: string;
  /** When it was last heard. */
  round: number;
  /** Whether it has started since newer options last took over. If its own are older, that may be a rollback. */
  isRestarted: boolean;
}

export interface RosterState {
  /** The clock. It counts beats, so it needs no machine's time, and stands still while all instances are down. */
  round: number;
  members: Map<string, Member>;
  /** The options that instances have had, oldest first. */
  ranked: string[];
  /** The deployment's options, when an instance last had them, and whether that one was then stopped. */
  current?: { options: string; round: number; isGivenUp: boolean };
}

export function keyOf(settingsText: string): string {
  return hash('sha256', settingsText, 'base64url').slice(0, 22);
}

/**
 * Decides whose options the deployment follows, from the log alone: the newest that a live instance has. It goes back
 * to older ones only if an instance has been restarted with them, or after ten minutes, so a crash changes nothing.
 */
export class Roster {
  state: RosterState = { round: 0, members: new Map(), ranked: [] };

  /** The options that the deployment should have now. */
  get chosen(): string | undefined {
    const { members, current, round } = this.state;
    const live = [...members.values()].sort((a, b) => this.rankOf(b.options) - this.rankOf(a.options));
    const newest = live[0]?.options;
    if (newest === undefined || !current) return newest ?? current?.options;
    const isDue =
      this.rankOf(newest) > this.rankOf(current.options) ||
      live.some(({ options, isRestarted }) => options === newest && isRestarted) ||
      round - current.round > ROUNDS_UNHELD;
    return isDue ? newest : current.options;
  }

  hear({ instance, options, isLeaving = false }: Beat): void {
    const { state } = this;
    const { members } = state;
    const known = members.get(instance);
    if (isLeaving) {
      members.delete(instance);
    } else {
      // An instance's beat opens a new round only if it has had one in this round, so many instances keep one pace.
      if (known?.round === state.round) state.round++;
      members.set(instance, { options, round: state.round, isRestarted: known?.isRestarted ?? true });
      if (this.rankOf(options) < 0) this.rankNewest(options);
    }
    for (const [each, { round }] of members)
      if (state.round - round > ROUNDS_OF_SILENCE) members.delete(each);
    if (options === state.current?.options)
      state.current = { options, round: state.round, isGivenUp: isLeaving };
  }

  /** Notes that the deployment has these options now. */
  adopt(options: string): void {
    const { state } = this;
    const { current } = state;
    if (options === current?.options) return;
    // After a rollback the older options are the newest. Those that were only lost in a crash keep their rank.
    if (current?.isGivenUp || this.rankOf(options) < 0) this.rankNewest(options);
    if (current && this.rankOf(options) > this.rankOf(current.options))
      for (const member of state.members.values()) member.isRestarted = false;
    state.current = { options, round: state.round, isGivenUp: false };
  }

  private rankOf(options: string): number {
    return this.state.ranked.indexOf(options);
  }

  private rankNewest(options: string): void {
    this.state.ranked = [...this.state.ranked.filter((each) => each !== options), options].slice(
      -MOST_RANKED,
    );
  }
}
