import { ConfigError } from '../../errors.js';
import type { ClassName } from '../../pipeline/records.js';
import { findClass, respellLabel } from '../labels.js';
import { rescale, type Scale } from '../probabilities.js';
import { isMissing, parseQuantity } from './cells.js';
import { type Column, type Columns, listHeadings } from './columns.js';

export interface ClassColumns {
  columns: Column[];
  /** Undefined for a binary model whose classes were not named. */
  classes: readonly ClassName[] | undefined;
}

/** `p_cat`, `prob cat`, `proba0` and the like. */
const PREFIX = /^(p|pr|prob|proba|probs|probability|score|logit)([\s_.:-]+|(?=\d+$))/i;

/** As far from 1 as the pipeline lets a row's sum be. */
const SUM_TOLERANCE = 0.05;

/** Which columns hold the classes, judged from the first rows. Where that takes a guess, it throws instead. */
export function findClassColumns(
  { others, fields }: Columns,
  scale: Scale,
  classes: readonly ClassName[] | undefined,
): ClassColumns {
  const named = classes && scale !== 'binary' ? columnsNamed(classes, others) : undefined;
  if (named) return { columns: named, classes };

  const numeric = others.filter(holdsNumbers);
  if (numeric.length === 0) {
    throw new ConfigError(
      `no column holds probabilities${others.length > 0 ? `: ${listHeadings(others)} hold no numbers` : ''}`,
    );
  }
  if (scale === 'binary') return { columns: [binaryColumn(numeric)], classes };

  const columns = scale === 'logits' ? numeric : columnsSummingToOne(numeric, scale);
  if (classes && classes.length !== columns.length) {
    throw new ConfigError(
      `--classes names ${classes.length} classes, but the columns are ${listHeadings(columns)}`,
    );
  }
  const found = { columns, classes: classes ?? namesOf(columns, fields.label) };
  if (scale === 'logits' && !classes) checkEachIsLabelled(found.classes, fields.label);
  return found;
}

/** The column of each class. Undefined if no heading is a class, as the names then go by position. */
function columnsNamed(classes: readonly ClassName[], columns: readonly Column[]): Column[] | undefined {
  const byClass = new Map<ClassName, Column>();
  for (const column of columns) {
    const name = findClass(column.heading, classes) ?? findClass(column.heading.replace(PREFIX, ''), classes);
    if (name === undefined) continue;
    if (byClass.has(name)) throw new ConfigError(`two columns are headed with the class "${name}"`);
    byClass.set(name, column);
  }
  if (byClass.size === 0) return undefined;
  const missing = classes.find((name) => !byClass.has(name));
  if (missing !== undefined) {
    throw new ConfigError(`--classes names "${missing}", but the columns are ${listHeadings(columns)}`);
  }
  return classes.map((name) => byClass.get(name) as Column);
}

function holdsNumbers({ sample }: Column): boolean {
  const filled = sample.filter((cell) => !isMissing(cell));
  const numbers = filled.filter((cell) => parseQuantity(cell) !== undefined);
  return numbers.length > 0 && 2 * numbers.length >= filled.length;
}

function probabilitiesIn({ sample }: Column, scale: Scale): number[] {
  return rescale(
    sample.map((cell) => parseQuantity(cell, scale) ?? Number.NaN),
    scale,
  );
}

/** Most, so that a few bad rows are refused by themselves and do not stop the file. */
function mostAreProbabilities(values: readonly number[]): boolean {
  return 2 * values.filter((value) => value < 0 || value > 1.001).length <= values.length;
}

function binaryColumn(numeric: readonly Column[]): Column {
  const candidates = numeric.filter((column) =>
    mostAreProbabilities(probabilitiesIn(column, 'probabilities')),
  );
  if (candidates.length === 1) return candidates[0];
  throw new ConfigError(
    `--scale binary reads one column of probabilities, but the numbers are in ${listHeadings(numeric)}: ` +
      'name those to leave out with --ignore-columns',
  );
}

/** The rows of classes sum to 1, which exposes a column of anything else: a confidence, a weight, a count. */
function columnsSummingToOne(numeric: readonly Column[], scale: Scale): Column[] {
  const candidates = numeric
    .map((column) => ({ column, values: probabilitiesIn(column, scale) }))
    .filter(({ values }) => mostAreProbabilities(values));
  const sums = numeric[0].sample.map((_, row) =>
    candidates.reduce((sum, { values }) => sum + values[row], 0),
  );
  const gapsWithout = (values?: number[]): number[] =>
    sums.map((sum, row) => Math.abs(sum - (values?.[row] ?? 0) - 1)).filter((gap) => !Number.isNaN(gap));

  const gaps = gapsWithout();
  // Leaving out a column that is no class closes the gap in some rows, and opens it in none.
  const extras = candidates.filter(({ values }) => {
    const narrower = gapsWithout(values);
    const closed = narrower.filter((gap, row) => gaps[row] > 1e-4 && gap < gaps[row] / 100).length;
    return (
      closed >= Math.min(2, gaps.length) &&
      closed > 0 &&
      narrower.every((gap, row) => gap <= gaps[row] + 1e-4)
    );
  });
  const kept = extras.length === 1 ? candidates.filter((each) => each !== extras[0]) : candidates;
  const finalGaps = extras.length === 1 ? gapsWithout(extras[0].values) : gaps;
  const fits = 2 * finalGaps.filter((gap) => gap <= SUM_TOLERANCE).length >= finalGaps.length;
  if (fits && extras.length <= 1 && kept.length >= 2) return kept.map(({ column }) => column);

  if (numeric.length === 1) {
    throw new ConfigError(
      `only ${listHeadings(numeric)} holds numbers. If it is the chance of the second of two classes, use --scale binary`,
    );
  }
  throw new ConfigError(
    `the columns ${listHeadings(numeric)} are not probabilities that sum to 1. If some are not classes, name those ` +
      'that are with --classes. If they are logits, log-probabilities or percentages, say so with --scale',
  );
}

function namesOf(columns: readonly Column[], label: Column | undefined): string[] {
  const headings = columns.map(({ heading }) => heading);
  const labels = label?.sample.filter((cell) => !isMissing(cell)) ?? [];
  const hasPrefix =
    headings.every((heading) => PREFIX.test(heading)) && !labels.some((each) => findClass(each, headings));
  // Headings styled as LABEL and CAT, over labels such as cat, mean the classes as the labels spell them.
  const isStyled =
    labels.length > 0 &&
    !isLowerCase(label?.heading ?? '') &&
    labels.every((each) => isLowerCase(each) && !headings.includes(each));
  const names = headings.map((heading) => (hasPrefix ? heading.replace(PREFIX, '') : heading));
  const twice =
    new Set(names).size < names.length && names.find((name, index) => names.indexOf(name) < index);
  if (twice) throw new ConfigError(`two columns are headed with the class "${twice}"`);
  return isStyled && labels.some((each) => /\p{L}/u.test(each))
    ? names.map((name) => name.toLowerCase())
    : names;
}

function isLowerCase(text: string): boolean {
  return text === text.toLowerCase();
}

/** Any numbers at all pass for logits, so only a label can show that a column is a class. */
function checkEachIsLabelled(classes: readonly ClassName[], label: Column | undefined): void {
  const seen = new Set(label?.sample.map((cell) => String(respellLabel(cell, classes))));
  const doubtful = classes.find((name, index) => !seen.has(String(name)) && String(name) !== String(index));
  if (doubtful === undefined) return;
  throw new ConfigError(
    `cannot tell whether the column "${doubtful}" holds logits: name the classes with --classes`,
  );
}
