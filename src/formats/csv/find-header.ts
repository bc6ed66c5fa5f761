import { parseNumber } from '../../records/spelling.js';
import type { Line } from '../files/read-lines.js';
import { isFilled, isMissing } from '../tables/table.js';
import { RowSplitter, type TextRow } from './row-splitter.js';

export interface Layout {
  delimiter: string;
  /** The header, or the first row of a table that has none. */
  first: TextRow;
  hasHeader: boolean;
  headings: string[];
}

interface Start {
  delimiter: string;
  first: TextRow;
  below: TextRow[];
}

type HeadingTest = (cell: string) => boolean;

/** A comma comes last, so that it loses a tie: the commas of `0,7;0,3` are decimal. */
const DELIMITERS = ['\t', ';', '|', ','];

/** What splitting `0,7;0,3` at its commas leaves in the middle. */
const UNSPLIT_NUMBERS = /\d[\t;|]-?\d/;

/**
 * Finds the delimiter and the header from the first lines of a file. The table starts at the first row that is as
 * wide as the rows below it, which titles and notes are not.
 */
export function findHeader(lines: readonly Line[], isKeyHeading: HeadingTest): Layout | undefined {
  const startWith = (delimiter: string): Start[] => {
    const splitter = new RowSplitter(delimiter);
    const rows = [...splitter.split(lines), ...splitter.end()].filter((row) => 'cells' in row);
    const index = startIndex(rows, isKeyHeading);
    return index < 0 ? [] : [{ delimiter, first: rows[index], below: rows.slice(index + 1) }];
  };
  const isKeyed = ({ first }: Start): number => Number(first.cells.some(isKeyHeading));
  const [widest] = DELIMITERS.flatMap(startWith)
    .filter(({ first }) => !first.cells.some((cell) => UNSPLIT_NUMBERS.test(cell)))
    .sort((a, b) => extentOf(b.first) - extentOf(a.first) || isKeyed(b) - isKeyed(a));
  // NumPy and R part cells with spaces. Text has spaces too, so only a row of numbers shows that they do.
  const spaced = widest && extentOf(widest.first) > 1 ? [] : startWith(' ');
  const start = spaced.find(({ first, below }) => numberCount(below.at(-1) ?? first) > 1) ?? widest;
  return start && layoutOf(start, isKeyHeading);
}

function startIndex(rows: readonly TextRow[], isKeyHeading: HeadingTest): number {
  const numbered = rows.filter((row) => numberCount(row) > 0);
  const body = numbered.length > 0 ? numbered : rows;
  const widths = body.map(filledCount).sort((a, b) => a - b);
  const width = widths[widths.length >> 1];
  // One heading may be empty: pandas leaves the index unnamed. But a lone first cell is a title.
  const isWide = (row: TextRow): boolean =>
    filledCount(row) >= width - 1 && (width === 1 || row.cells.slice(1).some(isFilled));

  const keyed = rows.findIndex(
    (row) => row.cells.some(isKeyHeading) && (isWide(row) || row.cells.filter(isFilled).every(isKeyHeading)),
  );
  return keyed >= 0 ? keyed : rows.findIndex(isWide);
}

function layoutOf({ delimiter, first, below }: Start, isKeyHeading: HeadingTest): Layout {
  if (!first.cells.some(isKeyHeading) && isData(first, below))
    return { delimiter, first, hasHeader: false, headings: first.cells.map((_, index) => String(index)) };
  // NumPy writes a header as a comment.
  const [start, ...rest] = first.cells;
  const headings = delimiter === ' ' && start === '#' ? rest : [start.replace(/^# /, ''), ...rest];
  // R gives its row names no heading.
  const isOneShort =
    2 * below.filter(({ cells }) => isFilled(cells[headings.length] ?? '')).length > below.length;
  const hasRowNames = isOneShort && below.every(({ cells }) => cells.length <= headings.length + 1);
  return { delimiter, first, hasHeader: true, headings: hasRowNames ? ['', ...headings] : headings };
}

/** Classes may be named 0, 1 and 2, or 0.0 and 1.0, but no header holds a fraction or one of its own values. */
function isData({ cells }: TextRow, below: readonly TextRow[]): boolean {
  const numbers = cells.map(parseNumber);
  if (cells.length === 1)
    return numbers[0] !== undefined || isMissing(cells[0]) || below.some((row) => row.cells[0] === cells[0]);
  if (numbers.some((number, index) => number !== undefined && (number % 1 !== 0 || /e/i.test(cells[index]))))
    return true;
  if (!numbers.every((number) => number !== undefined)) return false;
  const areAscending = numbers.every((number, index) => index === 0 || number > numbers[index - 1]);
  return (
    !areAscending && (new Set(numbers).size < numbers.length || cells.some((cell) => cell.includes('.')))
  );
}

function extentOf({ cells }: TextRow): number {
  return cells.findLastIndex(isFilled) + 1;
}

function filledCount({ cells }: TextRow): number {
  return cells.filter(isFilled).length;
}

function numberCount({ cells }: TextRow): number {
  return cells.filter((cell) => parseNumber(cell) !== undefined).length;
}
