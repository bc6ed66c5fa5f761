// The definitions of the scores, sets and threshold, written slowly and sharing no code with the kernels.

export interface ReferenceSettings {
  score?: 'aps' | 'raps' | 'lac';
  lambda?: number;
  kReg?: number;
  temperature?: number;
  randomized?: boolean;
  setRule?: 'exact' | 'non-empty' | 'crossing';
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

/** Mass counts in whole units of 1e-15, a half going to the even neighbour. */
function units(probability: number) {
  const scaled = probability * 1e15;
  return scaled % 1 === 0.5 ? 2 * Math.round(scaled / 2) : Math.round(scaled);
}

export function referenceTemperature(probs: ArrayLike<number>, temperature = 1) {
  const row = Array.from(probs);
  if (temperature === 1) return row;
  const powers = row.map((p) => p ** (1 / temperature));
  const scale = sum(row) / sum(powers);
  return powers.map((power) => power * scale);
}

/** Every class's score. It equals the kernels' bit for bit at temperature 1, and to rounding at any other. */
export function referenceScores(probs: ArrayLike<number>, draw: number, settings: ReferenceSettings = {}) {
  const { score = 'raps', lambda = 0.01, kReg = 1, randomized = true } = settings;
  const row = referenceTemperature(probs, settings.temperature);
  const u = randomized ? draw : 0;
  return row.map((own) => {
    if (score === 'lac') return 1 - own;
    const A = sum(row.filter((p) => p > own).map(units));
    const T = sum(row.filter((p) => p === own).map(units));
    const r = row.filter((p) => p >= own).length;
    const aps = (A + T - u * T) / 1e15;
    return score === 'raps' ? aps + lambda * Math.max(0, r - kReg) : aps;
  });
}

/** The set's columns, likeliest first and then in column order. A list gives each class its own threshold. */
export function referenceSet(
  probs: ArrayLike<number>,
  u: number,
  threshold: number | ArrayLike<number>,
  settings: ReferenceSettings = {},
) {
  const { setRule = 'non-empty' } = settings;
  const row = referenceTemperature(probs, settings.temperature);
  const scores =
    setRule === 'crossing'
      ? referenceScores(probs, 1, { ...settings, randomized: true })
      : referenceScores(probs, u, settings);
  const ranked = row.map((_, column) => column).sort((a, b) => row[b] - row[a]);
  const within = ranked.filter(
    (column) => scores[column] <= (typeof threshold === 'number' ? threshold : threshold[column]),
  );
  if (within.length > 0 || setRule === 'exact') return within;
  return ranked.filter((column) => row[column] === row[ranked[0]]);
}

/** The `k`-th smallest score for `k = ceil((n + 1) * (1 - alpha))`. `alpha` has at most six decimals. */
export function referenceThreshold(scores: ArrayLike<number>, alpha: number) {
  const sorted = Float64Array.from(scores).sort();
  const k = Math.ceil(((sorted.length + 1) * (1e6 - Math.round(alpha * 1e6))) / 1e6);
  return k > sorted.length ? Infinity : sorted[k - 1];
}
