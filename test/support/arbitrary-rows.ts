import fc from 'fast-check';
import seedrandom from 'seedrandom';

type Weight = (random: () => number, column: number) => number;

/** The shapes that rows take, and those that trouble a sort: ties, zeros, clumps and vast ranges. */
const WEIGHTS: Record<string, Weight> = {
  flat: (random) => 1 + random(),
  peaked: (random) => random() ** 30,
  votes: (random) => Math.floor(random() * 4),
  sparse: (random) => (random() < 0.1 ? random() : 0),
  uniform: () => 1,
  descending: (_, column) => 1 / (column + 1),
  ascending: (_, column) => column + 1,
  clumped: (random) => 1 + Math.floor(random() * 3) + Math.floor(random() * 50) * 1e-13,
  vanishing: (random) => 10 ** (-320 * random()),
  halving: (random) => 2 ** -Math.floor(random() * 20),
};

export function makeRow(shape: string, classCount: number, random: () => number) {
  const weights = Float64Array.from({ length: classCount }, (_, column) => WEIGHTS[shape](random, column));
  if (!weights.some((weight) => weight > 1e-200)) weights[0] = 1;
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.map((weight) => weight / total);
}

const ROUNDINGS = {
  none: (p) => p,
  float32: Math.fround,
  sevenDigits: (p) => Number(p.toFixed(7)),
  topK: (p) => p * 0.6,
};

export const arbitraryRow = (fewestClasses: number, mostClasses: number) =>
  fc
    .tuple(
      fc.constantFrom(...Object.keys(WEIGHTS)),
      fc.integer({ min: fewestClasses, max: mostClasses }),
      fc.constantFrom(...Object.values(ROUNDINGS)),
      fc.integer(),
    )
    .map(([shape, count, round, seed]) => makeRow(shape, count, seedrandom(`${seed}`)).map((p) => round(p)));

export const arbitrarySettings = fc.record({
  score: fc.constantFrom('aps', 'raps', 'lac'),
  lambda: fc.constantFrom(0, 0.001, 0.01, 0.3),
  kReg: fc.constantFrom(0, 1, 2, 5),
  setRule: fc.constantFrom('exact', 'non-empty', 'crossing'),
});

export const arbitraryDraw = fc.oneof(
  fc.constantFrom(0, 0.5),
  fc.nat().map((whole) => (whole + 0.5) / 2 ** 31),
);
