import { RecordError } from '../errors.js';
import { quote } from '../records/read-fields.js';
import type { ClassNames } from '../records/records.js';
import { parseNumber } from '../records/spelling.js';
import { listIn } from './row-shapes.js';
import { cellText, isMissing } from './tables/table.js';

/** fastText marks each class so, in its predictions and in its labels. */
export function plainName(name: string): string {
  return name.startsWith('__label__') ? name.slice('__label__'.length) : name;
}

/** A top-k list, from parallel lists. A number is a place among `classes`, unless those are numbers too. */
export function byName(
  names: unknown[],
  values: unknown[],
  classes?: ClassNames | null,
): Record<string, unknown> {
  if (names.length !== values.length)
    throw new RecordError(`there are ${names.length} class names for ${values.length} values`);
  const places = classes && parseNumber(String(classes[0])) === undefined ? classes : [];
  const row = Object.fromEntries(
    names.map((name, rank) => {
      const text = plainName(cellText(name).trim());
      return [(!places.includes(text) && places[parseNumber(text) ?? -1]) || text, values[rank]];
    }),
  );
  if (Object.keys(row).length === names.length) return row;
  throw new RecordError('a class is listed twice: is this a batch with one class for each input?');
}

const NAMES_HEADING = /ind(ex|ices)|idx|top|rank|class|pred|names|labels$/i;

/** Whether each row of `names` says which classes that row of `values` is for. Any one sign may be chance. */
export function areNamesOf(
  heading: string,
  names: readonly unknown[][],
  values: readonly unknown[][],
): boolean {
  const texts = names.map((row) => row.map(cellText).filter((name) => name.trim() !== ''));
  const numbers = values.map((row) => row.flatMap((value) => parseNumber(cellText(value)) ?? []));
  const isPaired = (row: string[], at: number): boolean =>
    new Set(row).size === row.length && row.length === numbers[at].length && row.length > 0;
  // A few bad rows are refused by themselves.
  const inMostRows = (fits: boolean[]): boolean => fits.filter(Boolean).length >= 0.95 * fits.length;
  const all = texts.flat();
  if (!inMostRows(texts.map(isPaired)) || all.some((name) => (parseNumber(name) ?? 0) % 1 !== 0))
    return false;
  const isDescending = inMostRows(numbers.map((row) => row.every((value, rank) => !(value > row[rank - 1]))));
  const isHeaded = NAMES_HEADING.test(heading) || plainName(all[0]) !== all[0];
  // Flags are distinct in a row of two, and take turns in it.
  if (all.every((name) => flagOf(name) !== undefined)) return isDescending && isHeaded;
  const firsts = new Set(texts.map(([first]) => first));
  const takeTurns = texts.some(([, second]) => firsts.has(second));
  const areNamed = isHeaded && all.every((name) => parseNumber(name) === undefined);
  return [isDescending, isHeaded, takeTurns, areNamed].filter(Boolean).length >= 2;
}

/** The fields of these records that hold each row's classes and their probabilities, if two do. */
export function rankedFields(records: readonly Record<string, unknown>[]): [string, string] | undefined {
  const lists = Object.keys(records[0] ?? {})
    .filter((key) => Array.isArray(records[0][key]))
    .slice(0, 10);
  const rowsOf = (key: string): unknown[][] => records.map((record) => listIn(record[key]) ?? []);
  return lists
    .flatMap((names) => lists.map((values): [string, string] => [names, values]))
    .find(([names, values]) => names !== values && areNamesOf(names, rowsOf(names), rowsOf(values)));
}

/** 1 or 0, however a table spells them. */
export function flagOf(cell: unknown): number | undefined {
  const text = cellText(cell).trim();
  const number = /^true$/i.test(text) ? 1 : /^false$/i.test(text) ? 0 : parseNumber(text);
  return number === 0 || number === 1 ? number : undefined;
}

/** The place of a one-hot row's 1, or undefined if it has none. */
export function hotPlace(row: readonly unknown[]): number | undefined {
  const isCold = (cell: unknown): boolean => isMissing(cellText(cell)) || flagOf(cell) === 0;
  const [place, rival] = [...row.keys()].filter((at) => !isCold(row[at]));
  if (place === undefined || (rival === undefined && flagOf(row[place]) === 1)) return place;
  throw new RecordError(
    `the label is neither one class nor one-hot: it holds ${row.slice(0, 10).map(quote).join(', ')}`,
  );
}

/** Whether each tag is true, or undefined if no cell is filled in. */
export function tagFlags(row: readonly unknown[]): boolean[] | undefined {
  if (row.every((cell) => isMissing(cellText(cell)))) return undefined;
  return row.map((cell) => {
    if (flagOf(cell) !== undefined) return flagOf(cell) === 1;
    throw new RecordError(`the label needs a 1 or a 0 for each tag, but one has ${quote(cellText(cell))}`);
  });
}
