import { MOST_CARDS, type ShownModel } from '../frame.js';
import { cardFigure } from './card-figure.js';
import { type Child, el, facts, name } from './dom.js';
import { count, duration, moment } from './format.js';
import { headlineOf, MARKS } from './headline.js';
import { periodFacts, periodName } from './period-facts.js';
import type { Scene } from './scene.js';
import { taskOf } from './task.js';
import { addressWith } from './view.js';

/** The models with the worst verdicts, and the one being looked at. */
export function cards(scene: Scene, focus: ShownModel): Child {
  const { summary, isPrinting } = scene;
  const shown = summary.models.filter((model, i) => isPrinting || i < MOST_CARDS || model === focus);
  const hidden = summary.modelCount - shown.length;
  return [
    el(
      'div',
      { class: 'cards' },
      shown.map((model) => card(scene, model, model === focus)),
    ),
    hidden > 0 && el('p', { class: 'note' }, `Worst first. The Model list below has ${count(hidden)} more.`),
  ];
}

function card(scene: Scene, model: ShownModel, isChosen: boolean): Child {
  const headline = headlineOf(scene, model);
  const { tone, words, reason, period, alert } = headline;
  const href = addressWith({ model: model.model });
  const title =
    scene.summary.modelCount > 1
      ? el('a', { href, 'aria-current': isChosen && 'true' }, name(model.model))
      : name(model.model);
  return el(
    'article',
    { class: `card ${tone}`, 'data-key': model.model },
    el(
      'p',
      { class: 'subject' },
      el('span', {}, el('span', { class: 'note' }, 'Model '), title),
      el('span', { class: 'period' }, alert ? 'When the alert was raised' : periodName(scene, model, period)),
    ),
    el(
      'div',
      {},
      el('h2', {}, el('span', { class: 'mark', 'aria-hidden': 'true' }, MARKS[tone]), words),
      el('p', {}, reason),
      [model.advice, taskOf(model).advice(model)].map((text) => text && el('p', { class: 'advice' }, text)),
      model.assumption && el('p', { class: 'assumption' }, model.assumption),
      el('p', { class: 'note' }, age(scene, model)),
    ),
    el('div', {}, cardFigure(scene, model, headline)),
    !alert && facts(periodFacts(model, period)),
  );
}

function age({ nowMs, isStale, hasTimes }: Scene, { lastLabelAtMs, forgotten }: ShownModel): Child {
  const idle = forgotten && ' It then went idle, and its window was forgotten.';
  if (lastLabelAtMs === null || !hasTimes) return idle;
  if (nowMs === undefined || isStale) return [`Last label: ${moment(lastLabelAtMs)}.`, idle];
  const ageMs = nowMs - lastLabelAtMs;
  return `Last label: ${ageMs < 5000 ? 'just now' : `${duration(ageMs)} ago`}.`;
}
