import type { PipelineOptions } from '../../src/records/options.js';
import type { Judged, ModelBrief } from '../../src/records/summary.js';
import { AUDIT, type Labelling, runLabelling, skewedRules } from '../../test/support/labelling.js';
import { randomFor, resample } from '../../test/support/rows.js';
import { coverageOf, mean, type Run, sizeOf } from '../../test/support/simulate.js';
import { inTurn, percent, SEEDS, table, target } from './report.js';
import { STEADY_CASES, steadyStream } from './steady-streams.js';

const EVENTS = 15_000;
/** Enough for a threshold where the rule would label no warming set. */
const FULLY_LABELLED = 200;

type Measured = Run & { model: ModelBrief };

function runSeeds(
  name: string,
  labelling: Omit<Labelling, 'stream'>,
  options: PipelineOptions,
): Promise<Measured[]> {
  const stream = steadyStream(name);
  return inTurn(SEEDS, (seed) => {
    const rows = resample(stream, EVENTS, randomFor(`${name} ${seed}`));
    const run = runLabelling(rows, { ...labelling, stream }, { ...options, seed });
    return { ...run, model: run.summary.models[0] };
  });
}

const trueCoverage = (runs: Measured[]): number => mean(runs.map((run) => coverageOf(run)));
/** The reported figure is a total since the start, so the true one is too. One that is withheld misses any target. */
const meanError = (runs: Measured[], reported: (total: Judged) => number): number =>
  mean(
    runs.map((run) =>
      run.model.total ? Math.abs(reported(run.model.total) - coverageOf(run, 0)) : Infinity,
    ),
  );

export async function skew(): Promise<void> {
  const rules = Object.entries(skewedRules(AUDIT));
  const byRule = await inTurn(rules, ([, rule]) =>
    inTurn(STEADY_CASES, async ({ name, score }) => {
      const runs = await runSeeds(name, { rule }, { score });
      return {
        coverage: trueCoverage(runs),
        error: meanError(runs, ({ coverage }) => coverage),
        plainError: meanError(runs, ({ skew, coverage }) => skew?.labelledCoverage ?? coverage),
      };
    }),
  );
  table(
    'Skewed labels without sampleRate: the worst of the steady streams, under raps and lac',
    ['Always labelled', 'True coverage', 'Error of the reported figure', 'Error of a plain count'],
    byRule.map((cases, at) => [
      rules[at][0],
      Math.min(...cases.map(({ coverage }) => coverage)).toFixed(3),
      Math.max(...cases.map(({ error }) => error)).toFixed(3),
      Math.max(...cases.map(({ plainError }) => plainError)).toFixed(3),
    ]),
  );
  const all = byRule.flat();
  target(
    'true coverage is at least 0.892',
    all.every(({ coverage }) => coverage >= 0.892),
  );
  target(
    'the reported figure is within 0.015 of it',
    all.every(({ error }) => error <= 0.015),
  );
}

/** One skew, under each way of answering it. */
export async function sampleRates(): Promise<void> {
  const rule = skewedRules(AUDIT).confident;
  const ways: [string, Omit<Labelling, 'stream'>, PipelineOptions][] = [
    ['every event labelled', { rule: () => 1 }, {}],
    ['skewed, --no-guard', { rule }, { guard: false }],
    ['skewed', { rule }, {}],
    ['skewed, with sampleRate', { rule, givesRates: true }, {}],
  ];
  const runs = await inTurn(ways, ([, labelling, options]) =>
    runSeeds('cifar100', labelling, { ...options, score: 'lac' }),
  );
  table(
    'cifar100 under lac, where the more confident half is always labelled',
    ['Labels', 'True coverage', 'Mean set size'],
    runs.map((bySeed, at) => [
      ways[at][0],
      trueCoverage(bySeed).toFixed(3),
      mean(bySeed.map((run) => sizeOf(run))).toFixed(2),
    ]),
  );
  const rated = runs[3];
  target('with sampleRate, true coverage is at least 0.892', trueCoverage(rated) >= 0.892);
  target(
    'with sampleRate, the reported figure is within 0.015 of it',
    meanError(rated, ({ coverage }) => coverage) <= 0.015,
  );
  target(
    'with sampleRate, no weights are learnt on top',
    rated.every((run) => run.model.total && !run.model.total.skew),
  );
}

/** Each rule labels one kind of event, and never the rest. */
export async function neverLabelled(): Promise<void> {
  const cases = STEADY_CASES.filter(({ name }) => ['pathmnist', 'cifar100', 'imdb'].includes(name));
  const rules = Object.entries(skewedRules(0));
  const byRule = await inTurn(rules, async ([, rule]) => {
    const labelling: Omit<Labelling, 'stream'> = {
      rule: (event) => (event.id < FULLY_LABELLED ? 1 : rule(event)),
    };
    const runs = await inTurn(cases, async ({ name, score }) =>
      (await runSeeds(name, labelling, { score })).map((run) => {
        const { low = 0, high = 1 } = run.model.total ?? {};
        const truth = coverageOf(run, 0);
        const { unverifiedShare, verdict } = run.model;
        return {
          excludes: truth < low || truth > high,
          unverifiedShare,
          isOnTarget: verdict === 'on-target',
        };
      }),
    );
    return runs.flat();
  });
  table(
    'One kind of event labelled, and no others',
    ['Labelled', 'Runs', 'Mean unverifiedShare', 'Intervals that exclude the truth', 'Verdicts of on-target'],
    byRule.map((runs, at) => [
      rules[at][0],
      runs.length,
      percent(mean(runs.map(({ unverifiedShare }) => unverifiedShare)), 0),
      runs.filter(({ excludes }) => excludes).length,
      runs.filter(({ isOnTarget }) => isOnTarget).length,
    ]),
  );
  target(
    'at most 5% of the intervals exclude the true coverage',
    byRule.every((runs) => mean(runs.map(({ excludes }) => Number(excludes))) <= 0.05),
  );
}
