import { type HeldOutScore, hasScores } from '../../records/events.js';
import { CONFIDENCE_STEPS, NO_PROFILE, stepOf } from '../../records/profile.js';

/** A step's counts are halved at this many labels, so that its share is a recent one. */
const MOST_LABELS = 400;

/**
 * At each step of confidence, the share of events whose labels give any score. A window holds only those, so only
 * that share of the traffic is compared with it. Else events with no true tag would look like hard ones.
 */
export class ScoredShares {
  state = {
    labels: new Array<number>(CONFIDENCE_STEPS).fill(0),
    scored: new Array<number>(CONFIDENCE_STEPS).fill(0),
  };

  /** With a sign of -1, it takes the label back. */
  add(label: HeldOutScore, sign: number): void {
    const { labels, scored } = this.state;
    if ((label.profile ?? NO_PROFILE) === NO_PROFILE) return;
    const step = stepOf(label.profile as number);
    labels[step] = Math.max(0, labels[step] + sign);
    scored[step] = Math.min(labels[step], Math.max(0, scored[step] + sign * Number(hasScores(label))));
    if (labels[step] < MOST_LABELS) return;
    labels[step] /= 2;
    scored[step] /= 2;
  }

  /** A step that has had no label is taken to be like the next surer one that has. */
  thin(traffic: Float64Array): void {
    const { labels, scored } = this.state;
    for (let step = CONFIDENCE_STEPS - 1, share = 1; step >= 0; step--) {
      if (labels[step] > 0) share = scored[step] / labels[step];
      traffic[step] *= share;
    }
  }
}
