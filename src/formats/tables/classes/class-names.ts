import { ConfigError } from '../../../errors.js';
import { ClassList } from '../../../records/class-list.js';
import { looseSpelling, parseNumber } from '../../../records/spelling.js';
import { type Column, listHeadings } from '../table.js';

/** A word, a number or one other character. Headings are cut only between these, so `cat` and `car` share nothing. */
const TOKEN = /\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\d+|./gsu;

/** A word which says that a column holds probabilities, and so is no part of a class's name. */
export const QUANTITY = /^(p|pr|prob\w*|pred\w*|scores?|logits?|conf|confidence)$/i;

export function tokensOf(heading: string): string[] {
  return heading.match(TOKEN) ?? [];
}

/** The groups of two or more columns that are alike: at one end of their headings, but for a number, or in their cells. */
export function familiesOf(columns: readonly Column[]): Column[][] {
  const families = new Map<string, Column[]>();
  for (const column of columns) {
    const { heading, holdsFractions } = column;
    const words = tokensOf(heading).filter((token) => /[\p{L}\d]/u.test(token));
    const series = heading.replace(/\d+/, '0');
    for (const key of [`first ${words[0]}`, `last ${words.at(-1)}`, `series ${series}`, `${holdsFractions}`])
      families.get(key)?.push(column) ?? families.set(key, [column]);
  }
  return [...families.values()].filter(({ length }) => length > 1);
}

/**
 * The class that each column stands for: its heading, less what all the headings share. The labels show how much
 * of that to drop, since `iris_setosa` and `iris_virginica` may be whole names. Without labels, it is dropped if
 * it has a word that fits `affix`.
 */
export function namesOf(columns: readonly Column[], labels: readonly string[], affix = QUANTITY): string[] {
  const tokens = columns.map(({ heading }) => tokensOf(heading));
  const shortest = tokens.reduce((least, { length }) => Math.min(least, length), Infinity);
  const sharedCount = (most: number, placeOf: (count: number) => number): number => {
    let count = 0;
    while (count < most && tokens.every((each) => each.at(placeOf(count)) === tokens[0].at(placeOf(count))))
      count++;
    return count;
  };
  const front = sharedCount(Math.min(shortest - 1, MOST_SHARED), (count) => count);
  const back = sharedCount(Math.min(shortest - 1 - front, MOST_SHARED), (count) => -1 - count);
  const cut = (start: number, end: number): string[] =>
    tokens.map((each) => each.slice(start, each.length - end).join('')).map((name) => name.trim());

  const shared = [...tokens[0].slice(0, front), ...tokens[0].slice(tokens[0].length - back)];
  let best = { names: shared.some((token) => affix.test(token)) ? cut(front, back) : cut(0, 0), matches: 0 };
  // Of cuts that fit as many labels, the deepest wins, so that `p_1.0` and ` cat.` lose their trimmings.
  for (let start = front; start >= 0 && best.matches < labels.length; start--) {
    for (let end = back; end >= 0 && best.matches < labels.length; end--) {
      const names = new ClassList(cut(start, end));
      const matches = labels.filter((label) => names.find(label) >= 0).length;
      if (matches > best.matches) best = { names: [...names.names], matches };
    }
  }
  // R heads a matrix V1, V2 and so on, whatever its classes, and a label of 0 shows that labels are places.
  const places = labels.map((label) => parseNumber(label) ?? Number.NaN);
  const arePlaces = places.includes(0) && places.every((place) => place >= -1 && place < columns.length);
  if (arePlaces && best.matches < labels.length && inNumberOrder(columns)) return cut(0, 0);
  const seen = new Set<string>();
  const twice = best.names.find((name) => seen.size === seen.add(name).size);
  if (twice !== undefined) throw new ConfigError(`two columns are headed with the class "${twice}"`);
  return asLabelsSpell(best.names, labels);
}

/** R, Spark and SQL put a dot or an underscore for each character that a heading may not hold. */
function asLabelsSpell(names: string[], labels: readonly string[]): string[] {
  const plain = (name: string): string => name.replace(/[^\p{L}\d]/gu, '_');
  const list = new ClassList(names);
  const named = new Set(labels.map((label) => list.find(label)));
  const strays = new Map(labels.flatMap((label) => (list.find(label) < 0 ? [[plain(label), label]] : [])));
  const respelt = names.map(
    (name, column) => (!named.has(column) && strays.get(name.replaceAll('.', '_'))) || name,
  );
  return new Set(respelt).size === names.length ? respelt : names;
}

/** No tool adds more, and each further token is one more cut to try. */
const MOST_SHARED = 24;

/** The column of each class, where their headings are the classes' names inside one prefix and one suffix. */
export function columnsNamed(classes: readonly string[], columns: readonly Column[]): Column[] | undefined {
  const headings = new ClassList(columns.map(({ heading }) => heading));
  const under = (prefix: string, suffix: string): Column[][] => {
    const found: Column[] = [];
    const fits = classes.every((name) => {
      const column = columns[headings.find(prefix + name + suffix)];
      return column && found.push(column);
    });
    return fits && new Set(found).size === found.length ? [found] : [];
  };
  const [bare] = under('', '');
  if (bare) return bare;
  const name = looseSpelling(classes[0]);
  const fits = columns.flatMap(({ heading }) => {
    const lowered = heading.toLowerCase();
    return [...new Set([lowered.indexOf(name), lowered.lastIndexOf(name)])].flatMap((at) => {
      const [prefix, suffix] = [heading.slice(0, at), heading.slice(at + name.length)];
      return at < 0 || /\d$/.test(prefix) || /^\d/.test(suffix) ? [] : under(prefix, suffix);
    });
  });
  if (fits.length <= 1) return fits[0];
  throw new ConfigError(
    `each of ${listHeadings(fits.map(([first]) => first))} could hold the class "${classes[0]}": ` +
      'leave out the others with --ignore-columns',
  );
}

/** Puts columns that were found by their sum in the order of `classes`. A heading never goes against its own name. */
export function inOrderOf(classes: readonly string[], columns: readonly Column[]): Column[] {
  if (classes.length !== columns.length)
    throw new ConfigError(
      `--classes names ${classes.length} classes, but the columns are ${listHeadings(columns)}`,
    );
  const names = new ClassList(namesOf(columns, classes));
  const missing = classes.filter((name) => names.find(name) < 0);
  if (missing.length === 0) return classes.map((name) => columns[names.find(name)]);
  const numbered = inNumberOrder(columns);
  if (numbered) return numbered;
  if (missing.length === classes.length) return [...columns];
  throw new ConfigError(`--classes names "${missing[0]}", but the columns are ${listHeadings(columns)}`);
}

/** Undefined unless the headings are one series from 0 or 1. They may have been sorted as text, with 10 before 2. */
export function inNumberOrder(columns: readonly Column[]): Column[] | undefined {
  const parts = columns.map(({ heading }) => /^(.*\D)?(\d+)(\D*)$/s.exec(heading) ?? []);
  if (!parts.every(([whole, prefix, , suffix]) => whole && prefix === parts[0][1] && suffix === parts[0][3]))
    return undefined;
  const byNumber = new Map(parts.map(([, , digits], index) => [Number(digits), columns[index]]));
  const lowest = byNumber.has(0) ? 0 : 1;
  const ordered = columns.flatMap((_, place) => byNumber.get(lowest + place) ?? []);
  return ordered.length === columns.length ? ordered : undefined;
}
