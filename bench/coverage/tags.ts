import { RollingConformalClassifier } from '../../src/index.js';
import { supportedCoverage } from '../../src/records/summary.js';
import { type Random, randomFor, realStream } from '../../test/support/rows.js';
import { mean } from '../../test/support/simulate.js';
import { inTurn, LABELS_LATE, SEEDS, table, target } from './report.js';

interface Tagged {
  probs: number[];
  label: number[];
}

interface Scenario {
  /** Whether the promise must be met from above too. */
  isSteady: boolean;
  /** Rewrites the shuffled stream. */
  change?(rows: Tagged[], random: Random): Tagged[];
  /** The first label of an event, where the true one follows later. */
  mistake?(at: number, random: Random): number[] | undefined;
  chanceOfLabel?(row: Tagged): number;
  /** The first event that counts, if that is later than the warm-up. */
  from?: number;
}

const TAGS = 28;
const CORRECTIONS_LATE = 200;
/** Sets before this many events are left out of the means. */
const WARM_UP = 1000;
const TARGET = 0.9;

const confidenceOf = ({ probs }: Tagged): number => Math.max(...probs);
const anyTag = (random: Random): number => Math.floor(TAGS * random());
const wrongList = (random: Random): number[] => (random() < 0.5 ? [] : [anyTag(random)]);

const SCENARIOS: Record<string, Scenario> = {
  steady: { isSteady: true },
  'after corrections: 30% of the first 3,000 lists were wrong or empty': {
    isSteady: true,
    mistake: (at, random) => (at < 3000 && random() < 0.3 ? wrongList(random) : undefined),
    from: 3000 + LABELS_LATE + CORRECTIONS_LATE,
  },
  'amid corrections: 10% of all lists are wrong or empty at first': {
    isSteady: false,
    mistake: (_, random) => (random() < 0.1 ? wrongList(random) : undefined),
  },
  'no true tag for most of the less confident half': {
    isSteady: true,
    change: (rows, random) =>
      rows.map((row) => (confidenceOf(row) < 0.4 && random() < 0.8 ? { ...row, label: [] } : row)),
  },
  'drift: from halfway, 15% of the tags are random': {
    isSteady: false,
    change: (rows, random) =>
      rows.map(({ probs, label }, at) => ({
        probs,
        label: [
          ...new Set(label.map((tag) => (at > rows.length / 2 && random() < 0.15 ? anyTag(random) : tag))),
        ],
      })),
  },
  'drift: ever less confident traffic': {
    isSteady: false,
    change: (rows, random) =>
      rows
        .map((row) => ({ row, place: random() - confidenceOf(row) }))
        .sort((a, b) => a.place - b.place)
        .map(({ row }) => row),
  },
  'skew: the confident half labelled, and 5% of the rest': {
    isSteady: false,
    chanceOfLabel: (row) => (confidenceOf(row) >= 0.4 ? 1 : 0.05),
  },
  'skew: the unsure half labelled, and 5% of the rest': {
    isSteady: false,
    chanceOfLabel: (row) => (confidenceOf(row) < 0.4 ? 1 : 0.05),
  },
};

async function run(scenario: Scenario, cover: 'recall' | 'all', guard: boolean, seed: number) {
  const random = randomFor(`tags ${seed}`);
  const shuffled = (realStream('multi-label/goemotions') as unknown as Tagged[])
    .map((row) => ({ row, place: random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ row }) => row);
  const rows = scenario.change?.(shuffled, random) ?? shuffled;
  const first = rows.map((_, at) => scenario.mistake?.(at, random));
  const isLabelled = rows.map((row) => random() < (scenario.chanceOfLabel?.(row) ?? 1));
  const model = new RollingConformalClassifier({ task: 'multi-label', cover, guard });
  const sets: unknown[][] = [];
  for (let at = 0; at < rows.length + LABELS_LATE + CORRECTIONS_LATE; at++) {
    if (at < rows.length) sets.push(model.predict({ id: at, probs: rows[at].probs }).set);
    const [due, corrected] = [at - LABELS_LATE, at - LABELS_LATE - CORRECTIONS_LATE];
    if (isLabelled[due]) model.observe({ id: due, label: first[due] ?? rows[due].label });
    if (first[corrected]) model.observe({ id: corrected, label: rows[corrected].label });
  }
  const reported = supportedCoverage(model.summary().models[0].total);
  await model.close();
  const keptFrom = (start: number): number =>
    mean(
      rows.flatMap(({ label }, at) => {
        const recall = label.filter((tag) => sets[at].includes(tag)).length / label.length;
        return at < start || label.length === 0 ? [] : cover === 'all' ? Math.floor(recall) : recall;
      }),
    );
  return {
    kept: keptFrom(scenario.from ?? WARM_UP),
    size: mean(sets.slice(scenario.from ?? WARM_UP).map(({ length }) => length)),
    errors: reported === null ? [] : [Math.abs(reported - keptFrom(0))],
  };
}

export async function tags(): Promise<void> {
  const cases = (['recall', 'all'] as const).flatMap((cover) =>
    Object.entries(SCENARIOS).map(([name, scenario]) => ({ name, scenario, cover })),
  );
  const results = await inTurn(cases, async ({ name, scenario, cover }) => {
    const [runs, plain] = await inTurn([true, false], (guard) =>
      inTurn(SEEDS, (seed) => run(scenario, cover, guard, seed)),
    );
    const [kept, plainKept] = [runs, plain].map((each) => mean(each.map(({ kept }) => kept)));
    const error = mean(runs.flatMap(({ errors }) => errors));
    return { ...scenario, name, cover, kept, plainKept, error, size: mean(runs.map(({ size }) => size)) };
  });
  table(
    `goemotions in random order at alpha 0.1, with labels ${LABELS_LATE} events late, after the first ${WARM_UP}`,
    ['--cover', 'Stream', 'Promise kept', 'With --no-guard', 'Mean set size', 'Error of the reported figure'],
    results.map(({ cover, name, kept, plainKept, size, error }) => [
      cover,
      name,
      kept.toFixed(3),
      plainKept.toFixed(3),
      size.toFixed(2),
      error.toFixed(3),
    ]),
  );
  target(
    'on steady streams, also after corrections, each promise is met within 0.01',
    results.every(({ isSteady, kept }) => !isSteady || Math.abs(kept - TARGET) <= 0.01),
  );
  target(
    'under drift, with skewed labels and amid corrections, each promise is at least met',
    results.every(({ isSteady, kept }) => isSteady || kept >= TARGET),
  );
  target(
    'the reported figure is within 0.015 of the truth',
    results.every(({ error }) => error <= 0.015),
  );
}
