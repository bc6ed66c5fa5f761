import seedrandom from 'seedrandom';

/** A well-calibrated model's events: each label is drawn from the event's own probabilities. */
export function* generateEvents(
  count: number,
  { classes = 5, seed = 'traffic', prefix = 'e', sharpness = 4 } = {},
) {
  const random = seedrandom.alea(seed);
  for (let i = 0; i < count; i++) {
    const weights = Array.from({ length: classes }, () => Math.exp(sharpness * random()));
    const sum = weights.reduce((total, weight) => total + weight, 0);
    const probs = weights.map((weight) => Math.round((weight / sum) * 1e6) / 1e6);
    let label = 0;
    for (let left = random() - probs[0]; left > 0 && label < classes - 1; ) left -= probs[++label];
    yield { id: `${prefix}${i}`, probs, label };
  }
}

export const makeEvents = (count: number, options = {}) => [...generateEvents(count, options)];
export const predictionOf = ({ label, ...prediction }) => prediction;
export const labelOf = ({ id, label }) => ({ id, label });

/** The share of events whose set holds their label. */
export function coverageOf(sets, events) {
  const labels = new Map(events.map(({ id, label }) => [id, label]));
  const judged = sets.filter(({ id }) => labels.has(id));
  return judged.filter(({ id, set }) => set.includes(labels.get(id))).length / judged.length;
}
