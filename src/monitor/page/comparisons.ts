import { type ComparedModel, type Comparison, FEWEST_CHECKED_LABELS } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { type Child, el, name, nothing, panel, table, withNote } from './dom.js';
import { count, exactPercent, interval, percent, plural, size } from './format.js';
import { isSkewed, type Scene } from './scene.js';
import { taskOf } from './task.js';

const MOST_PAIRS = 6;

/** Pairs of models on the events that both answered, those with the chosen model first. */
export function comparisonPanels(scene: Scene, focus: ShownModel | undefined): Child {
  const hasFocus = ({ models }: Comparison): number =>
    Number(models.some(({ model }) => model === focus?.model));
  const pairs = scene.summary.comparisons.toSorted((a, b) => hasFocus(b) - hasFocus(a));
  const shown = scene.isPrinting ? pairs : pairs.slice(0, MOST_PAIRS);
  const hidden = pairs.length - shown.length;
  return [
    shown.map((pair) => comparisonPanel(scene, pair)),
    hidden > 0 &&
      el('p', { class: 'note' }, `Choose another model to see its pairs. There are ${count(hidden)} more.`),
  ];
}

function comparisonPanel({ summary }: Scene, { labelled, models }: Comparison): Child {
  const briefs = models.map(({ model }) => summary.models.find((each) => each.model === model));
  const row = (term: string, cell: (model: ComparedModel, brief?: ShownModel) => Child): Child[] => [
    term,
    ...models.map((model, i) => cell(model, briefs[i])),
  ];
  const task = taskOf(briefs[0]);
  const rows = [
    row('Target', (_model, brief) => exactPercent(brief && 1 - brief.alpha)),
    row('Covered', (model) => withNote(percent(model.coverage), interval(model))),
    row(`Mean ${task.words.size}`, ({ meanSetSize }) => size(meanSetSize)),
    ...task.comparisonRows(models),
  ];
  const isTypical = !briefs.some((brief) => brief && (isSkewed(brief) || brief.decisions?.auditsOnly));
  return panel(
    `On ${plural(labelled, 'shared event')}`,
    [
      'Plain counts of the labelled ids that both answered.',
      !isTypical && ' These are not typical of the traffic.',
    ],
    labelled < FEWEST_CHECKED_LABELS
      ? nothing(['Too few to compare ', name(models[0].model), ' and ', name(models[1].model), '.'])
      : table(['', ...models.map(({ model }) => name(model))], rows, 'comparison'),
  );
}
