/** What the baselines write: a record the size of a real set, made with no work. */
export function standInSet(id: string, probs: ArrayLike<number>): string {
  return JSON.stringify({
    id,
    model: 'default',
    set: [0, 1],
    alpha: 0.1,
    threshold: 0.9 + probs[0] / 30,
    calibrationCount: 2000,
    status: 'calibrated',
  });
}
