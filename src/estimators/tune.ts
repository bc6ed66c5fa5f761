import * as z from 'zod';
import { type ScoreSettings, scoreShape } from '../conformal/options.js';
import { parseOptions } from '../parse-options.js';
import { checkFit } from './check-fit.js';
import { type ClassLabel, classesOfColumns, matchLabels, readLabels } from './classes.js';
import { classesSchema, splitShape } from './options.js';
import { type ProbabilityRows, ProbabilityTable } from './probability-table.js';
import {
  type DecisionMetrics,
  type LabelledRow,
  runDecisionTrial,
  runTrial,
  splitInThree,
  type TrialMetrics,
  temper,
} from './trial.js';

const { lambda, kReg, temperature, randomized, setRule } = scoreShape;

const MAX_ERRORS = [0.01, 0.02, 0.05];

// Each list starts at the default, which a candidate must beat outright.
export const tuneShape = {
  alpha: splitShape.alpha,
  objective: z
    .enum(['size', 'evenness'])
    .default('size')
    .describe('Seek the smallest sets, or the most even coverage of easy and hard rows.'),
  lambdas: z
    .array(lambda.unwrap())
    .min(1)
    .default([0.01, 0, 0.001, 0.003, 0.03, 0.1, 0.3])
    .describe('The values of lambda to try.'),
  kRegs: z.array(kReg.unwrap()).min(1).default([1, 2, 3, 5]).describe('The values of kReg to try.'),
  temperatures: z
    .array(temperature.unwrap())
    .min(1)
    .default([1, 0.75, 1.5, 0.5, 2, 0.25, 3])
    .describe('The temperatures to try.'),
  randomized,
  setRule,
};

const tuneSchema = z.strictObject({
  ...tuneShape,
  randomState: splitShape.randomState,
  classes: classesSchema,
});

export type TuneOptions = z.input<typeof tuneSchema>;
type TuneSettings = z.output<typeof tuneSchema>;
type Candidate = Pick<ScoreSettings, 'score' | 'lambda' | 'kReg' | 'temperature'> & { by?: 'confidence' };

export interface TuneComparison extends Candidate, TrialMetrics {
  name:
    | 'tuned'
    | 'default'
    | 'aps'
    | 'lac'
    | 'default by confidence'
    | 'aps by confidence'
    | 'lac by confidence';
}

export interface TuneResult {
  /** Options for the `raps` score. */
  best: Omit<Candidate, 'score' | 'by'>;
  alpha: number;
  objective: TuneSettings['objective'];
  rows: { tuning: number; calibration: number; test: number };
  /** Each is calibrated on the calibration rows and measured on the test rows. */
  comparison: TuneComparison[];
  /** What `maxError` would decide, with the cut taken from all but the test rows. */
  decisions: DecisionMetrics[];
}

/**
 * Picks `lambda`, `kReg` and `temperature`, and compares the other choices with them, from a model's
 * probabilities for rows that it was not trained on.
 */
export function tune(probs: ProbabilityRows, y: ArrayLike<ClassLabel>, options?: TuneOptions): TuneResult {
  const settings = parseOptions(tuneSchema, options);
  const table = ProbabilityTable.fromRows(probs, 'probs');
  const labels = readLabels(y, table.rowCount);
  const matches = matchLabels(labels, classesOfColumns(settings.classes, y, table.classCount));
  checkFit(table, matches, settings.classes !== undefined);
  const rows: LabelledRow[] = [];
  table.forEachRow(1, (values, row) => rows.push({ ...matches[row], probs: values.slice(), weight: 1 }));
  const search = tuneInSteps(rows, settings);
  for (;;) {
    const step = search.next();
    if (step.done) return step.value;
  }
}

/** Pauses after each candidate, so that a caller can stop it. */
export function* tuneInSteps(
  rows: readonly LabelledRow[],
  settings: TuneSettings,
): Generator<void, TuneResult> {
  const { alpha, objective } = settings;
  const [tuning, calibration, test] = splitInThree(rows, settings);
  const defaults = z.object({ score: scoreShape.score, lambda, kReg, temperature }).parse({});

  const trials: { candidate: Candidate; unevenness: number; size: number }[] = [];
  for (const temperature of settings.temperatures) {
    const tempered = temper(tuning, temperature);
    for (const lambda of settings.lambdas) {
      for (const kReg of lambda === 0 ? settings.kRegs.slice(0, 1) : settings.kRegs) {
        const candidate: Candidate = { score: 'raps', lambda, kReg, temperature };
        const metrics = runTrial({ ...settings, ...candidate }, tempered, tempered);
        const unevenness = objective === 'evenness' ? unevennessOf(metrics) : 0;
        trials.push({ candidate, unevenness, size: metrics.averageSetSize });
        yield;
      }
    }
  }
  const [{ candidate: best }] = trials.sort((a, b) => a.unevenness - b.unevenness || a.size - b.size);

  const compare = (name: TuneComparison['name'], candidate: Candidate): TuneComparison => ({
    name,
    ...candidate,
    ...runTrial(
      { ...settings, ...candidate },
      temper(calibration, candidate.temperature),
      temper(test, candidate.temperature),
    ),
  });
  const untuned = [
    ['default', defaults],
    ['aps', { ...defaults, score: 'aps', lambda: 0 }],
    ['lac', { ...defaults, score: 'lac', lambda: 0 }],
  ] as const;
  return {
    best: { lambda: best.lambda, kReg: best.kReg, temperature: best.temperature },
    alpha,
    objective,
    rows: { tuning: tuning.length, calibration: calibration.length, test: test.length },
    comparison: [
      compare('tuned', best),
      ...untuned.map(([name, candidate]) => compare(name, candidate)),
      ...untuned.map(([name, candidate]) =>
        compare(`${name} by confidence`, { ...candidate, by: 'confidence' }),
      ),
    ],
    decisions: MAX_ERRORS.map((maxError) =>
      runDecisionTrial({ alpha, maxError }, [...tuning, ...calibration], test),
    ),
  };
}

/**
 * Sets that all have one size are even across sizes, however badly they serve hard rows. Confidence does not
 * depend on the candidate, so its gap cannot be closed that way.
 */
function unevennessOf({ sizeStratifiedViolation, confidenceGap }: TrialMetrics): number {
  const unevenness = sizeStratifiedViolation + confidenceGap;
  // With too few rows to tell, the smallest sets win.
  return Number.isNaN(unevenness) ? 2 : unevenness;
}
