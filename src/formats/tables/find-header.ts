import type { Line } from '../files/read-lines.js';
import { isFilled, parseNumber } from './cells.js';
import { type Row, RowSplitter } from './row-splitter.js';

export interface TableStart {
  delimiter: string;
  header: Row;
  /** The first rows under the header. */
  sample: Row[];
}

/** A comma comes last, so that it loses a tie: the commas of `0,7;0,3` are decimal. */
const DELIMITERS = ['\t', ';', '|', ','];

/** What splitting `0,7;0,3` at its commas leaves in the middle. */
const UNSPLIT_NUMBERS = /\d[\t;|]-?\d/;

/**
 * Finds the delimiter and the header from the first lines of a file. The header is the first row that is as wide
 * as the rows below it, which titles and notes are not.
 */
export function findHeader(
  lines: readonly Line[],
  isKeyHeading: (cell: string) => boolean,
): TableStart | undefined {
  const starts = DELIMITERS.flatMap((delimiter): TableStart[] => {
    const splitter = new RowSplitter(delimiter);
    const rows = [...splitter.split(lines), ...splitter.end()].filter((row) => 'cells' in row);
    const index = headerIndex(rows, isKeyHeading);
    return index < 0 ? [] : [{ delimiter, header: rows[index], sample: rows.slice(index + 1) }];
  });
  const isKeyed = ({ header }: TableStart): number => Number(header.cells.some(isKeyHeading));
  const [widest] = starts
    .filter(({ header }) => !header.cells.some((cell) => UNSPLIT_NUMBERS.test(cell)))
    .sort((a, b) => filledCount(b.header) - filledCount(a.header) || isKeyed(b) - isKeyed(a));
  // Classes may be named 0, 1 and 2, but a first row with fractions in it is data without a header.
  return widest?.header.cells.some(isFraction) && !widest.header.cells.some(isKeyHeading)
    ? undefined
    : widest;
}

function headerIndex(rows: readonly Row[], isKeyHeading: (cell: string) => boolean): number {
  const numbered = rows.filter(({ cells }) => cells.some((cell) => parseNumber(cell) !== undefined));
  const body = numbered.length > 0 ? numbered : rows;
  const widths = body.map(filledCount).sort((a, b) => a - b);
  // One heading may be empty: pandas leaves the index unnamed.
  const fewestHeadings = Math.max(widths[widths.length >> 1] - 1, Math.min(2, widths[widths.length >> 1]));
  const isWide = (row: Row): boolean => filledCount(row) >= fewestHeadings;

  const keyed = rows.findIndex(
    (row) => row.cells.some(isKeyHeading) && (isWide(row) || row.cells.filter(isFilled).every(isKeyHeading)),
  );
  return keyed >= 0 ? keyed : rows.findIndex(isWide);
}

function filledCount({ cells }: Row): number {
  return cells.filter(isFilled).length;
}

function isFraction(cell: string): boolean {
  return (parseNumber(cell) ?? 0) % 1 !== 0;
}
