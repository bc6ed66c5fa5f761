import seedrandom from 'seedrandom';

/** Events whose tags are drawn by their own probabilities, so some have none. Rounding makes ties. */
export function taggedRows(count: number, { seed = 'tags', width = 8, density = 0.25 } = {}) {
  const random = seedrandom(seed);
  return Array.from({ length: count }, (_, row) => {
    const ease = random() ** 2 * 3 * density;
    const probs = Array.from({ length: width }, () =>
      Number(Math.min(1, 4 * ease * random() ** 3).toFixed(3)),
    );
    return { id: `${seed}-${row}`, probs, label: [...probs.keys()].filter((tag) => random() < probs[tag]) };
  });
}

export const meanOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const heldBy = (set: readonly unknown[], label: readonly unknown[]) =>
  label.filter((tag) => set.includes(tag)).length;
