import type { Alert } from '../../records/alert.js';
import { isOpen } from '../../records/summary.js';
import { ALERT_WORDS, alertFigure, toneOfAlert } from './alert-words.js';
import { type Child, el, name } from './dom.js';
import { count, moment } from './format.js';
import { rangeAround } from './ranges.js';
import type { Scene } from './scene.js';
import { addressWith } from './view.js';

/** A report shows this many ended alerts without being asked. */
const MOST_UNFOLDED = 3;

/** Open alerts in full, and those that have ended folded away. */
export function alertList(scene: Scene): Child {
  const latestFirst = scene.summary.alerts.toReversed();
  const ended = latestFirst.filter((alert) => !isOpen(alert));
  const list = (label: string, alerts: Alert[]): Child =>
    alerts.length > 0 &&
    el(
      'ul',
      { class: 'alerts', tabindex: 0, 'aria-label': label },
      alerts.map((alert) => item(scene, alert)),
    );
  const endedTitle = `Alerts that have ended (${ended.length})`;
  const isUnfolded = scene.isPrinting || (scene.run !== undefined && ended.length <= MOST_UNFOLDED);
  return [
    list('Open alerts', latestFirst.filter(isOpen)),
    ended.length > 0 &&
      (isUnfolded
        ? el('div', {}, el('p', { class: 'fold' }, endedTitle), list(endedTitle, ended))
        : el('details', {}, el('summary', { class: 'fold' }, endedTitle), list(endedTitle, ended))),
  ];
}

function item({ summary, hasTimes }: Scene, alert: Alert): Child {
  const { kind, model, figures } = alert;
  const at = (label = 0, timeMs = 0): string =>
    `label ${count(label)}${hasTimes ? ` (${moment(timeMs)})` : ''}`;
  const began = at(alert.atLabel, alert.startedAtMs);
  const raised = alertFigure(
    alert,
    summary.models.find((each) => each.model === model),
  );
  const view = { model, range: rangeAround(alert), alpha: figures && String(figures.alpha) };
  return el(
    'li',
    { class: isOpen(alert) ? `open ${toneOfAlert(kind)}` : 'ended', 'data-key': alert.id },
    el('strong', {}, ALERT_WORDS[kind][0]),
    el(
      'span',
      { class: 'note' },
      model === undefined ? ' All models, ' : [' Model ', name(model), ', '],
      isOpen(alert) ? `since ${began}` : `from ${began} to ${at(alert.endedAtLabel, alert.endedAtMs)}`,
      `. Alert ${alert.id}, ${kind}.`,
    ),
    el(
      'p',
      {},
      raised && [el('strong', {}, raised.figure), `${raised.against}. ${raised.basis} `],
      raised && el('a', { href: `${addressWith(view)}#charts` }, 'Zoom in on it'),
    ),
    el('p', { class: 'advice' }, alert.message),
  );
}
