import { labelsIn } from '../../records/evidence.js';
import type { Reading } from '../ledger/reading.js';
import type { Doubt } from '../ledger/reviewers.js';
import type { Statistics } from '../statistics/statistics.js';
import type { Readings } from './judged.js';

// An id's label, and its chance of one, may hang on what one model made of it. Other models of that id only borrow it.

/** One model's kinds explain the labels far better than another's if their gain is this many times as high, and so much more. */
const BETTER_EXPLAINED = { times: 1.05, more: 3 };

/** Each model, with every other that has at least half of its labels too. */
export function borrowersOf({ comparisons, models }: Statistics): [own: string, lender: string][] {
  return [...comparisons.values()].flatMap(({ models: [first, second], evidence }) => {
    const [ofFirst, ofSecond] = [first, second].map((name) => models.get(name)?.ledger.state.pace.labels);
    if (ofFirst === undefined || ofSecond === undefined) return [];
    const pairs: [string, string][] = [];
    if (2 * labelsIn(evidence) >= ofFirst) pairs.push([first, second]);
    if (2 * labelsIn(evidence) >= ofSecond) pairs.push([second, first]);
    return pairs;
  });
}

/** A model's own tests cannot see that its labels depend on another's sets, nor does it know which were audits. */
export function borrowedDoubt(statistics: Statistics, model: string, lender: string): Doubt | undefined {
  const [own, other] = [model, lender].map((name) => statistics.statisticsOf(name).ledger.state);
  const { trusted, doubtedFrom, doubtedEnd } = other.reviewers;
  if (own.reviewers.trusted !== 'all' || doubtedEnd === 0) return undefined;
  const shift = own.pace.newest - other.pace.newest;
  return trusted === 'all'
    ? { trusted, doubtedFrom: doubtedFrom + shift, doubtedEnd: doubtedEnd + shift, lender }
    : { trusted: 'none', doubtedFrom: doubtedFrom + shift, doubtedEnd: Infinity, lender };
}

/** No weights by its own kinds can mend a skew by the lender's, so its labels are left to speak only for themselves. */
export function distrustBorrowedLabels(own: Readings, lender: Readings): void {
  for (const period of ['total', 'recent'] as const)
    if (explainsBetter(lender[period], own[period])) own[period].distrust();
}

function explainsBetter(other: Reading, own: Reading): boolean {
  if (other.pooling.skewSurprise === 0 || own.labels >= own.predictions) return false;
  const gain = (other.pooling.gain * Math.min(own.labels, other.labels)) / other.labels;
  const ownGain = (own.pooling.gain * Math.min(own.labels, other.labels)) / own.labels;
  return gain > BETTER_EXPLAINED.times * ownGain + BETTER_EXPLAINED.more;
}
