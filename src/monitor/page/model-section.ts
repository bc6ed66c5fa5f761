import type { AlphaBrief, AlphaDetail, ModelSummary } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { modelSettings } from './about.js';
import { breakdownPanels } from './breakdowns.js';
import { type Child, choice, el, name } from './dom.js';
import { tellingFigures } from './figures.js';
import { exactPercent } from './format.js';
import { headlineOf } from './headline.js';
import { historyCharts } from './history-charts.js';
import type { Period } from './least-covered.js';
import { periodPanels } from './period-facts.js';
import { rangeChoices } from './ranges.js';
import type { Scene } from './scene.js';
import { scorePanel } from './scores.js';
import { taskOf } from './task.js';

const PERIODS = new Map<Period, string>([
  ['recent', 'The latest labels of each'],
  ['total', 'Since the start'],
]);

/** The charts and tables of the chosen model and target. On paper, those of every one that the frame holds. */
export function modelSections(scene: Scene, focus: ShownModel): Child {
  const { summary, view, isPrinting } = scene;
  const models = (isPrinting ? summary.models.filter(({ history }) => history) : [focus]) as ModelSummary[];
  return models.map((model) => {
    const others = [...model.more, ...model.earlier].map((brief, i) => ({
      ...brief,
      ...model.otherAlphas[i],
    }));
    const chosen = others.find(({ alpha }) => String(alpha) === view.alpha) ?? model;
    const subject = (): Child => (isPrinting || summary.modelCount > 1) && [': ', name(model.model)];
    return el(
      'section',
      { class: 'model-section', id: !isPrinting && 'charts' },
      (isPrinting ? [model, ...others] : [chosen]).map((target) => targetPart(scene, model, target, subject)),
      part(
        scene,
        ['In numbers', subject],
        [],
        el(
          'div',
          { class: 'panels' },
          periodPanels(scene, model),
          taskOf(model).panels(model),
          !taskOf(model).ownChart && scorePanel(model),
          modelSettings(model, scene.run),
        ),
      ),
    );
  });
}

function targetPart(
  scene: Scene,
  model: ModelSummary,
  target: AlphaBrief & AlphaDetail,
  modelName: () => Child,
): Child {
  const { view, run, isPrinting } = scene;
  const ranges = rangeChoices(scene);
  const range = view.range !== undefined && ranges.has(view.range) ? view.range : 'all';
  const period = PERIODS.has(view.period as Period) ? (view.period as Period) : run ? 'total' : 'recent';
  const targets = targetChoices(model);
  const models = isPrinting ? new Map() : modelChoices(scene);
  // The list shows a choice at once, though that model's detail comes with the next frame.
  const chosenModel = view.model !== undefined && models.has(view.model) ? view.model : model.model;
  const subject = (): Child => [
    modelName(),
    targets.size > 1 && `, target ${targets.get(String(target.alpha))}`,
  ];
  const isTelling = tellingFigures(target, 'total') ?? tellingFigures(target, 'recent');
  return [
    part(
      scene,
      ['Over time', subject],
      [
        models.size > 1 && choice('Model', 'model', models, chosenModel),
        !isPrinting && targets.size > 1 && choice('Target', 'alpha', targets, String(target.alpha)),
        choice('Range', 'range', ranges, range),
      ],
      isTelling
        ? historyCharts(scene, model, target, range)
        : el('p', { class: 'panel nothing' }, 'This target has too few labels for charts and tables.'),
    ),
    !!isTelling &&
      part(
        scene,
        ['For whom', subject],
        choice('Period', 'period', PERIODS, period),
        el(
          'div',
          { class: 'panels breakdowns' },
          target.withheld
            ? el('p', { class: 'panel nothing' }, `The tables are withheld. ${target.withheld}`)
            : breakdownPanels(scene, model, taskOf(model).breakdowns(target), target.alpha, period),
        ),
      ),
  ];
}

function part(
  { isPrinting }: Scene,
  [title, subject]: [string, () => Child],
  choices: Child,
  content: HTMLElement,
): Child {
  // On paper a panel can land pages away from its heading.
  if (isPrinting)
    for (const heading of content.querySelectorAll('h3')) heading.append(el('span', {}, subject()));
  return [el('div', { class: 'heading' }, el('h2', {}, title, subject()), choices), content];
}

/** By name, so that the list can change while it is open without moving under the pointer. */
function modelChoices(scene: Scene): Map<string, string> {
  const byName = scene.summary.models.toSorted((a, b) => (a.model < b.model ? -1 : 1));
  return new Map(byName.map((model) => [model.model, `${model.model} (${headlineOf(scene, model).words})`]));
}

function targetChoices({ alpha, more, earlier }: ModelSummary): Map<string, string> {
  const entry = (alpha: number, suffix = ''): [string, string] => [
    String(alpha),
    exactPercent(1 - alpha) + suffix,
  ];
  return new Map([
    entry(alpha),
    ...more.map((each) => entry(each.alpha)),
    ...earlier.map((each) => entry(each.alpha, ' (earlier)')),
  ]);
}
