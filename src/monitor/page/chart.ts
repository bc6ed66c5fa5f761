import uPlot from 'uplot';
import { el } from './dom.js';
import { clock, compact, count, DAY_MS, day, moment, NONE } from './format.js';
import type { SmoothPoint } from './smooth.js';

const FONT = 'system-ui, sans-serif';
/** Times are left off the axis of a replay that was over in a moment. */
const SHORTEST_TIMED_MS = 5000;

export interface Line {
  /** A line without one is only the edge of a band. */
  label?: string;
  /** A CSS variable. */
  colour?: string;
  dash?: number[];
  read(point: SmoothPoint): number | null;
}

export interface ChartSpec {
  height: number;
  lines: Line[];
  /** Shades from the first of these lines down to the second. */
  band?: { between: [number, number]; colour: string };
  format(value: number | null): string;
  formatTick(value: number): string;
  range(min: number, max: number): [number, number];
}

/** A stretch of labels to shade and name. */
export interface Stretch {
  from: number;
  to: number;
  label: string;
  colour: string;
}

/** One chart over the labels joined. Its colours are looked up at each draw, so it follows the theme. */
export class Chart {
  readonly element = el('div', { class: 'chart' });
  private readonly plot: uPlot;
  private points: SmoothPoint[] = [];
  private stretches: Stretch[] = [];

  constructor(private readonly spec: ChartSpec) {
    this.plot = new uPlot(this.options(), [[], ...spec.lines.map(() => [])], this.element);
    new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width > 0) this.plot.setSize({ width: contentRect.width, height: spec.height });
    }).observe(this.element);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.plot.redraw(true, true));
  }

  show(points: SmoothPoint[], stretches: Stretch[]): void {
    this.points = points;
    this.stretches = stretches;
    const lines = this.spec.lines.map(({ read }) => points.map(read));
    this.plot.setData([points.map(({ atLabel }) => atLabel), ...lines]);
  }

  private options(): uPlot.Options {
    const { height, lines, band, format, formatTick, range } = this.spec;
    const axis: uPlot.Axis = {
      font: `12px ${FONT}`,
      stroke: () => colourOf('--muted'),
      grid: { stroke: () => colourOf('--grid'), width: 1 },
      ticks: { show: false },
    };
    const latest = (index: number | null): SmoothPoint | undefined => this.points.at(index ?? -1);
    return {
      width: 300,
      height,
      padding: [8, 32, 0, 0],
      cursor: { y: false, sync: { key: 'history' }, drag: { x: false }, points: { show: false } },
      scales: {
        x: { time: false, range: (_plot, min, max) => (min < max ? [min, max] : [0, max || 1]) },
        y: { range: (_plot, min, max) => (min === null ? [0, 1] : range(min, max)) },
      },
      axes: [
        { ...axis, space: 90, size: 40, values: (_plot, ticks) => ticks.map((tick) => this.tickText(tick)) },
        { ...axis, size: 54, values: (_plot, ticks) => ticks.map(formatTick) },
      ],
      series: [
        { label: 'Label', value: (_plot, _value, _series, index) => describePlace(latest(index)) },
        ...lines.map(
          ({ label, colour, dash, read }): uPlot.Series => ({
            label,
            class: label ? (dash ? 'dashed' : 'solid') : 'unlisted',
            stroke: () => (colour ? colourOf(colour) : 'transparent'),
            width: dash ? 1.25 : 2,
            dash: dash?.map((length) => length * devicePixelRatio),
            points: { show: () => this.points.length === 1 && Boolean(label) },
            value: (_plot, _value, _series, index) => {
              const point = latest(index);
              return format(point ? read(point) : null);
            },
          }),
        ),
      ],
      legend: { markers: { show: false } },
      bands: band && [
        { series: [band.between[0] + 1, band.between[1] + 1], fill: () => colourOf(band.colour) },
      ],
      hooks: { drawAxes: [(plot) => this.shade(plot)] },
    };
  }

  private tickText(atLabel: number): string {
    const { points } = this;
    if (!Number.isInteger(atLabel)) return '';
    const spanMs = (points.at(-1)?.timeMs ?? 0) - (points[0]?.timeMs ?? 0);
    const point = points.find((each) => each.atLabel >= atLabel);
    if (!point || spanMs < SHORTEST_TIMED_MS) return compact(atLabel);
    return `${compact(atLabel)}\n${(spanMs > 2 * DAY_MS ? day : clock)(point.timeMs)}`;
  }

  private shade(plot: uPlot): void {
    const { ctx, bbox } = plot;
    const pixel = devicePixelRatio;
    const rowEnds: number[] = [];
    ctx.save();
    ctx.font = `600 ${11 * pixel}px ${FONT}`;
    ctx.textAlign = 'left';
    ctx.textBaseline = 'bottom';
    for (const { from, to, label, colour } of this.stretches) {
      const left = Math.max(bbox.left, plot.valToPos(from, 'x', true));
      const right = Math.min(bbox.left + bbox.width, plot.valToPos(to, 'x', true));
      if (!(right >= left)) continue;
      ctx.fillStyle = colourOf(colour);
      ctx.globalAlpha = 0.1;
      ctx.fillRect(left, bbox.top, right - left, bbox.height);
      ctx.globalAlpha = 1;
      ctx.fillRect(left, bbox.top, pixel, bbox.height);
      // Names that would collide go on the next row, and are left off when three rows are taken.
      const { width } = ctx.measureText(label);
      const x = left + width < bbox.left + bbox.width ? left + 4 * pixel : left - width - 4 * pixel;
      const row = [0, 1, 2].find((each) => (rowEnds[each] ?? 0) < x);
      if (row === undefined) continue;
      rowEnds[row] = x + width + 4 * pixel;
      ctx.fillText(label, x, bbox.top + bbox.height - (3 + 13 * row) * pixel);
    }
    ctx.restore();
  }
}

function colourOf(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable);
}

function describePlace(point: SmoothPoint | undefined): string {
  return point ? `${count(point.atLabel)} at ${moment(point.timeMs)}` : NONE;
}
