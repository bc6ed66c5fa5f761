import { type AlphaBrief, supportedCoverage } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { type Child, type Fact, facts, panel, withNote } from './dom.js';
import { coverageText, tellingFigures, weakestFacts } from './figures.js';
import { count, exactPercent, interval, percent } from './format.js';
import { FEWEST_ROW_LABELS, type Period } from './least-covered.js';
import type { Scene } from './scene.js';
import { meanSize, sizeWord, taskOf } from './task.js';

export function periodName({ run }: Scene, { total, recent }: AlphaBrief, period: Period): string {
  if (period === 'recent' && recent && recent.predictions !== total?.predictions)
    return `The last ${count(recent.predictions)} cases`;
  return run ? 'The whole run' : 'Since the start';
}

/** All that is known of one period besides its coverage, a line each. */
export function periodFacts(model: ShownModel, period: Period): Fact[] {
  if (!tellingFigures(model, period)) return [];
  const { estimatedCoverage, awaited } = model;
  const task = taskOf(model);
  return [
    awaited >= FEWEST_ROW_LABELS && [
      `Left out: ${count(awaited)} newer cases that await labels`,
      estimatedCoverage === null ? 'no estimate' : `about ${percent(estimatedCoverage)} (estimate)`,
    ],
    ...model.more.map((figures) => targetFact('Also target', figures, period, model)),
    ...weakestFacts('group', model.byGroup, model, period),
    ...task.facts(model, period),
  ];
}

/** A card has room for one period. Here each has a panel. */
export function periodPanels(scene: Scene, model: ShownModel): Child {
  const periods = new Map(
    (['recent', 'total'] as const).map((each) => [periodName(scene, model, each), each]),
  );
  return Array.from(periods, ([title, period]) =>
    panel(
      title,
      'Each range is a 95% interval.',
      facts(
        [
          targetFact('Covered, target', model, period, model),
          ...periodFacts(model, period),
          ...(period === 'total' ? model.earlier : []).map((each) =>
            targetFact('Earlier target', each, period, model),
          ),
        ],
        `facts ${period}`,
      ),
    ),
  );
}

function targetFact(kind: string, figures: AlphaBrief, period: Period, model: ShownModel): Fact {
  const judged = tellingFigures(figures, period);
  return [
    `${kind} ${exactPercent(1 - figures.alpha)}`,
    judged
      ? withNote(
          coverageText(judged, figures.alpha),
          supportedCoverage(judged) === null
            ? 'some cases have no labels'
            : `${interval(judged)}, ${sizeWord(model)} ${meanSize(model, judged.meanSetSize)}`,
        )
      : 'too few labels',
  ];
}
