import { rareClassesIn, SCORES_TO_LEAVE_POOL } from '../../../records/rare-classes.js';
import { type ModelSummary, suchUnlistedAs } from '../../../records/summary.js';
import type { ShownModel } from '../../frame.js';
import { type Child, el, nothing, panel, svg, table } from '../dom.js';
import { weakestFacts } from '../figures.js';
import { count, percent } from '../format.js';
import { isSupported } from '../least-covered.js';
import type { TaskPage } from '../task-page.js';
import { actingFacts, decisionPanel, decisionRows, whyUndecided } from './decisions.js';

export const CLASSIFICATION: TaskPage = {
  words: {
    answer: 'set',
    truth: 'the true class',
    size: 'set size',
    sizeUnit: 'Classes in a set',
    warmUp: 'sets hold every class',
    unreachable: 'Too many labels name no listed class for any set to reach the target.',
  },
  introduction: () => [
    'For each prediction, Coverset gave a ',
    el('strong', {}, 'set'),
    ' of classes that is promised to hold the true one at a target rate. ',
    el('strong', {}, 'Coverage'),
    ' is the share of sets that did. The smaller the sets at that rate, the more useful they are.',
  ],
  terms: [
    [
      'Set',
      'The classes that Coverset gives for one prediction. Even a set of one class can be wrong, and more often than the target suggests.',
    ],
    [
      'Decision',
      'A single class to act on. Decisions have a limit of their own on how often they are wrong.',
    ],
    [
      'Audit',
      'A case that is picked at random for labelling, with every class on offer, so that the error of the rest is known.',
    ],
  ],
  breakdowns: ({ byClass, byGroup, bySetSize }) => ({
    class: byClass,
    group: byGroup,
    'set size': bySetSize,
  }),
  shortfall,
  advice: (model) => [whyUndecided(model), adviceOnRareClasses(model)].join(' ').trim(),
  facts: (model, period) => [
    ...weakestFacts('class', model.byClass, model, period),
    period === 'total' &&
      model.unlistedLabels > 0 && [
        `Labels that name no listed class${suchUnlistedAs([model])}`,
        count(model.unlistedLabels),
      ],
    ...actingFacts(model, period),
  ],
  panels: (model) => [decisionPanel(model), setSizePanel(model)],
  comparisonRows: decisionRows,
};

/** By class, rare classes swell every set. With one window, they may be left out of most. */
function adviceOnRareClasses({ byClass = [], settings, alpha }: ShownModel): string | undefined {
  const totals = byClass.map(({ total }) => total).filter(isSupported);
  const classes = rareClassesIn(
    totals.map(({ labelled }) => labelled),
    settings?.classes?.length,
  );
  if (classes === 0 || settings?.rareClasses === 'pool') return undefined;
  const lead = `${count(classes)} classes have under ${SCORES_TO_LEAVE_POOL} labels`;
  if (settings?.by === 'class')
    return `${lead}, and those with the fewest are in every set. --rare-classes pool makes sets far smaller.`;
  const rare = totals.filter(({ labelled }) => labelled < SCORES_TO_LEAVE_POOL);
  const labels = rare.reduce((sum, { labelled }) => sum + labelled, 0);
  const coverage = rare.reduce((sum, total) => sum + total.coverage * total.labelled, 0) / labels;
  if (!(coverage < 1 - alpha - 3 * Math.sqrt((alpha * (1 - alpha)) / labels))) return undefined;
  return `${lead}, and are covered at ${percent(coverage)} together. --by class --rare-classes pool covers them too.`;
}

function shortfall({ shortClasses }: ShownModel): ReturnType<TaskPage['shortfall']> {
  if (shortClasses.length === 0) return undefined;
  const each = shortClasses.map(({ name }) => `class ${name}`);
  return {
    words: 'On target overall, not for every class',
    reason: `Covered far less than the target: ${each.join(', ')}.`,
    remedy: 'The promise is for all traffic together; --by class makes it for each class.',
  };
}

export function setSizePanel(
  { setSizes, predictions, warmingSets, earlier }: ModelSummary,
  unit = 'Classes',
): Child {
  if (predictions === 0) return panel('Set sizes', '', nothing('No set has been made.'));
  const bins = setSizes.filter((bin) => bin.count > 0);
  const largest = Math.max(...bins.map((bin) => bin.count));
  const rows = bins.map(({ from, to, count: sets }) => [
    to === null ? `${from} or more` : from === to ? `${from}` : `${from}–${to}`,
    svg(
      'svg',
      { class: 'bar', 'aria-hidden': 'true' },
      svg('rect', { width: `${Math.max(0.5, (100 * sets) / largest)}%`, height: '100%', rx: 2 }),
    ),
    percent(sets / predictions),
  ]);
  return panel(
    'Set sizes',
    `All ${count(predictions)} sets, ${count(warmingSets)} warm-up sets included.${earlier.length > 0 ? ' Some were made for earlier targets.' : ''}`,
    table([unit, 'Sets', 'Share'], rows, 'sizes'),
  );
}
