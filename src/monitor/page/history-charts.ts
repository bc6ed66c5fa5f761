import type { AlphaBrief, AlphaDetail, ModelBrief } from '../../records/summary.js';
import { ALERT_WORDS, toneOfAlert } from './alert-words.js';
import { type ChartSpec, chart, type Stretch, type Timeline } from './chart.js';
import { type Child, el, nothing, panel, scroller, table } from './dom.js';
import { capital, compact, count, duration, exactPercent, moment, percent, score, size } from './format.js';
import { pointsIn } from './ranges.js';
import { alertsOf, type Scene } from './scene.js';
import { FEWEST_SMOOTHED_LABELS, type SmoothPoint, smooth } from './smooth.js';
import { meanSize, sizeWord, taskOf } from './task.js';

const TABLE_ROWS = 20;

/** How far chance alone moves the coverage of so many labels, 19 times in 20. */
function chance({ alpha, effectiveLabels }: SmoothPoint): number {
  return 1.96 * Math.sqrt((alpha * (1 - alpha)) / effectiveLabels);
}

function padded(min: number, max: number): [number, number] {
  const margin = Math.max(0.005, (max - min) * 0.15);
  return [Math.max(0, min - margin), max + margin];
}

const COVERAGE: ChartSpec = {
  unit: 'Share covered',
  lines: [
    { label: 'Coverage', style: 'solid', read: ({ coverage }) => coverage },
    { label: 'Target', style: 'dashed', read: ({ alpha }) => 1 - alpha },
  ],
  band: {
    style: 'chance',
    top: (point) => Math.min(1, 1 - point.alpha + chance(point)),
    bottom: (point) => Math.max(0, 1 - point.alpha - chance(point)),
  },
  format: percent,
  formatTick: exactPercent,
  range: (min, max) => [padded(min, max)[0], Math.min(1, padded(min, max)[1])],
};

const sizeChart = (model: ModelBrief): ChartSpec => ({
  unit: taskOf(model).words.sizeUnit,
  lines: [{ label: `Mean ${sizeWord(model)}`, style: 'solid', read: ({ meanSetSize }) => meanSetSize }],
  format: size,
  formatTick: compact,
  range: (_min, max) => [0, (max || 1) * 1.15],
});

const THRESHOLD: ChartSpec = {
  unit: 'Score',
  lines: [
    { label: 'Threshold', style: 'solid', read: ({ threshold }) => threshold },
    { label: 'Window alone', style: 'dashed', read: ({ plainThreshold }) => plainThreshold },
  ],
  band: { style: 'guard', top: ({ threshold }) => threshold, bottom: ({ plainThreshold }) => plainThreshold },
  format: score,
  formatTick: compact,
  range: padded,
};

/** Coverage, set size and threshold over the labels joined, and the same as a table. */
export function historyCharts(
  scene: Scene,
  model: ModelBrief,
  { history, withheld, total }: AlphaBrief & AlphaDetail,
  range: string,
): HTMLElement {
  const { summary, nowMs, hasTimes, pointedLabel } = scene;
  const { words, ownChart } = taskOf(model);
  const { points, meanOf } = smooth(pointsIn(history, range, nowMs));
  if (points.length === 0) {
    const latestMs = history.at(-1)?.timeMs;
    const latest =
      nowMs !== undefined &&
      latestMs !== undefined &&
      ` The latest came ${duration(Math.max(0, nowMs - latestMs))} ago.`;
    return panel('Coverage', '', nothing(`No label joined in this range.${latest || ''}`));
  }
  if (points[points.length - 1].atLabel <= points[0].atLabel) {
    return panel(
      'Coverage',
      '',
      nothing('This range holds one point of the history, and a chart needs two.'),
    );
  }
  const timeline: Timeline = {
    points,
    stretches: stretchesOf(scene, model.model, points),
    hasTimes,
    pointedLabel,
  };
  const hasCloseUps = meanOf > FEWEST_SMOOTHED_LABELS && points.some(({ closeUp }) => closeUp);
  const coverageNote = [
    `A moving mean of ${count(meanOf)} labels or more`,
    hasCloseUps && `, and of ${FEWEST_SMOOTHED_LABELS} around alerts and sudden falls`,
    '. Chance alone explains a dip within the grey band.',
    !!total?.skew && ' It leaves out any time that had no labels, or untypical ones.',
    el('span', { class: 'for-mouse' }, ' Drag to zoom.'),
  ];
  const thresholdNote = summary.by
    ? `For reference, that of all scores pooled. ${capital(words.answer)}s use a threshold for each ${summary.by === 'confidence' ? 'band of confidence' : summary.by}.`
    : `A higher one makes larger ${words.answer}s. The shaded gap is what the guard and the weights add.`;
  const threshold = ownChart?.(model) ?? panel('Threshold', thresholdNote, chart(THRESHOLD, timeline));
  if (withheld) {
    const reason = nothing(`The charts of coverage and ${words.size} are withheld. ${withheld}`);
    return el('div', { class: 'history' }, panel('Coverage', '', reason), threshold);
  }
  return el(
    'div',
    { class: 'history' },
    panel('Coverage', coverageNote, chart(COVERAGE, timeline)),
    model.meanSetSize !== null &&
      panel(capital(words.size), 'On the same moving mean.', chart(sizeChart(model), timeline)),
    threshold,
    el('details', {}, el('summary', { class: 'fold' }, 'These charts as a table'), asTable(timeline, model)),
  );
}

function stretchesOf({ summary, run }: Scene, model: string, points: SmoothPoint[]): Stretch[] {
  const stretches = alertsOf(summary, model).map(
    ({ kind, atLabel, endedAtLabel }): Stretch => ({
      from: atLabel,
      to: endedAtLabel ?? points[points.length - 1].atLabel,
      label: ALERT_WORDS[kind][1],
      tone: toneOfAlert(kind),
    }),
  );
  const warmUp = points.findLast(({ isWarmUp }) => isWarmUp);
  if (warmUp && warmUp !== points[0])
    stretches.push({ from: 0, to: warmUp.atLabel, label: 'warm-up', tone: 'warming' });
  const from = run?.earlier?.labelled;
  if (from) stretches.push({ from, to: from, label: 'this run', tone: 'unchecked' });
  return stretches.sort((a, b) => a.from - b.from);
}

/** Each row is the lowest point of its part of the chart, so that no fall drops out between rows. */
function asTable({ points, hasTimes }: Timeline, model: ModelBrief): Child {
  const hasThresholds = !taskOf(model).ownChart;
  const stride = Math.ceil(points.length / TABLE_ROWS);
  const rows: Child[][] = [];
  for (let end = points.length; end > 0; end -= stride) {
    const part = points.slice(Math.max(0, end - stride), end);
    const point = part.reduce((lowest, each) => (each.coverage <= lowest.coverage ? each : lowest));
    rows.push([
      [count(point.atLabel), hasTimes && el('span', { class: 'note' }, ` ${moment(point.timeMs)}`)],
      percent(point.coverage),
      meanSize(model, point.meanSetSize),
      ...(hasThresholds ? [score(point.threshold), score(point.plainThreshold)] : []),
    ]);
  }
  const headings = [
    'At label',
    'Lowest coverage',
    ...(hasThresholds ? ['Size', 'Threshold', 'Window alone'] : ['Width']),
  ];
  return scroller('The charts as a table', table(headings, rows, 'numbers'));
}
