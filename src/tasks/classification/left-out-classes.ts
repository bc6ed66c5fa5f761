import { ClassList } from '../../records/class-list.js';
import { ScratchRows } from '../../records/scratch-rows.js';
import type { ClassRow } from './class-prediction.js';

/** Keeps a left-out class from tying with the last one that is listed. */
const JUST_UNDER = 1 - 1e-6;

const rows = new ScratchRows();

/**
 * Completes a top-k list with the declared classes that it leaves out. They share the rest of its mass, as one tied block
 * that ranks last. A list with none of those classes is some other model's. The row is valid until the next call.
 */
export function withLeftOut(given: ClassRow, declared: ClassList | undefined): ClassRow {
  const { row, classes, named } = given;
  if (!named || !classes || !declared || classes.json === declared.json) return given;
  const columns = classes.names.map((name) => declared.find(name));
  const listed = new Set(columns.filter((column) => column >= 0));
  const leftOut = declared.names.length - listed.size;
  if (leftOut === 0 || listed.size === 0) return given;

  const rest = Math.max(0, 1 - row.reduce((sum, each) => sum + each));
  const share = Math.min(rest / leftOut, JUST_UNDER * row.reduce((least, each) => Math.min(least, each)));
  const whole = rows.of(row.length + leftOut).fill(share);
  if (columns.every((column, at) => declared.names[column] === classes.names[at])) {
    // Rows that share one list of names are far cheaper to store.
    for (const [at, column] of columns.entries()) whole[column] = row[at];
    return { row: whole, classes: declared, named };
  }
  whole.set(row);
  const names = [...classes.names, ...declared.names.filter((_, column) => !listed.has(column))];
  return { row: whole, classes: new ClassList(names), named };
}
