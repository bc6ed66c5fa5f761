import {
  type AlphaBrief,
  type BreakdownFigures,
  type ErrorFigures,
  FEWEST_CHECKED_LABELS,
  type Judged,
  supportedCoverage,
} from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { type Child, el, type Fact, name, svg, withNote } from './dom.js';
import { count, interval, percent } from './format.js';
import { FEWEST_ROW_LABELS, leastCovered, type Period } from './least-covered.js';
import { isShort } from './scene.js';

/** Warm-up answers prove nothing, so their labels do not count. */
export function checkedLabels({ total, warmingLabels }: AlphaBrief): number {
  return (total?.labelled ?? 0) - warmingLabels;
}

/** A handful of labels gives a figure only if it already shows a shortfall. Until then, nor does any part of them. */
export function tellingFigures(figures: AlphaBrief, period: Period): Judged | undefined {
  const judged = figures[period];
  if (!judged) return undefined;
  const fewest = FEWEST_CHECKED_LABELS / (isShort(judged, figures.alpha) ? 5 : 1);
  return Math.min(judged.labelled, checkedLabels(figures)) >= fewest ? judged : undefined;
}

export function coverageOrRange(judged: Judged): string {
  const coverage = supportedCoverage(judged);
  return coverage === null ? interval(judged) : percent(coverage);
}

/** Marked where it is clearly below the target. */
export function coverageText(judged: Judged, alpha: number): Child {
  const text = coverageOrRange(judged);
  return isShort(judged, alpha) ? el('span', { class: 'short' }, `▼\u00a0${text}`) : text;
}

/** Marked where it is clearly over the limit. */
export function errorText(figures: ErrorFigures | null, limit = 1): Child {
  if (!figures || figures.labelled < FEWEST_ROW_LABELS) return 'too few labels';
  const text = `${percent(figures.error)} wrong`;
  return withNote(
    figures.low > limit ? el('span', { class: 'short' }, `▲\u00a0${text}`) : text,
    interval(figures),
  );
}

export function weakestFacts(
  kind: string,
  rows: BreakdownFigures[] | undefined,
  model: ShownModel,
  period: Period,
): Fact[] {
  if (supportedCoverage(model[period]) === null) return [];
  const { lowest, never } = leastCovered(rows ?? [], period);
  // Each row has a recent stretch of its own.
  const fact = (
    term: string,
    { name: rowName, alpha = model.alpha, [period]: judged }: BreakdownFigures,
  ): Fact => [
    [`${term} `, name(rowName ?? '')],
    [coverageText(judged, alpha), ` of ${period === 'recent' ? 'its last ' : ''}${count(judged.labelled)}`],
  ];
  return [
    !!lowest && fact(`Covered least: ${kind}`, lowest),
    !!never && fact(`Never covered: ${kind}`, never),
  ];
}

/** A dot for the coverage, a bar for its interval and a line for the target, on a scale from `floor` to 100%. */
export function intervalBar(judged: Judged, target: number, floor: number): SVGElement {
  const coverage = supportedCoverage(judged);
  const x = (share: number): string => `${(100 * Math.max(0, share - floor)) / (1 - floor)}%`;
  const across = (className: string, from: number, to: number): SVGElement =>
    svg('line', { class: className, x1: x(from), x2: x(to), y1: '50%', y2: '50%' });
  return svg(
    'svg',
    { class: 'interval', 'aria-hidden': 'true' },
    across('track', floor, 1),
    across('range', judged.low, judged.high),
    svg('line', { class: 'target', x1: x(target), x2: x(target), y1: 0, y2: '100%' }),
    coverage !== null && svg('circle', { cx: x(coverage), cy: '50%', r: 4 }),
  );
}

/** A round left end for a scale that must show this coverage and the target. */
export function floorFor(lowest: number, target: number): number {
  const step = target > 0.97 && lowest > 0.95 ? 0.01 : 0.1;
  return Math.max(0, Math.floor(Math.min(lowest, 2 * target - 1) / step + 1e-9) * step);
}
