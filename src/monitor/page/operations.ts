import { type Quantiles, suchUnlistedAs } from '../../records/summary.js';
import type { InstanceFigures } from '../instance-stats.js';
import { type Child, el, facts, name, nothing, panel, scroller, table } from './dom.js';
import { bounds, count, duration, moment, percent, plural } from './format.js';
import type { Scene } from './scene.js';

export function recordPanels({ summary, hasTimes }: Scene): Child {
  const { counters, labelDelayMs, labelled, predictions } = summary;
  // Labels without times count as of their predictions.
  const hasDelays = hasTimes && !!labelDelayMs?.p99;
  return [
    panel(
      'Predictions',
      'Since the start.',
      facts([
        ['Answered', count(predictions)],
        ['Met their label', `${count(labelled)} (${percent(labelled / Math.max(1, predictions))})`],
        ['Still waiting for one', count(counters.waitingPredictions)],
        ['Gave up waiting', count(counters.expiredPredictions)],
        ['Sent twice', count(counters.repeatedPredictions)],
        ['Same id, other probabilities', count(counters.conflicts)],
        ['Refused records of any kind', count(counters.refused)],
      ]),
    ),
    panel(
      'Labels',
      ['Since the start.', hasDelays && ' The delays are those of recent labels.'],
      facts([
        ['Read', count(counters.labels)],
        ['Still waiting for their prediction', count(counters.waitingLabels)],
        ['Gave up waiting', count(counters.expiredLabels)],
        ['Sent twice', count(counters.repeatedLabels)],
        ['Corrected', count(counters.correctedLabels)],
        ['Retracted', count(counters.retractedLabels)],
        ['Deletions, which are skipped', count(counters.skippedDeletions)],
        [`Named no listed class${suchUnlistedAs(summary.models)}`, count(counters.unlistedLabels)],
        ...shares('came', hasDelays ? labelDelayMs : null),
      ]),
    ),
  ];
}

function shares(verb: string, ms: Quantiles | null): [string, string][] {
  const within = ms ? { Half: ms.p50, '90%': ms.p90, '99%': ms.p99 } : {};
  return Object.entries(within).map(([share, each]) => [`${share} ${verb} within`, duration(each)]);
}

export function instancePanels(instance: InstanceFigures): Child {
  const { answered, latencyMs, lag, setsPerSecond } = instance;
  const flow = facts([
    ['Sets a second', count(setsPerSecond)],
    ['Sets since this process began', count(answered)],
    ...shares('were answered', latencyMs),
    ...lag.map(({ stage, records }): [string, string] => [`Records waiting for ${stage}`, count(records)]),
  ]);
  return [panel('Flow', 'From a prediction to its set.', flow), recentSets(instance), deadLetters(instance)];
}

function recentSets({ recentSets }: InstanceFigures): Child {
  const rows = recentSets.map(({ id, model, likeliest, size, status, interval }) => [
    name(id),
    name(model),
    [
      status !== 'calibrated' && el('em', {}, `${status} `),
      interval ? bounds(interval) : size === 0 && el('em', {}, 'empty'),
      size > likeliest.length && el('em', {}, `${count(size)} classes `),
      likeliest.map((each) => [el('span', { class: 'chip' }, name(String(each))), ' ']),
    ],
  ]);
  const areIntervals = recentSets.length > 0 && recentSets.every(({ interval }) => interval);
  const title = areIntervals ? 'Recent intervals' : 'Recent sets';
  const content =
    rows.length > 0
      ? scroller(title, table(['Id', 'Model', areIntervals ? 'Interval' : 'Set'], rows, 'sets'))
      : nothing('None yet.');
  return panel(title, !areIntervals && 'Likeliest class first.', content);
}

function deadLetters({ recentRefusals, refused }: InstanceFigures): Child {
  const items = recentRefusals.map(({ atMs, reason, source }) =>
    el('li', {}, el('span', { class: 'note' }, `${moment(atMs)} `, name(source)), el('p', {}, reason)),
  );
  return panel(
    'Dead letters',
    `${plural(refused, 'record')} refused since this process began.`,
    refused > 0 ? scroller('Dead letters', el('ul', { class: 'refusals' }, items)) : nothing('None.'),
  );
}
