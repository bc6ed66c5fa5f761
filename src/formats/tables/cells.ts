import type { Scale } from '../probabilities.js';

const NUMBER = /^[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;

/** What pandas, R, databases and spreadsheets write in a cell that has no value. */
const MISSING = /^(|nan|na|n\/a|#n\/a|<na>|null|none|\\n)$/i;

/** A decimal number, written with a point or a comma. No probability has a separator for thousands. */
export function parseNumber(cell: string): number | undefined {
  const text = cell.trim();
  return NUMBER.test(text) ? Number(text.replace(',', '.')) : undefined;
}

export function isMissing(cell: string): boolean {
  return MISSING.test(cell.trim());
}

export function isFilled(cell: string): boolean {
  return cell.trim() !== '';
}

/** A cell of a class's column. A spreadsheet shows 0.7 as `70%`, and the log of 0 is written `-inf`. */
export function parseQuantity(cell: string, scale?: Scale): number | undefined {
  const plain = Number(cell);
  if (plain > 0 && plain < 1) return plain;
  const text = cell.trim().replace('\u2212', '-');
  if (/^-inf(inity)?$/i.test(text)) return -Infinity;
  if (!text.endsWith('%')) return parseNumber(text);
  const percent = parseNumber(text.slice(0, -1));
  return percent === undefined || scale === 'percentages' ? percent : Number((percent / 100).toPrecision(15));
}
