/** With fewer scores, a threshold of its own would be little more than a class's highest. */
export const SCORES_TO_LEAVE_POOL = 20;

/** A long tail has at least this many rare classes, and a class with this many labels. */
const LONG_TAIL = { classes: 10, labels: 100 };

/** How many classes would be pooled, given the labels of those that have any. 0 unless they are a long tail. */
export function rareClassesIn(labels: readonly number[], classes = 0): number {
  const rare =
    Math.max(classes, labels.length) - labels.filter((count) => count >= SCORES_TO_LEAVE_POOL).length;
  return rare >= LONG_TAIL.classes && labels.some((count) => count >= LONG_TAIL.labels) ? rare : 0;
}
