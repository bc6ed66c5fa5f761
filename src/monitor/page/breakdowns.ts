import { type BreakdownFigures, isWeighted, type Judged } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { type Child, el, name, nothing, panel, scroller, table } from './dom.js';
import { coverageText, floorFor, intervalBar } from './figures.js';
import { capital, count, exactPercent, interval, percent } from './format.js';
import { FEWEST_ROW_LABELS, isSupported, type Period } from './least-covered.js';
import { isShort, type Scene } from './scene.js';
import { meanSize, sizeWord } from './task.js';
import { addressWith } from './view.js';

const MOST_ROWS = 200;
const NOT_TYPICAL = 'The checked cases of this period do not stand for all of its cases.';

export function breakdownPanels(
  scene: Scene,
  model: ShownModel,
  kinds: Record<string, BreakdownFigures[]>,
  alpha: number,
  period: Period,
): Child {
  return Object.entries(kinds).map(
    ([kind, rows]) => rows.length > 0 && breakdownPanel(scene, model, kind, rows, alpha, period),
  );
}

function breakdownPanel(
  { view, isPrinting }: Scene,
  model: ShownModel,
  kind: string,
  all: BreakdownFigures[],
  alpha: number,
  period: Period,
): Child {
  const figures = all.filter((row) => isSupported(row[period]));
  if (figures.length === 0) return panel(`By ${kind}`, '', nothing(`Withheld. ${NOT_TYPICAL}`));
  // A figure that rests on a handful of labels goes last, however low it is.
  const isThin = (row: BreakdownFigures): boolean => row[period].labelled < FEWEST_ROW_LABELS;
  const rows = figures.toSorted(
    (a, b) => Number(isThin(a)) - Number(isThin(b)) || a[period].coverage - b[period].coverage,
  );
  const shown = isPrinting || view.rows === 'all' ? rows : rows.slice(0, MOST_ROWS);
  const floor = floorFor(rows[0][period].coverage, 1 - alpha);
  const areTags = kind === 'tag';
  const hasPrecision = areTags || rows.some(({ precision }) => precision);
  const cells = shown.map(({ name: rowName, status, precision, alpha: own, [period]: judged }) => [
    [
      rowName === null ? el('em', {}, 'all others') : name(rowName),
      status && status !== 'calibrated' && el('em', {}, ` ${status}`),
      own !== undefined && el('em', {}, ` target ${exactPercent(1 - own)}`),
    ],
    coverageText(judged, own ?? alpha),
    el(
      'span',
      { role: 'img', title: `95% interval ${interval(judged)}` },
      intervalBar(judged, 1 - (own ?? alpha), floor),
    ),
    ...(hasPrecision ? [precisionText(precision?.[period])] : []),
    ...(areTags ? [] : [meanSize(model, judged.meanSetSize)]),
    count(judged.labelled),
  ]);
  const short = rows.filter((row) => isShort(row[period], row.alpha ?? alpha));
  return panel(
    `By ${kind}`,
    [
      `${count(short.length)} of ${count(rows.length)} clearly below the target (▼).`,
      rows.length < all.length && ` ${count(all.length - rows.length)} more are withheld. ${NOT_TYPICAL}`,
      rows.some((row) => isWeighted(row[period])) && ' Weighted by sample rate.',
      rows.some(isThin) && ` Those with under ${FEWEST_ROW_LABELS} labels come last.`,
      shown.length < rows.length && [
        ` The worst ${MOST_ROWS} are listed. `,
        el('a', { href: addressWith({ rows: 'all' }) }, 'List all'),
      ],
    ],
    scroller(
      `Coverage by ${kind}`,
      table(
        [
          'Name',
          areTags ? 'Recall' : 'Covered',
          `${exactPercent(floor)}–100%`,
          ...(hasPrecision ? ['Precision'] : []),
          ...(areTags ? [] : [capital(sizeWord(model))]),
          'Labels',
        ],
        cells,
        'breakdown',
      ),
    ),
  );
}

function precisionText(judged: Judged | undefined): Child {
  if (!judged || !isSupported(judged)) return '–';
  const title = `In ${count(judged.labelled)} sets. 95% interval ${interval(judged)}`;
  return el('span', { title }, percent(judged.coverage));
}
