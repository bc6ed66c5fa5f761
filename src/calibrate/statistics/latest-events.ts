import { type Correction, type Outcome, tagOf } from '../../records/events.js';

const SHOWN = 120;

export interface LatestEvent extends Pick<Outcome, 'group' | 'details'> {
  tag: number;
}

/** Keeps the task's details of the latest events to be labelled, for the pages to draw. */
export class LatestEvents {
  constructor(readonly events: LatestEvent[] = []) {}

  /** In the order of their predictions. */
  get shown(): LatestEvent[] {
    return this.events.slice(-SHOWN).sort((a, b) => a.tag - b.tag);
  }

  add(outcome: Outcome): void {
    const { group, details } = outcome;
    if (details.length === 0) return;
    if (this.events.push({ tag: tagOf(outcome), group, details }) >= 2 * SHOWN) this.events.splice(0, SHOWN);
  }

  correct({ before, after }: Correction): void {
    const at = this.events.findLastIndex(({ tag }) => tag === tagOf(before));
    if (at < 0) return;
    if (after) this.events[at].details = after.details;
    else this.events.splice(at, 1);
  }
}
