import { isWeighted, supportedCoverage } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { alertFigure } from './alert-words.js';
import { type Child, el } from './dom.js';
import { checkedLabels, coverageOrRange, floorFor, intervalBar, tellingFigures } from './figures.js';
import { count, exactPercent, interval, plural } from './format.js';
import type { Headline } from './headline.js';
import type { Period } from './least-covered.js';
import type { Scene } from './scene.js';
import { meanSize, taskOf } from './task.js';

/** The figure that stands beside the verdict, for the events that the verdict rests on. */
export function cardFigure(scene: Scene, model: ShownModel, { alert, period }: Headline): Child {
  const raised = alert && alertFigure(alert, model);
  return raised
    ? [large(raised.figure, raised.against), note(raised.basis)]
    : coverageFigure(scene, model, period);
}

function coverageFigure({ run }: Scene, model: ShownModel, period: Period): Child {
  const judged = model[period];
  const { words } = taskOf(model);
  const target = `target ${exactPercent(1 - model.alpha)}`;
  if (!judged || !tellingFigures(model, period)) {
    return [
      el('p', {}, el('strong', { class: 'withheld' }, 'No figure yet'), ` ${target}`),
      note(
        judged
          ? `${plural(judged.labelled, 'label')} so far, and ${count(checkedLabels(model))} after the warm-up.`
          : `No ${words.answer} made for this target has met its label${run ? '' : ' yet'}.`,
      ),
    ];
  }
  const floor = floorFor(judged.low, 1 - model.alpha);
  const warmUp = model.warmingLabels - ((model.total?.labelled ?? 0) - judged.labelled);

  return [
    large(coverageOrRange(judged), ` covered, ${target}`),
    intervalBar(judged, 1 - model.alpha, floor),
    el('p', { class: 'note ends' }, el('span', {}, exactPercent(floor)), el('span', {}, '100%')),
    note(
      `From ${plural(judged.labelled, 'label')}`,
      isWeighted(judged) && ', weighted to stand for the traffic',
      supportedCoverage(judged) === null
        ? '. Only a range can be given, since the cases that no labels speak for may all be covered or all missed.'
        : `. 95% interval ${interval(judged)}. Mean ${words.size} ${meanSize(model, judged.meanSetSize)}.`,
      warmUp > 0 && ` These figures include ${plural(warmUp, `warm-up ${words.answer}`)}.`,
    ),
  ];
}

function large(figure: string, words: string): Child {
  return el('p', {}, el('strong', { class: 'coverage' }, figure), words);
}

function note(...text: Child[]): Child {
  return el('p', { class: 'note' }, text);
}
