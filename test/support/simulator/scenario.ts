import type { PipelineOptions } from '../../../src/records/options.js';
import type { PredictionSet } from '../../../src/records/records.js';
import { type ForecastRow, normal } from '../forecasts.js';
import { strongModel } from '../labelling.js';
import { confidenceOf, drawFrom, type Random, type Row, randomFor } from '../rows.js';

/** What the people who label can see of an event. `progress` runs from 0 to 1 over the stream. */
export interface Case {
  progress: number;
  confidence: number;
  group: string;
  /** The live model's. */
  set: PredictionSet;
  isWrong: boolean;
  isCovered: boolean;
}

export interface Labelling {
  chance(event: Case): number;
  /** Labels state their chance. */
  givesRates?: true;
  /** It routes on the live model's decisions. */
  needsDecisions?: true;
  /** Audits are marked from the start. */
  needsAudits?: true;
}

const skewed = (isAlwaysLabelled: (event: Case) => boolean, rest = 0.1): Labelling => ({
  chance: (event) => (isAlwaysLabelled(event) ? 1 : rest),
});

/** The figures' stated assumptions hold under each of these. */
export const LABELLINGS: Record<string, Labelling> = {
  everything: { chance: () => 1 },
  'a random fifth': { chance: () => 0.2 },
  'the unsure': skewed(({ confidence }) => confidence < 0.6),
  'the unsure, with rates': { ...skewed(({ confidence }) => confidence < 0.6), givesRates: true },
  'the sure': skewed(({ confidence }) => confidence > 0.9),
  'more of the less sure': { chance: ({ confidence }) => Math.min(1, 1.6 - 1.5 * confidence) },
  'larger sets': skewed(({ set }) => set.set.length > 1),
  'even answers': skewed(({ set }) => Number(set.set[0]) % 2 === 0),
  'one group': skewed(({ group }) => group === 'hard'),
  'all groups but one': skewed(({ group }) => group !== 'hard', 0),
  'never the sure': skewed(({ confidence, progress }) => confidence < 0.8 || progress < 0.02, 0),
  'fewer after a time': skewed(({ progress }) => progress < 0.5),
  'fewer for a time': skewed(({ progress }) => progress < 0.4 || progress > 0.7),
  'the unsure, after a time': skewed(({ confidence, progress }) => progress < 0.5 || confidence < 0.6),
  'none after a time': skewed(({ progress }) => progress < 0.6, 0),
  'none for a time': skewed(({ progress }) => progress < 0.55 || progress > 0.8, 0),
  'the undecided': { ...skewed(({ set }) => set.decision === null, 0), needsDecisions: true },
  'the undecided, and complaints': {
    ...skewed(({ set, isWrong }) => set.decision === null || isWrong, 0),
    needsDecisions: true,
  },
};

/** Under these, the assumptions hold only once it is noticed that labels depend on the sets. */
export const SET_BOUND_LABELLINGS: Record<string, Labelling> = Object.fromEntries(
  Object.entries({ 'the covered, and audits': 0, 'the covered, audits and 3 in 10 others': 0.3 }).map(
    ([name, rest]) => [
      name,
      { ...skewed(({ set, isCovered }) => isCovered || set.audit === true, rest), needsAudits: true },
    ],
  ),
);

export const labellingOf = (name: string): Labelling => LABELLINGS[name] ?? SET_BOUND_LABELLINGS[name];

/** How many predictions a label takes. */
export const DELAYS: Record<string, (id: number, random: Random) => number> = {
  prompt: () => 0,
  late: () => 300,
  scattered: (_, random) => Math.floor(-400 * Math.log(1 - random())),
  bursts: (id) => 999 - (id % 1000),
};

export interface Tagged {
  probs: number[];
  label: number[];
  group: string;
}

export interface Scenario {
  seed: string;
  labelling: string;
  delay: string;
  /** Some labels are wrong at first, and are corrected. */
  corrects: boolean;
  /** The stream ends while labels are still on their way. */
  isCutShort: boolean;
  options: PipelineOptions;
  /** For each model, what it makes of each event. The first model is the live one. */
  rows: Map<string, Row[]>;
  /** The live model lists only so many of its likeliest classes, by name. */
  topK?: number;
  /** A model of another task in the same deployment, with events of its own. */
  tagged: Tagged[];
  /** The same for a model of numbers. */
  numbers: ForecastRow[];
}

const pick = <Item>(items: readonly Item[], random: Random): Item =>
  items[Math.floor(random() * items.length)];

export function drawScenario(seed: string, labelling: string, events: number): Scenario {
  const random = randomFor(seed);
  const drifts = random() < 0.5;
  const live = strongModel(events, random).map(({ probs, label }, id): Row => {
    const group = pick(['eu', 'us', 'hard'], random);
    const noise = (group === 'hard' ? 0.08 : 0) + (drifts && id > 0.6 * events ? 0.12 : 0);
    return { probs, group, label: random() < noise ? Math.floor(random() * probs.length) : label };
  });
  const rows = new Map([['live', live]]);
  if (random() < 0.4)
    rows.set(
      'shadow',
      live.map((row) => blurred(row, random)),
    );
  const decides = labellingOf(labelling).needsDecisions || random() < 0.4;
  const options: PipelineOptions = {
    seed,
    alpha: pick([0.1, 0.2, [0.1, 0.3]], random),
    score: pick(['raps', 'lac'] as const, random),
    setRule: pick(['non-empty', 'exact'] as const, random),
    by: pick([undefined, undefined, 'group', 'class', 'confidence'] as const, random),
    ...(decides ? { maxError: 0.15, auditRate: 0.1 } : {}),
  };
  const delay = pick(Object.keys(DELAYS), random);
  const [corrects, isCutShort] = [random() < 0.4, random() < 0.3];
  const tagged = random() < 0.5 ? live.map(({ group }) => taggedEvent(group as string, random)) : [];
  options.models = { tagger: { task: 'multi-label', cover: pick(['recall', 'all'] as const, random) } };
  const numbers =
    random() < 0.5
      ? live.map(({ group }, id) => forecastEvent(group as string, drifts && id > 0.6 * events, random))
      : [];
  options.models.eta = {
    task: 'regression',
    guard: random() < 0.7,
    sides: pick(['both', 'both', 'upper'] as const, random),
    floor: 0,
  };
  if (labellingOf(labelling).needsAudits) options.auditRate = 0.1;
  const topK = random() < 0.25 ? 3 : undefined;
  const isByClass = options.by === 'class';
  options.models.live = {
    classes: topK && live[0].probs.map((_, column) => String(column)),
    rareClasses: isByClass && random() < 0.5 ? 'pool' : undefined,
    classAlpha: isByClass && !Array.isArray(options.alpha) && random() < 0.5 ? { 1: 0.05 } : undefined,
  };
  return { seed, labelling, delay, corrects, isCutShort, options, rows, topK, tagged, numbers };
}

function forecastEvent(group: string, hasDrifted: boolean, random: Random): ForecastRow {
  const [prediction, half] = [30 + 20 * random(), 1 + 3 * random()];
  const label = prediction + half * (group === 'hard' ? 1 : 0.6) * normal(random) + (hasDrifted ? 2 : 0);
  return { prediction, lower: prediction - half, upper: prediction + half, group, label };
}

/** The less confident an event is, the likelier it is to have no tag. */
function taggedEvent(group: string, random: Random): Tagged {
  const ease = random();
  const probs = Array.from({ length: 6 }, () => Math.min(0.99, 2 * ease * random() ** 4));
  const noise = group === 'hard' ? 0.04 : 0;
  return { probs, group, label: [...probs.keys()].filter((tag) => random() < probs[tag] + noise) };
}

/** Another model's view of the same event. */
function blurred({ probs, ...rest }: Row, random: Random): Row {
  const favoured = drawFrom(probs, random);
  const noisy = probs.map(
    (probability, column) => probability * (column === favoured ? 3 : 1) * Math.exp(2 * random()),
  );
  const total = noisy.reduce((sum, each) => sum + each);
  return { ...rest, probs: noisy.map((each) => each / total) };
}

export function isTopClass(row: Row): boolean {
  return row.probs[row.label] === confidenceOf(row);
}
