import { type BreakdownFigures, isWeighted } from '../../records/summary.js';
import { type Child, el, name, panel, scroller, table } from './dom.js';
import { coverageText, floorFor, intervalBar } from './figures.js';
import { count, exactPercent, interval, percent, size } from './format.js';
import { FEWEST_ROW_LABELS, type Period } from './least-covered.js';
import { isShort, type Scene } from './scene.js';
import { addressWith } from './view.js';

const MOST_ROWS = 200;

/** What all the tables of one target share. */
interface Basis {
  alpha: number;
  period: Period;
  /** The rows then speak only for labelled events, so none is judged against the target. */
  isSkewed: boolean;
}

export function breakdownPanels(
  scene: Scene,
  kinds: Record<string, BreakdownFigures[]>,
  basis: Basis,
): Child {
  return Object.entries(kinds).map(
    ([kind, rows]) => rows.length > 0 && breakdownPanel(scene, kind, rows, basis),
  );
}

function breakdownPanel(
  { view, isPrinting }: Scene,
  kind: string,
  figures: BreakdownFigures[],
  { alpha, period, isSkewed }: Basis,
): Child {
  // A figure that rests on a handful of labels goes last, however low it is.
  const isThin = (row: BreakdownFigures): boolean => row[period].labelled < FEWEST_ROW_LABELS;
  const rows = figures.toSorted(
    (a, b) => Number(isThin(a)) - Number(isThin(b)) || a[period].coverage - b[period].coverage,
  );
  const shown = isPrinting || view.rows === 'all' ? rows : rows.slice(0, MOST_ROWS);
  const floor = floorFor(rows[0][period].coverage, 1 - alpha);
  const cells = shown.map(({ name: rowName, status, [period]: judged }) => [
    [
      rowName === null ? el('em', {}, 'all others') : name(rowName),
      status && status !== 'calibrated' && el('em', {}, ` ${status}`),
    ],
    isSkewed ? percent(judged.coverage) : coverageText(judged, alpha),
    !isSkewed &&
      el(
        'span',
        { role: 'img', title: `95% interval ${interval(judged)}` },
        intervalBar(judged, 1 - alpha, floor),
      ),
    size(judged.meanSetSize),
    count(judged.labelled),
  ]);
  const short = rows.filter((row) => isShort(row[period], alpha));
  return panel(
    `By ${kind}`,
    [
      isSkewed
        ? 'Labelled events only, which differ from the rest.'
        : `${count(short.length)} of ${count(rows.length)} clearly below the target (▼).`,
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
        ['Name', 'Covered', isSkewed ? '' : `${exactPercent(floor)}–100%`, 'Size', 'Labels'],
        cells,
        'breakdown',
      ),
    ),
  );
}
