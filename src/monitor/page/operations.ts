import type { InstanceFigures } from '../instance-stats.js';
import { type Child, el, name, nothing, panel, table } from './dom.js';
import { count, moment, percent, quantiles } from './format.js';
import type { ShownSummary } from './view.js';

export function labelPanel({ counters, labelDelayMs, labelled, predictions }: ShownSummary): Child {
  const pair = (first: number, second: number): string => `${count(first)} / ${count(second)}`;
  return panel(
    'Labels',
    'All models and instances, since the start.',
    facts([
      ['Predictions', count(predictions)],
      ['Labelled', `${count(labelled)} (${percent(labelled / Math.max(1, predictions))})`],
      ['Delay, p50 / 90 / 99', quantiles(labelDelayMs)],
      ['Predictions waiting / expired', pair(counters.waitingPredictions, counters.expiredPredictions)],
      ['Unmatched labels waiting / expired', pair(counters.waitingLabels, counters.expiredLabels)],
      ['Repeated predictions / labels', pair(counters.repeatedPredictions, counters.repeatedLabels)],
      ['Labels naming no listed class', count(counters.unlistedLabels)],
      ['Id conflicts', count(counters.conflicts)],
      ['Refused records', count(counters.refused)],
    ]),
  );
}

export function instancePanels(instance: InstanceFigures): Child {
  const { answered, latencyMs, lag, setsPerSecond } = instance;
  const flow = facts([
    ['Sets a second', count(setsPerSecond)],
    ['Sets since this process began', count(answered)],
    ['Latency, p50 / 90 / 99', quantiles(latencyMs)],
    ...lag.map(({ stage, records }): [string, string] => [`Lag of ${stage}, in records`, count(records)]),
  ]);
  return [
    panel('Flow', 'Latency is from a prediction to its set.', flow),
    recentSets(instance),
    deadLetters(instance),
  ];
}

function recentSets({ recentSets }: InstanceFigures): Child {
  const rows = recentSets.map(({ id, model, likeliest, size, status }) => [
    name(id),
    name(model),
    [
      status !== 'calibrated' && el('em', {}, `${status} `),
      size === 0 && el('em', {}, 'empty'),
      size > likeliest.length && el('em', {}, `${count(size)} classes `),
      likeliest.map((each) => [el('span', { class: 'chip' }, name(String(each))), ' ']),
    ],
  ]);
  const content =
    rows.length > 0
      ? el('div', { class: 'scroll', tabindex: 0 }, table(['Id', 'Model', 'Set'], rows, 'sets'))
      : nothing('None yet.');
  return panel('Recent sets', 'Likeliest class first.', content);
}

function deadLetters({ recentRefusals, refused }: InstanceFigures): Child {
  const items = recentRefusals.map(({ atMs, reason, source }) =>
    el('li', {}, el('span', { class: 'note' }, `${moment(atMs)} `, name(source)), el('p', {}, reason)),
  );
  const list = el('ul', { class: 'refusals scroll', tabindex: 0, 'aria-label': 'Dead letters' }, items);
  return panel(
    'Dead letters',
    `${count(refused)} since this process began.`,
    refused > 0 ? list : nothing('None.'),
  );
}

function facts(entries: [term: string, value: string][]): Child {
  return el(
    'dl',
    {},
    entries.map(([term, value]) => el('div', {}, el('dt', {}, term), el('dd', {}, value))),
  );
}
