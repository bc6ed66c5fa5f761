import { looseSpelling } from './spelling.js';

const NUMBER = /^-?\d+(\.\d+)?$/;

/** The names of a row's columns. Rows with the same names share one list, and what it has worked out. */
export class ClassList {
  private columns: Map<string, number> | undefined;
  private looseColumns: Map<string, number> | undefined;
  private lookups = 0;
  private numeric: boolean | undefined;
  private ranks: number[] | undefined;
  private text: string | undefined;

  constructor(readonly names: readonly string[]) {}

  /** -1 if the name is not listed. */
  columnOf(name: string): number {
    // A top-k list is asked once, and does not repay a map.
    if (!this.columns && ++this.lookups < 4) return this.names.indexOf(name);
    this.columns ??= new Map(this.names.map((listed, column) => [listed, column]));
    return this.columns.get(name) ?? -1;
  }

  /** Like `columnOf`, but failing that, the one column that is spelt alike. Two such columns are no match. */
  find(name: string): number {
    const column = this.columnOf(name);
    if (column >= 0) return column;
    if (!this.looseColumns) {
      this.looseColumns = new Map();
      for (const [each, listed] of this.names.entries()) {
        const spelling = looseSpelling(listed);
        this.looseColumns.set(spelling, this.looseColumns.has(spelling) ? -1 : each);
      }
    }
    const loose = this.looseColumns.get(looseSpelling(name)) ?? -1;
    return loose >= 0 ? loose : this.columnOf(name.trim());
  }

  /** The place of a column's name among the sorted names. */
  rankOf(column: number): number {
    const { names } = this;
    this.ranks ??= new Array(names.length);
    this.ranks[column] ??= names.reduce((count, name) => count + Number(name < names[column]), 0);
    return this.ranks[column];
  }

  get hasNumericName(): boolean {
    this.numeric ??= this.names.some((name) => NUMBER.test(name));
    return this.numeric;
  }

  get json(): string {
    this.text ??= JSON.stringify(this.names);
    return this.text;
  }
}
