import { answerOf, hasSet, sizeKindOf, stepOf } from '../../records/profile.js';

// A kind is a column of the ledger: what was known of an event when it was answered. Every combination of difficulty,
// answer and group would be too many, so an event counts once in each of three facets, which hold one of them each.
// From the lowest bit:
//
//   8 bits  its place in the facet: a step of confidence, the answer, or the group
//   3 bits  the kind of size. Only the first facet tells apart those above 1.
//   2 bits  its handling, as its place in `HANDLINGS`
//   2 bits  the facet

export const BY_DIFFICULTY = 0;
export const BY_ANSWER = 1;
export const BY_GROUP = 2;
export const FACETS = [BY_DIFFICULTY, BY_ANSWER, BY_GROUP];

export const PLACES = 256;
export const UNDECIDED = 0;
export const DECIDED = 1;
export const AUDITED = 2;

const SIZE_SHIFT = 8;
const HANDLING_SHIFT = 11;
const FACET_SHIFT = 13;
const OTHER_SIZE = 2;

export function kindOf(facet: number, profile: number, handling: number, groupPlace: number): number {
  const isKnown = hasSet(profile);
  const size = isKnown ? sizeKindOf(profile) : OTHER_SIZE;
  // A probe is labelled as any undecided event is.
  const line = (facet << FACET_SHIFT) | ((handling > AUDITED ? UNDECIDED : handling) << HANDLING_SHIFT);
  if (facet === BY_DIFFICULTY) return line | (size << SIZE_SHIFT) | (isKnown ? stepOf(profile) : 0);
  const place = facet === BY_GROUP ? groupPlace : answerOf(profile);
  return line | (Math.min(size, OTHER_SIZE) << SIZE_SHIFT) | place;
}

export const facetOf = (kind: number): number => kind >> FACET_SHIFT;
export const handlingOf = (kind: number): number => (kind >> HANDLING_SHIFT) & 3;
export const sizeOf = (kind: number): number => (kind >> SIZE_SHIFT) & 7;
export const placeOf = (kind: number): number => kind & (PLACES - 1);

/** The kind's size and place alone, which are all that a profile tells. */
export const profilePartOf = (kind: number): number => kind & ((1 << HANDLING_SHIFT) - 1);

/** An audit is a decision that was drawn at random, so the two are one kind where audits stand for both. */
export function asAudited(kind: number): number {
  return handlingOf(kind) === DECIDED ? kind + ((AUDITED - DECIDED) << HANDLING_SHIFT) : kind;
}
