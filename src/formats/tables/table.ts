import { RecordError } from '../../errors.js';
import { parseNumber } from '../../records/spelling.js';
import type { Scale } from '../probabilities.js';
import type { LineRefusal } from '../types.js';

/** A cell is text in CSV, and any JSON value in Parquet or JSON. */
export type Cells = readonly unknown[];
export type Row = { line: number; cells: Cells };
export type Rows = AsyncIterable<(Row | LineRefusal)[]>;

/** Rows under headings, whether they come from CSV, Parquet or flat JSON. */
export interface Table {
  /** What messages call it. */
  name: string;
  /** Without a header, these are the columns' numbers. */
  headings: string[];
  hasHeader: boolean;
  rows: Rows;
}

/** How many rows are looked at to find the header and the plan. */
export const SAMPLE_ROWS = 200;

/** A column with its cells in the sample, as text and as numbers, which are NaN where a cell holds none. */
export interface Column {
  index: number;
  heading: string;
  texts: string[];
  numbers: number[];
  holdsFractions: boolean;
}

export function sampleColumns(headings: readonly string[], sample: readonly Row[], scale?: Scale): Column[] {
  return headings.map((heading, index) => {
    const texts = sample.map(({ cells }) => cellText(cells[index]));
    const numbers = texts.map((text) => parseQuantity(text, scale) ?? Number.NaN);
    const holdsFractions = numbers.some((number) => !Number.isInteger(number) && !Number.isNaN(number));
    return { index, heading: heading.trim() || `Unnamed: ${index}`, texts, numbers, holdsFractions };
  });
}

const HEADINGS_SHOWN = 12;

export function listHeadings(columns: readonly Column[]): string {
  const shown = columns.slice(0, HEADINGS_SHOWN).map(({ heading }) => `"${heading.slice(0, 40)}"`);
  const more = columns.length - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What pandas, R, databases and spreadsheets write in a cell that has no value. */
const MISSING = /^(|nan|na|n\/a|#n\/a|<na>|null|none|\\n)$/i;

export function cellText(cell: unknown): string {
  if (typeof cell === 'string') return cell;
  // A binary id is spelt as a binary Kafka key is.
  if (cell instanceof Uint8Array) return `0x${Buffer.from(cell).toString('hex')}`;
  return cell == null ? '' : typeof cell === 'object' ? JSON.stringify(cell) : String(cell);
}

export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim());
}

export function isFilled(cell: string): boolean {
  return cell.trim() !== '';
}

export function numberIn({ heading, index }: Column, cells: Cells, scale?: Scale): number {
  const number = parseQuantity(cells[index], scale);
  if (number !== undefined) return number;
  const text = cellText(cells[index]);
  const fault = isFilled(text) ? `holds "${text.slice(0, 40)}", not a number` : 'is empty';
  throw new RecordError(`the column "${heading}" ${fault}`);
}

/** A spreadsheet shows 0.7 as `70%`, and the log of 0 is written `-inf`. */
export function parseQuantity(cell: unknown, scale?: Scale): number | undefined {
  if (typeof cell !== 'string') return typeof cell === 'number' && !Number.isNaN(cell) ? cell : undefined;
  const plain = Number(cell);
  if ((plain > 0 && plain < 1) || cell === '0' || cell === '0.0') return plain;
  const text = cell.trim().replace('\u2212', '-');
  if (/^-inf(inity)?$/i.test(text)) return -Infinity;
  if (!text.endsWith('%')) return parseNumber(text);
  const percent = parseNumber(text.slice(0, -1));
  return percent === undefined || scale === 'percentages' ? percent : Number((percent / 100).toPrecision(15));
}
