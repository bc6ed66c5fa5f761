import { ticks } from 'd3-array';
import { type Child, el, svg } from './dom.js';
import { clock, compact, count, DAY_MS, day, moment } from './format.js';
import type { SmoothPoint } from './smooth.js';

/** Times are left off an axis that spans only a moment. */
const SHORTEST_TIMED_MS = 5000;
/** The text is laid out for each of these widths, and the style sheet shows the one that fits. */
const LAYOUTS_PX = { narrow: 230, medium: 420, wide: 800 };
const TICK_SPACING_PX = 95;
const LETTER_PX = 7;

type Read = (point: SmoothPoint) => number | null;

export interface ChartSpec {
  /** The title of the vertical axis. */
  unit: string;
  lines: { label: string; style: 'solid' | 'dashed'; read: Read }[];
  band?: { style: string; top: Read; bottom: Read };
  format(value: number | null): string;
  formatTick(value: number): string;
  range(min: number, max: number): [low: number, high: number];
}

/** A stretch of labels to shade and name. */
export interface Stretch {
  from: number;
  to: number;
  label: string;
  /** The verdict whose colour it takes. */
  tone: string;
}

/** What the charts of one model share. The last point lies to the right of the first. */
export interface Timeline {
  points: SmoothPoint[];
  stretches: Stretch[];
  hasTimes: boolean;
  pointedLabel: number | undefined;
}

/** From a value to a percentage of the plot. */
type Scale = (value: number) => number;

/** A chart over the labels joined. All of it is placed in percentages, so it fits any screen or paper as it is. */
export function chart(spec: ChartSpec, timeline: Timeline): Child {
  const { points, stretches, pointedLabel } = timeline;
  const { lines, band } = spec;
  const last = points[points.length - 1];
  const [from, to] = [points[0].atLabel, last.atLabel];
  const reads = [...lines.map(({ read }) => read), ...(band ? [band.top, band.bottom] : [])];
  const values = reads.flatMap((read) => points.map(read)).filter((value) => value !== null);
  const [low, high] = values.length > 0 ? spec.range(Math.min(...values), Math.max(...values)) : [0, 1];
  const x: Scale = (label) => (100 * (label - from)) / (to - from);
  const y: Scale = (value) => (100 * (high - value)) / (high - low);
  const shaded = stretches
    .filter((stretch) => stretch.to >= from && stretch.from <= to)
    .map((stretch) => ({
      ...stretch,
      from: x(Math.max(from, stretch.from)),
      to: x(Math.min(to, stretch.to)),
    }));
  const shown = points.find(({ atLabel }) => atLabel >= (pointedLabel ?? to)) ?? last;
  const [{ read: readMain }] = lines;
  const mainValue = readMain(shown);

  const plot = svg(
    'svg',
    { 'data-from': from, 'data-to': to, 'aria-hidden': 'true' },
    ticks(low, high, 4).map((tick) => [
      svg('line', { class: 'grid', x1: 0, x2: '100%', y1: `${y(tick)}%`, y2: `${y(tick)}%` }),
      svg('text', { class: 'y-tick', x: -8, y: `${y(tick)}%` }, spec.formatTick(tick)),
    ]),
    svg('text', { class: 'y-title', x: -46, y: -12 }, spec.unit),
    svg('text', { x: '50%', y: '100%', dy: isTimed(timeline) ? 46 : 32 }, 'Labels received, over all models'),
    shaded.map(shade),
    svg(
      'svg',
      { viewBox: '0 0 100 100', preserveAspectRatio: 'none' },
      band && svg('path', { class: band.style, d: area(points, band.top, band.bottom, x, y) }),
      lines.toReversed().map(({ style, read }) => svg('path', { class: style, d: path(points, read, x, y) })),
    ),
    Object.entries(LAYOUTS_PX).map(([layout, widthPx]) =>
      svg('g', { class: layout }, labelAxis(timeline, [from, to], x, widthPx), stretchNames(shaded, widthPx)),
    ),
    mainValue !== null && svg('circle', { cx: `${x(shown.atLabel)}%`, cy: `${y(mainValue)}%`, r: 3.5 }),
  );
  return [
    el('div', { class: isTimed(timeline) ? 'chart timed' : 'chart' }, plot),
    legend(spec, shown, timeline.hasTimes),
  ];
}

/** Breaks the line where a point has no value. */
function path(points: SmoothPoint[], read: Read, x: Scale, y: Scale): string {
  const steps = points.map((point, i) => {
    const value = read(point);
    if (value === null) return '';
    const pen = i === 0 || read(points[i - 1]) === null ? 'M' : 'L';
    return `${pen}${x(point.atLabel).toFixed(3)} ${y(value).toFixed(2)}`;
  });
  return steps.join('');
}

function area(points: SmoothPoint[], top: Read, bottom: Read, x: Scale, y: Scale): string {
  const whole = points.filter((point) => top(point) !== null && bottom(point) !== null);
  return path(whole, top, x, y) + path(whole.toReversed(), bottom, x, y).replace('M', 'L');
}

function shade({ from, to, tone }: Stretch): Child {
  return svg(
    'g',
    { class: `stretch ${tone}` },
    svg('rect', { x: `${from}%`, width: `${Math.max(0, to - from)}%`, height: '100%' }),
    svg('line', { x1: `${from}%`, x2: `${from}%`, y2: '100%' }),
  );
}

function spanMs({ points }: Timeline): number {
  return points[points.length - 1].timeMs - points[0].timeMs;
}

function isTimed(timeline: Timeline): boolean {
  return timeline.hasTimes && spanMs(timeline) >= SHORTEST_TIMED_MS;
}

function labelAxis(timeline: Timeline, [from, to]: number[], x: Scale, widthPx: number): Child {
  const { points } = timeline;
  const formatTime = spanMs(timeline) > DAY_MS ? day : clock;
  let wanted = widthPx / TICK_SPACING_PX;
  while (ticks(from, to, wanted).length < 2) wanted++;
  const labels = ticks(from, to, wanted).filter(Number.isInteger);
  // Times are longer than counts, so on a crowded axis only every other tick has one.
  const isCrowded = ((x(labels[1]) - x(labels[0])) * widthPx) / 100 < 0.85 * TICK_SPACING_PX;
  return labels.map((label, i) => {
    const place = `${x(label)}%`;
    const { timeMs } = points.find(({ atLabel }) => atLabel >= label) ?? points[0];
    const hasTime = isTimed(timeline) && !(isCrowded && i % 2 === 1);
    return [
      svg('line', { class: 'grid', x1: place, x2: place, y2: '100%' }),
      svg('text', { class: 'x-tick', x: place, y: '100%', dy: 16 }, compact(label)),
      hasTime && svg('text', { x: place, y: '100%', dy: 30 }, formatTime(timeMs)),
    ];
  });
}

/** Names that would collide go on the next row, and are left off when three rows are taken. */
function stretchNames(stretches: Stretch[], widthPx: number): Child {
  const rowEnds = [0, 0, 0];
  return stretches.map(({ from, label, tone }) => {
    const width = (100 * LETTER_PX * (label.length + 1)) / widthPx;
    const fits = from + width <= 100;
    const start = fits ? from : from - width;
    const row = rowEnds.findIndex((end) => end <= start);
    if (row < 0) return false;
    rowEnds[row] = start + width;
    const place = { x: `${from}%`, dx: fits ? 4 : -4, y: '100%', dy: -4 - 13 * row };
    return svg('text', { class: `stretch-name ${tone} ${fits ? '' : 'before'}`, ...place }, label);
  });
}

function legend({ lines, format }: ChartSpec, point: SmoothPoint, hasTimes: boolean): Child {
  return el(
    'p',
    { class: 'legend' },
    el('span', {}, `At label ${count(point.atLabel)}`, hasTimes && `, ${moment(point.timeMs)}`),
    lines.map(({ label, style, read }) =>
      el('span', { class: style }, `${label} `, el('strong', {}, format(read(point)))),
    ),
  );
}
