import { binOf, CONFIDENCE_BINS } from '../conformal/confidence-grid.js';
import { hashText } from '../conformal/draw.js';
import type { ClassName } from './records.js';

// A profile says what kind of event a prediction was, so that labelled events can be compared with all events.
// It is one small integer, because one is kept for each score and each recent prediction. From the lowest bit:
//
//   11 bits  the confidence bin, plus 1
//    3 bits  the kind of set size (0, 1, 2, 3 to 5, or more), plus 1
//    8 bits  the set's first class
//    7 bits  the level that the set was made at
//    1 bit   whether the set rule keeps the true class at any threshold

/** For a score that came without its row. */
export const NO_PROFILE = 0;

const SIZE_SHIFT = 11;
const ANSWER_SHIFT = 14;
const LEVEL_SHIFT = 22;
const LEVEL_STEPS = 127;
const ALWAYS_COVERED = 1 << 29;

const STEP_BITS = 3;
export const CONFIDENCE_STEPS = CONFIDENCE_BINS >> STEP_BITS;
/** Classes past this many share their numbers. */
export const ANSWERS = 256;

/** `relativeLevel` is the share of the window that lay above the set's threshold, over alpha. */
export function profileOfSet(set: readonly ClassName[], relativeLevel: number): number {
  const size = set.length;
  const sizeKind = size <= 3 ? size : size <= 5 ? 3 : 4;
  const first = size > 0 ? set[0] : 0;
  const answer = (typeof first === 'number' ? first : hashText(first, 0)) & (ANSWERS - 1);
  return profileOf(sizeKind, answer, relativeLevel);
}

export function profileOf(sizeKind: number, answer: number, relativeLevel: number): number {
  const level = Math.round(relativeLevel * LEVEL_STEPS);
  return ((sizeKind + 1) << SIZE_SHIFT) | (answer << ANSWER_SHIFT) | (level << LEVEL_SHIFT);
}

export function withConfidence(profile: number, confidence: number): number {
  return profile | (binOf(confidence) + 1);
}

export function withAlwaysCovered(profile: number, isAlwaysCovered: boolean): number {
  return isAlwaysCovered && profile !== NO_PROFILE ? profile | ALWAYS_COVERED : profile;
}

/** Not for `NO_PROFILE`. */
export function confidenceBinOf(profile: number): number {
  return (profile & ((1 << SIZE_SHIFT) - 1)) - 1;
}

/** A step of confidence is a quarter of a unit of log-odds. */
export function stepOf(profile: number): number {
  return confidenceBinOf(profile) >> STEP_BITS;
}

/** False for a held-out row, which was never answered. */
export function hasSet(profile: number): boolean {
  return ((profile >> SIZE_SHIFT) & 7) > 0;
}

/** The next three are only for a profile that has a set. */
export function sizeKindOf(profile: number): number {
  return ((profile >> SIZE_SHIFT) & 7) - 1;
}

export function answerOf(profile: number): number {
  return (profile >> ANSWER_SHIFT) & (ANSWERS - 1);
}

export function relativeLevelOf(profile: number): number {
  return ((profile >> LEVEL_SHIFT) & LEVEL_STEPS) / LEVEL_STEPS;
}

export function isAlwaysCovered(profile: number): boolean {
  return (profile & ALWAYS_COVERED) !== 0;
}
