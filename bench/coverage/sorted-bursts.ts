import { SEEDS, table, target } from './report.js';
import { bursts, coverageOf, mean, runCoverset, sizeOf } from './simulate.js';
import { confidenceOf, type Row, randomFor, realStream, resample } from './streams.js';

const EVENTS = 50_000;
const BURST = 10_000;

const ORDERS: Record<string, (row: Row) => number> = {
  unsorted: () => 0,
  'class, up': ({ label }) => label,
  'class, down': ({ label }) => -label,
  'confidence, up': confidenceOf,
  'confidence, down': (row) => -confidenceOf(row),
};

/** The first burst's sets are all warming, and are left out. */
function measure(
  name: string,
  sortKey: (row: Row) => number,
  guard: boolean,
): { coverage: number; size: number } {
  const runs = SEEDS.map((seed) => {
    const rows = resample(realStream(name), EVENTS, randomFor(seed));
    const keys = rows.map(sortKey);
    return runCoverset(
      rows,
      bursts(BURST, (event) => keys[event]),
      { seed, guard },
    );
  });
  return {
    coverage: mean(runs.map((run) => coverageOf(run, BURST))),
    size: mean(runs.map((run) => sizeOf(run, BURST))),
  };
}

export function sortedBursts(): void {
  const claims = { covers: true, keepsSize: true };
  const lines = ['weather', 'pathmnist', 'mmlu'].flatMap((name) =>
    [false, true].map((guard) => {
      const figures = Object.values(ORDERS).map((sortKey) => measure(name, sortKey, guard));
      if (guard) {
        claims.covers &&= figures.every(({ coverage }) => coverage >= 0.895);
        claims.keepsSize &&= figures.every(({ size }) => Math.abs(size / figures[0].size - 1) <= 0.05);
      }
      const cells = figures.map(({ coverage, size }) => `${coverage.toFixed(3)} / ${size.toFixed(2)}`);
      return [name, guard ? 'default' : 'no guard', ...cells];
    }),
  );
  table(
    `Bursts of ${BURST} labels: coverage / mean set size`,
    ['Stream', 'Options', ...Object.keys(ORDERS)],
    lines,
  );
  target('coverage is at least 0.895 in every order', claims.covers);
  target('sets are within 5% of their size with unsorted bursts', claims.keepsSize);
}
