import Papa from 'papaparse';
import { LIMITS } from '../../limits.js';
import type { Line } from '../files/read-lines.js';
import { isFilled } from '../tables/table.js';
import type { LineRefusal } from '../types.js';

export interface TextRow {
  line: number;
  cells: string[];
}

const BAD_QUOTES = 'a quote is not closed, or is followed by more text in its cell';

/**
 * Lines to rows, without the blank ones. A quoted cell may span lines. Left to itself, a CSV parser lets one
 * stray quote swallow the rest of the file; here it costs only its own row.
 */
export class RowSplitter {
  private line = 0;
  /** The lines of a row whose quote is still open. */
  private open: string[] = [];
  private openLength = 0;
  private rows: (TextRow | LineRefusal)[] = [];
  private readonly parser: Papa.Parser;
  /** A whole quoted cell with any spaces before it, so that nothing inside its quotes is looked at. */
  private readonly quotedCell: RegExp;

  constructor(private readonly delimiter: string) {
    this.parser = new Papa.Parser({ delimiter, newline: '\n' });
    this.quotedCell = new RegExp(`(^|[${delimiter}]) *((?:"[^"]*"?)+)`, 'g');
  }

  split(lines: readonly Line[]): (TextRow | LineRefusal)[] {
    for (const text of lines) this.take(text);
    return this.rows.splice(0);
  }

  end(): (TextRow | LineRefusal)[] {
    this.giveUpOpenRow();
    return this.rows.splice(0);
  }

  private take(text: Line): void {
    if (typeof text !== 'string') {
      this.giveUpOpenRow();
      this.rows.push({ line: ++this.line, reason: text.reason });
    } else if (this.open.length > 0) {
      this.continueOpenRow(text);
    } else {
      const cells = this.cellsOf(text);
      if (cells) this.addRow(cells, 1);
      else if (hasOddQuotes(text)) this.holdOpen(text);
      else this.rows.push({ line: ++this.line, reason: BAD_QUOTES });
    }
  }

  private continueOpenRow(text: string): void {
    if (!hasOddQuotes(text) && this.openLength < LIMITS.recordBytes) {
      this.holdOpen(text);
      return;
    }
    const cells = this.cellsOf([...this.open, text].join('\n'));
    if (cells) {
      this.addRow(cells, this.open.splice(0).length + 1);
    } else {
      this.giveUpOpenRow();
      this.take(text);
    }
  }

  private holdOpen(text: string): void {
    this.openLength = (this.open.length > 0 ? this.openLength : 0) + text.length + 1;
    this.open.push(text);
  }

  private giveUpOpenRow(): void {
    const [first, ...swallowed] = this.open.splice(0);
    if (first === undefined) return;
    this.rows.push({ line: ++this.line, reason: BAD_QUOTES });
    for (const text of swallowed) this.take(text);
  }

  private addRow(cells: string[], lineCount: number): void {
    if (cells.some(isFilled)) this.rows.push({ line: this.line + 1, cells });
    this.line += lineCount;
  }

  private cellsOf(text: string): string[] | undefined {
    const bare = text[0] === '\uFEFF' ? text.slice(1) : text;
    if (!bare.includes('"'))
      return this.delimiter === ' ' ? bare.trim().split(/ +/) : bare.split(this.delimiter);
    // People type a space after the comma, which would make the quote that follows plain text.
    const tidy = bare.includes(' "') && this.delimiter !== ' ' ? bare.replace(this.quotedCell, '$1$2') : bare;
    const { data, errors } = this.parser.parse(tidy, 0, false);
    return errors.length === 0 && data.length === 1 ? data[0] : undefined;
  }
}

function hasOddQuotes(text: string): boolean {
  return text.split('"').length % 2 === 0;
}
