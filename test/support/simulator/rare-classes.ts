import { drawFrom, type Random, type Row } from '../rows.js';

/** A calibrated fraud model. Column 1 is the fraud, and the two classes' signals lie `separation` apart. */
export function fraudRows(count: number, share: number, random: Random, separation = 2.5): Row[] {
  return Array.from({ length: count }, () => {
    const label = Number(random() < share);
    const noise = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const odds = (share / (1 - share)) * Math.exp(separation * (noise + separation * (label - 0.5)));
    return { probs: [1 / (1 + odds), odds / (1 + odds)], label };
  });
}

/**
 * Draws rows so that the class in column `c` has a share in proportion to `(c + 1) ** -power`, and shifts their
 * probabilities to that prior, as training on such traffic would.
 */
export function longTailed(rows: Row[], count: number, random: Random, power = 1.5): Row[] {
  const prior = normalised(rows[0].probs.map((_, column) => (column + 1) ** -power));
  const byClass = prior.map((_, column) => rows.filter(({ label }) => label === column));
  return Array.from({ length: count }, () => {
    const own = byClass[drawFrom(prior, random)];
    const { probs, label } = own[Math.floor(random() * own.length)];
    return { probs: normalised(probs.map((probability, column) => probability * prior[column])), label };
  });
}

function normalised(weights: number[]): number[] {
  const total = weights.reduce((sum, weight) => sum + weight);
  return weights.map((weight) => weight / total);
}
