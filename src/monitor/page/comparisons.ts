import { type ComparedModel, type Comparison, FEWEST_CHECKED_LABELS } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { type Child, el, name, nothing, panel, table, withNote } from './dom.js';
import { count, exactPercent, interval, percent, plural } from './format.js';
import type { Scene } from './scene.js';
import { meanSize, taskOf } from './task.js';

const MOST_PAIRS = 6;

/** Pairs of models on the events that both answered, those with the chosen model first. */
export function comparisonPanels(scene: Scene, focus: ShownModel | undefined): Child {
  const hasFocus = ({ names }: Comparison): number => Number(names.some((each) => each === focus?.model));
  const pairs = scene.summary.comparisons.toSorted((a, b) => hasFocus(b) - hasFocus(a));
  const shown = scene.isPrinting ? pairs : pairs.slice(0, MOST_PAIRS);
  const hidden = pairs.length - shown.length;
  return [
    shown.map((pair) => comparisonPanel(scene, pair)),
    hidden > 0 &&
      el('p', { class: 'note' }, `Choose another model to see its pairs. There are ${count(hidden)} more.`),
  ];
}

function comparisonPanel(
  { summary }: Scene,
  { labelled, names, models, withheld, better }: Comparison,
): Child {
  const title = `On ${plural(labelled, 'checked case')} that both answered`;
  if (withheld || labelled < FEWEST_CHECKED_LABELS || models.length === 0) {
    const reason = withheld ?? 'Too few have been checked.';
    return panel(
      title,
      '',
      nothing([name(names[0]), ' and ', name(names[1]), ` cannot be compared yet. ${reason}`]),
    );
  }
  const briefs = models.map(({ model }) => summary.models.find((each) => each.model === model));
  const row = (term: string, cell: (model: ComparedModel, brief?: ShownModel) => Child): Child[] => [
    term,
    ...models.map((model, i) => cell(model, briefs[i])),
  ];
  const task = taskOf(briefs[0]);
  const rows = [
    row('Target', (_model, brief) => exactPercent(brief && 1 - brief.alpha)),
    row('Covered', (model) => withNote(percent(model.coverage), interval(model))),
    row(`Mean ${task.words.size}`, ({ meanSetSize }, brief) => meanSize(brief, meanSetSize)),
    ...task.comparisonRows(models),
  ];
  return panel(
    title,
    'Since the start. The figures stand for all the cases that both answered.',
    el(
      'p',
      { class: 'better' },
      better
        ? [el('strong', {}, name(better.model), ' is better.'), ` ${better.reason}`]
        : 'The evidence does not show that either is better.',
    ),
    table(['', ...models.map(({ model }) => name(model))], rows, 'comparison'),
  );
}
