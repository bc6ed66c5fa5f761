import { mean } from '../../test/support/simulate.js';
import { type Claim, claimsOf, holds, isExact } from '../../test/support/simulator/claims.js';
import { play } from '../../test/support/simulator/play.js';
import { drawScenario, LABELLINGS, SET_BOUND_LABELLINGS } from '../../test/support/simulator/scenario.js';
import { inTurn, percent, SEEDS, table, target } from './report.js';

const EVENTS = 8000;
const RUNS_PER_SEED = 4;
const FEWEST_HELD = 0.93;

const heldShare = (claims: Claim[]): number => mean(claims.map((claim) => Number(holds(claim))));
const withInterval = (claims: Claim[]): Claim[] => claims.filter(({ interval }) => interval);

/** Every figure of the summary beside the truth, with labels, delays, corrections, drift, models and options combined. */
export async function figures(): Promise<void> {
  const labellings = Object.keys(LABELLINGS);
  const seeds = SEEDS.flatMap((seed) => Array.from({ length: RUNS_PER_SEED }, (_, run) => `${seed} ${run}`));
  const runs = await inTurn(labellings, (labelling) =>
    inTurn(seeds, (seed) => {
      const scenario = drawScenario(`${labelling} ${seed}`, labelling, EVENTS);
      return {
        isComplete: labelling === 'everything' && !scenario.isCutShort,
        claims: claimsOf(play(scenario)),
      };
    }),
  );
  const byLabelling = runs.map((bySeed) => bySeed.flatMap(({ claims }) => claims));
  table(
    `The summary beside the truth, in ${seeds.length} mixed runs of each way of labelling`,
    [
      'Labelled',
      'Intervals',
      'That hold the truth',
      'Totals given as a range',
      'Mean error of the other totals',
    ],
    byLabelling.map((claims, at) => {
      const totals = claims.filter(({ kind }) => kind === 'total coverage');
      const errors = totals.flatMap(({ shown, truth }) => (shown === null ? [] : [Math.abs(shown - truth)]));
      return [
        labellings[at],
        withInterval(claims).length,
        percent(heldShare(withInterval(claims))),
        percent(1 - errors.length / totals.length, 0),
        errors.length > 0 ? mean(errors).toFixed(4) : '',
      ];
    }),
  );
  const partial = withInterval(byLabelling.slice(1).flat());
  const byKind = [...new Set(partial.map(({ kind }) => kind))].map((kind) =>
    partial.filter((claim) => claim.kind === kind),
  );
  table(
    'The same by figure, where some events have no label',
    ['Figure', 'Intervals', 'That hold the truth'],
    byKind.map((claims) => [claims[0].kind, claims.length, percent(heldShare(claims))]),
  );
  const setBound = await inTurn(Object.keys(SET_BOUND_LABELLINGS), async (labelling) => {
    const bySeed = await inTurn(seeds, (seed) => {
      const played = play(drawScenario(`${labelling} ${seed}`, labelling, EVENTS));
      return played.wereLabelsDoubted ? [withInterval(claimsOf(played))] : [];
    });
    return { labelling, noticed: bySeed.flat().length, claims: bySeed.flat(2) };
  });
  table(
    'Where labels depend on the sets. Until that is noticed, the figures are too high',
    ['Labelled', 'Runs that noticed', 'Their intervals', 'That hold the truth'],
    setBound.map(({ labelling, noticed, claims }) => [
      labelling,
      percent(noticed / seeds.length, 0),
      claims.length,
      percent(heldShare(claims)),
    ]),
  );
  const complete = runs.flat().flatMap(({ isComplete, claims }) => (isComplete ? claims : []));
  target(
    `all ${complete.length} figures of fully labelled runs equal a plain count`,
    complete.length > 0 && complete.every(isExact),
  );
  target(
    'intervals hold the truth at least 93% of the time, for each way of labelling and each figure',
    [...byLabelling.map(withInterval), ...byKind, ...setBound.map(({ claims }) => claims)].every(
      (claims) => heldShare(claims) >= FEWEST_HELD,
    ),
  );
}
