import { ConfigError, orRefusal } from '../../errors.js';
import { flagOf, plainName, tagFlags } from '../class-lists.js';
import type { FileOptions } from '../options.js';
import { toProbabilities } from '../probabilities.js';
import { listIn } from '../row-shapes.js';
import { holdsNumbers } from './classes/class-columns.js';
import {
  columnsNamed,
  inNumberOrder,
  inOrderOf,
  namesOf,
  QUANTITY,
  tokensOf,
} from './classes/class-names.js';
import { isMostlyInRange } from './classes/column-sums.js';
import { TRUTH } from './classes/one-hot.js';
import { wholeRowPart } from './classes/plan-classes.js';
import { findRanks } from './classes/ranks.js';
import type { Part, Sample, TaskColumns } from './fields.js';
import { type Column, cellText, isFilled, isMissing, listHeadings, numberIn } from './table.js';

/** Probabilities come as for classes, but need not sum to 1. A label is a list in one column, or a flag for each tag. */
export const TAG_COLUMNS: TaskColumns = {
  headings: { probs: ['probs'], label: ['tags', 'truetags'] },
  async plan(sample, options) {
    const { fields, others, role } = sample;
    const { label: column, probs } = fields;
    const classes = options.classes?.map(String);
    const flags = others.filter((each) => holdsFlags(each) && !isHeaded(each, QUANTITY));
    const labelWith = (names?: string[], used: readonly Column[] = []): Part | undefined => {
      if (column && !used.includes(column)) return listPart(column);
      const free = flags.filter((each) => !used.includes(each));
      return flagsPart(
        role === 'labels' ? free : free.filter((each) => names || isHeaded(each, TRUTH)),
        names,
        sample,
      );
    };
    if (role === 'labels' || (column && !probs && others.length === 0)) return { label: labelWith(classes) };
    const whole = findRanks(sample, options) ?? (probs && wholeRowPart(probs, others, options));
    if (whole) return { prediction: whole, label: labelWith(classes, whole.columns) };

    const written = column?.texts.flatMap((text) => [orRefusal(() => tagsIn(text))].flat());
    const labels = [...new Set(options.knownLabels ?? written)].filter((tag) => typeof tag === 'string');
    const columns = findTagColumns(others, classes, labels, options);
    const names =
      classes ?? (sample.hasHeader ? namesOf(columns, columns.length > 1 ? labels : []) : undefined);
    const prediction: Part = {
      columns,
      read(cells, record): void {
        const values = columns.map((each) => numberIn(each, cells, options.scale));
        record.probs = toProbabilities(values, options, record.model);
        record.classes = names;
      },
    };
    return { prediction, label: labelWith(names, columns) };
  },
};

const isHeaded = ({ heading }: Column, word: RegExp): boolean =>
  tokensOf(heading).length > 1 && tokensOf(heading).some((token) => word.test(token));

/** A few bad cells are refused by themselves. */
function holdsFlags({ texts, holdsFractions }: Column): boolean {
  const flags = texts.filter((text) => flagOf(text) !== undefined);
  return !holdsFractions && flags.length > 0.9 * texts.filter((text) => !isMissing(text)).length;
}

/** No sum shows which columns are tags. Where some headings say that they hold probabilities, only those do. */
function findTagColumns(
  others: readonly Column[],
  classes: string[] | undefined,
  labels: readonly string[],
  { scale = 'probabilities' }: FileOptions,
): Column[] {
  const isOpen = scale === 'scores' || scale === 'logits';
  // A rare tag's rounded probabilities may all be 0, where a flag that is ever set is no probability.
  const numeric = others
    .filter(
      (each) =>
        holdsNumbers(each) && !(holdsFlags(each) && (each.numbers.includes(1) || isHeaded(each, TRUTH))),
    )
    .filter((each) => isOpen || isMostlyInRange(each, scale) || each.holdsFractions);
  const headed = numeric.filter((each) => isHeaded(each, QUANTITY));
  const isBare = ({ heading }: Column): boolean => labels.includes(heading);
  const found = headed.length > 1 && !numeric.some(isBare) ? headed : numeric;
  const columns = found.filter((each) => isOpen || isMostlyInRange(each, scale));
  if (columns.length === 0 || 2 * columns.length < found.length)
    throw new ConfigError(
      `cannot find the tags' probabilities in ${listHeadings(others)}. If they are other numbers, use --scale logits or --scale scores`,
    );
  if (classes) return columnsNamed(classes, numeric) ?? inOrderOf(classes, columns);
  return inNumberOrder(columns) ?? columns;
}

/** A list as JSON, Python or a database prints it, or names parted by one kind of mark. */
function tagsIn(cell: unknown): unknown[] {
  const text = cellText(cell).trim();
  const list = listIn(
    text.replace(
      /^[{(](.*)[})]$|^array\((\[.*\]).*\)$|^set\(\)$/s,
      (_, inside = '', array) => array ?? `[${inside}]`,
    ),
  );
  const mark = ['|', ';', ','].find((each) => text.includes(each));
  const tags = list ?? text.split(mark ?? (/^[\d ]+$|__label__/.test(text) ? ' ' : '\n'));
  const names = tags
    .map((tag) => plainName(cellText(tag).trim()).replace(/^(\d+)\.0?$/, '$1'))
    .filter(isFilled);
  return names.every((name) => /^(true|false)$/i.test(name))
    ? names.map((name) => flagOf(name) === 1)
    : names;
}

function listPart(column: Column): Part {
  return {
    columns: [column],
    read(cells, record): void {
      if (!isMissing(cellText(cells[column.index]))) record.label = tagsIn(cells[column.index]);
    },
  };
}

function flagsPart(
  flags: Column[],
  names: string[] | undefined,
  { hasHeader, role }: Sample,
): Part | undefined {
  const named = names && hasHeader ? columnsNamed(names, flags) : undefined;
  if (flags.length === 0) return undefined;
  if (names && !named && role !== 'labels') {
    const truths = flags.filter((each) => isHeaded(each, TRUTH));
    if (truths.length < 2) return undefined;
    throw new ConfigError(
      `${listHeadings(truths)} look like labels, but not each of the ${names.length} tags has such a column of flags: add the rest, or leave these out with --ignore-columns`,
    );
  }
  const columns = named ?? inNumberOrder(flags) ?? flags;
  const tags = named ? names : hasHeader && !inNumberOrder(flags) && namesOf(columns, names ?? [], TRUTH);
  return {
    columns,
    read(cells, record): void {
      const label = tagFlags(columns.map(({ index }) => cells[index]));
      if (label) record.label = tags ? tags.filter((_, at) => label[at]) : label;
    },
  };
}
