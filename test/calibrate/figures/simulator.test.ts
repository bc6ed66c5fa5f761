import { expect, it } from 'vitest';
import { mean } from '../../support/simulate.js';
import { claimsOf, holds, isExact } from '../../support/simulator/claims.js';
import { play } from '../../support/simulator/play.js';
import { drawScenario, LABELLINGS, SET_BOUND_LABELLINGS } from '../../support/simulator/scenario.js';

// The long form is `npm run bench:coverage figures`.
const EVENTS = 4000;

it.each([1, 2, 3, 4, 5, 6, 7, 8])(
  'every figure of a fully labelled run equals a plain count, seed %i',
  (seed) => {
    const scenario = { ...drawScenario(`quick ${seed}`, 'everything', EVENTS), isCutShort: false };
    const claims = claimsOf(play(scenario));
    expect(new Set(claims.map(({ kind }) => kind)).size).toBeGreaterThanOrEqual(15);
    expect(claims.filter((claim) => !isExact(claim))).toEqual([]);
  },
);

it('intervals hold the truth, however the events come by their labels', () => {
  const claims = Object.keys(LABELLINGS)
    .filter((labelling) => labelling !== 'everything')
    .flatMap((labelling) => claimsOf(play(drawScenario(`quick ${labelling}`, labelling, EVENTS))))
    .filter(({ interval }) => interval);
  expect(claims.length).toBeGreaterThan(150);
  expect(mean(claims.map((claim) => Number(holds(claim))))).toBeGreaterThanOrEqual(0.93);
});

it('intervals hold the truth once labels are found to depend on the sets', () => {
  const runs = Object.keys(SET_BOUND_LABELLINGS).flatMap((labelling) =>
    [1, 2, 3, 4].map((seed) => play(drawScenario(`quick ${seed} ${labelling}`, labelling, 2 * EVENTS))),
  );
  const noticed = runs.filter(({ wereLabelsDoubted }) => wereLabelsDoubted);
  const claims = noticed.flatMap(claimsOf).filter(({ interval }) => interval);
  expect(noticed.length).toBeGreaterThanOrEqual(5);
  expect(claims.length).toBeGreaterThan(50);
  expect(mean(claims.map((claim) => Number(holds(claim))))).toBeGreaterThanOrEqual(0.93);
});
