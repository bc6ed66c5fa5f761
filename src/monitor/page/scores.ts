import type { ModelSummary } from '../../records/summary.js';
import { type Child, el, nothing, panel, svg } from './dom.js';
import { count, score } from './format.js';
import { taskOf } from './task.js';

/** Bars and captions are placed in percentages of the drawing. */
const BASELINE = 86;
const TALLEST = 72;

export function scorePanel(model: ModelSummary): Child {
  const { scores, threshold, calibrationCount } = model;
  if (scores.length === 0) return panel('Scores', '', nothing('The window holds no finite score.'));
  const x = (value: number): number => (100 * value) / (scores[1].from * scores.length);
  const top = scores[scores.length - 1].from;
  const tickStep = top > 2.5 ? Math.ceil(top / 5) : 0.25 * Math.ceil(top / 1.3);
  const ticks = Array.from({ length: Math.ceil(top / tickStep) }, (_, i) => i * tickStep);
  return panel(
    'Scores',
    `How badly ${taskOf(model).words.truth} fitted, for the ${count(calibrationCount)} labels in the window. The line is the threshold.`,
    histogram(
      scores.map(({ share }) => share),
      `A histogram of the scores. The threshold is ${score(threshold)}.`,
      ticks.map((tick) => caption(String(tick), x(tick), 98)),
      threshold !== null && [
        svg('line', {
          class: 'target',
          x1: `${x(threshold)}%`,
          x2: `${x(threshold)}%`,
          y1: '12%',
          y2: `${BASELINE}%`,
        }),
        caption(score(threshold), x(threshold), 9),
      ],
    ),
  );
}

function histogram(shares: number[], description: string, ...marks: Child[]): Child {
  const largest = Math.max(...shares);
  const width = 100 / shares.length;
  const bars = shares.map((share, i) => {
    const height = share > 0 ? Math.max(0.7, (TALLEST * share) / largest) : 0;
    const box = { x: (i + 0.1) * width, width: 0.8 * width, y: BASELINE - height, height };
    return svg('rect', Object.fromEntries(Object.entries(box).map(([key, value]) => [key, `${value}%`])));
  });
  return el(
    'div',
    { role: 'img', 'aria-label': description },
    svg('svg', { class: 'histogram' }, bars, marks),
  );
}

function caption(text: string, x: number, y: number): Child {
  return svg('text', { x: `${x}%`, y: `${y}%` }, text);
}
