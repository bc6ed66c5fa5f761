import type { AlphaBrief } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { type Child, type Fact, facts, panel, withNote } from './dom.js';
import { coverageText, tellingFigures, weakestFacts } from './figures.js';
import { count, exactPercent, interval, percent, size } from './format.js';
import type { Period } from './least-covered.js';
import type { Scene } from './scene.js';
import { taskOf } from './task.js';

export function periodName({ run }: Scene, { total, recent }: AlphaBrief, period: Period): string {
  if (period === 'recent' && recent && recent.labelled !== total?.labelled)
    return `The last ${count(recent.labelled)} labels`;
  return run ? 'The whole run' : 'Since the start';
}

/** All that is known of one period besides its coverage, a line each. */
export function periodFacts(model: ShownModel, period: Period): Fact[] {
  if (!tellingFigures(model, period)) return [];
  const { estimatedCoverage, unverifiedShare } = model;
  const task = taskOf(model);
  return [
    estimatedCoverage !== null && [
      'Cases that await labels',
      `about ${percent(estimatedCoverage)} (estimate)`,
    ],
    unverifiedShare > 0 && ['Traffic that no labels speak for', percent(unverifiedShare)],
    ...model.more.map((figures) => targetFact('Also target', figures, period)),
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
          targetFact('Covered, target', model, period),
          ...periodFacts(model, period),
          ...(period === 'total' ? model.earlier : []).map((each) =>
            targetFact('Earlier target', each, period),
          ),
        ],
        `facts ${period}`,
      ),
    ),
  );
}

function targetFact(kind: string, figures: AlphaBrief, period: Period): Fact {
  const judged = tellingFigures(figures, period);
  return [
    `${kind} ${exactPercent(1 - figures.alpha)}`,
    judged
      ? withNote(coverageText(judged, figures.alpha), `${interval(judged)}, size ${size(judged.meanSetSize)}`)
      : 'too few labels',
  ];
}
