import { ticks } from 'd3-array';
import type { ModelSummary, RecentForecast } from '../../../records/summary.js';
import { type Child, el, nothing, panel, svg } from '../dom.js';
import { compact, count } from '../format.js';

const TITLE = 'Recent forecasts';

/** The latest labelled forecasts in turn: each interval as a bar, and its label as a dot. */
export function forecastPanel({ forecasts = [] }: Partial<ModelSummary>): Child {
  if (forecasts.length === 0) return panel(TITLE, '', nothing('No label has joined.'));
  const [low, high] = rangeOf(forecasts);
  const y = (value: number): number => Math.min(100, Math.max(0, (100 * (high - value)) / (high - low)));
  const step = 100 / forecasts.length;
  const above = forecasts.filter(({ label, interval }) => label > (interval[1] ?? Infinity));
  const below = forecasts.filter(({ label, interval }) => label < (interval[0] ?? -Infinity));
  const line = forecasts.map(({ prediction }, i) => `${(i + 0.5) * step} ${y(prediction).toFixed(2)}`);
  const bands = forecasts.map(({ interval }, i) => {
    const [bottom, top] = [y(interval[0] ?? low), y(interval[1] ?? high)];
    return `M${i * step} ${top.toFixed(2)}h${step}V${bottom.toFixed(2)}h${-step}Z`;
  });
  const dots = forecasts.map((each, i) => {
    const isMiss = above.includes(each) || below.includes(each);
    const place = { cx: `${(i + 0.5) * step}%`, cy: `${y(each.label)}%` };
    return svg('circle', { class: isMiss && 'miss', ...place, r: isMiss ? 3.5 : 2 });
  });
  const tally = `Of the last ${count(forecasts.length)} labels, ${above.length} fell above their interval and ${below.length} below.`;
  const plot = svg(
    'svg',
    { role: 'img', 'aria-label': tally },
    ticks(low, high, 4).map((tick) => [
      svg('line', { class: 'grid', x1: 0, x2: '100%', y1: `${y(tick)}%`, y2: `${y(tick)}%` }),
      svg('text', { class: 'y-tick', x: -8, y: `${y(tick)}%` }, compact(tick)),
    ]),
    svg('text', { x: '50%', y: '100%', dy: 22 }, 'Oldest to newest'),
    svg(
      'svg',
      { viewBox: '0 0 100 100', preserveAspectRatio: 'none' },
      svg('path', { class: 'guard', d: bands.join('') }),
      svg('path', { class: 'dashed', d: `M${line.join('L')}` }),
    ),
    dots,
  );
  const key = ' The band is the interval, the line the prediction and each dot a label. A ring is a miss.';
  return panel(TITLE, tally + key, el('div', { class: 'chart forecasts' }, plot));
}

/** A value far beyond the rest is drawn at the edge, so that it does not flatten them. */
function rangeOf(forecasts: readonly RecentForecast[]): [number, number] {
  const values = forecasts
    .flatMap(({ prediction, label, interval }) => [prediction, label, ...interval])
    .filter((value) => value !== null)
    .sort((a, b) => a - b);
  const cut = Math.floor(values.length / 50);
  const [low, high] = [values[cut], values[values.length - 1 - cut]];
  const spread = high - low || Math.abs(high) || 1;
  return [
    Math.max(values[0], low - spread) - spread / 20,
    Math.min(values[values.length - 1], high + spread) + spread / 20,
  ];
}
