import { SUM_TOLERANCE } from '../../../conformal/scores/probabilities.js';
import { orRefusal, RecordError } from '../../../errors.js';
import { ClassList } from '../../../records/class-list.js';
import { DEFAULT_MODEL } from '../../../records/record-reader.js';
import type { ClassNames } from '../../../records/records.js';
import { flagOf, hotPlace, plainName } from '../../class-lists.js';
import { foldName } from '../../fold-name.js';
import type { FileOptions } from '../../options.js';
import { rescale, toProbabilities } from '../../probabilities.js';
import { listIn } from '../../row-shapes.js';
import type { Part, Sample, TaskColumns } from '../fields.js';
import { type Column, cellText, isMissing, numberIn } from '../table.js';
import { findClassColumns } from './class-columns.js';
import { columnsNamed, namesOf } from './class-names.js';
import { findOneHot } from './one-hot.js';
import { findRanks } from './ranks.js';

/** Probabilities come as ranks, as whole rows in one column, or as a column for each class. */
export const CLASS_COLUMNS: TaskColumns = {
  headings: { probs: ['probs'] },
  async plan(sample, options) {
    const { fields, others, role } = sample;
    const { label: column, probs } = fields;
    const oneHot = column ? undefined : findOneHot(sample, options);
    const labelWith = (classes: ClassNames | undefined): Part | undefined =>
      column ? labelPart(column, classes) : oneHot;
    if (role === 'labels' || (column && !probs && others.length === 0))
      return { label: labelWith(options.classes) };

    const ranks = findRanks(sample, options);
    const whole = ranks ?? (probs?.numbers.every(Number.isNaN) && wholeRowPart(probs, others, options));
    // "labels" may head the classes of each row.
    if (whole)
      return {
        prediction: whole,
        label: whole.columns.includes(column as Column) ? undefined : labelWith(options.classes),
      };

    const written = column?.texts
      .map((text) => orRefusal(() => labelIn(text)))
      .flatMap((text) => (typeof text === 'string' && !isMissing(text) ? text : []));
    const labels = options.knownLabels ?? oneHot?.names ?? [...new Set(written)];
    const rest: Sample = { ...sample, others: others.filter((each) => !oneHot?.columns.includes(each)) };
    const columns = await findClassColumns(rest, labels, options);
    const isNamed = columns.length > 1 && sample.hasHeader;
    const classes =
      options.classes ?? (isNamed ? styled(namesOf(columns, labels), column, labels) : undefined);
    const shared = columnsPart(columns, classes, options);
    const byModel = new Map<unknown, Part>();
    for (const [model, { classes: own }] of Object.entries(options.models ?? {})) {
      const named = own && isNamed && columnsNamed(own.map(String), rest.others);
      if (own) byModel.set(model, columnsPart(named || columns, own, options));
    }
    const prediction: Part = {
      columns: [shared, ...byModel.values()].flatMap((part) => part.columns),
      read: (cells, record) => (byModel.get(record.model ?? DEFAULT_MODEL) ?? shared).read(cells, record),
    };
    return { prediction, label: labelWith(classes) };
  },
};

/** A labelling tool may export a list of one label, of none, or one-hot. */
function labelIn(cell: unknown): string {
  const text = cellText(cell).trim();
  const list = /^\[(['"\d\]]|-\d)/.test(text) ? listIn(text) : undefined;
  if (list && list.length > 1)
    return list.every((each) => flagOf(each) !== undefined) ? cellText(hotPlace(list)) : text;
  return plainName(list ? cellText(list[0]) : text);
}

function labelPart(column: Column, classes: ClassNames | undefined): Part {
  const list = classes && new ClassList(classes.map(String));
  return {
    columns: [column],
    read(cells, record): void {
      const label = labelIn(cells[column.index]);
      // `None` and `NA` mean no label, unless a class is called that.
      if (!isMissing(label) || (list ? list.find(label) >= 0 : label.toLowerCase() === 'none'))
        record.label = label;
    },
  };
}

export function wholeRowPart(column: Column, others: readonly Column[], options: FileOptions): Part {
  const names = others.find(({ heading }) => foldName(heading) === 'classes');
  return {
    columns: names ? [column, names] : [column],
    read(cells, record): void {
      const cell = cells[column.index] ?? '';
      record.probs = toProbabilities(cell === '' ? numberIn(column, cells) : cell, options, record.model);
      record.classes = (names && listIn(cells[names.index])) ?? options.classes;
    },
  };
}

/** For a column to each class, or a binary model's one column. */
function columnsPart(
  columns: readonly Column[],
  classes: ClassNames | undefined,
  options: FileOptions,
): Part {
  const { scale = 'probabilities', onUnscaledRow } = options;
  // A sum that is written at the very edge may round to just past it.
  const isOne = (sum: number): boolean => Math.abs(sum - 1) <= SUM_TOLERANCE + 1e-9;
  const sums = columns[0].numbers.map((_, row) =>
    columns.reduce((sum, { numbers }) => sum + (numbers[row] || 0), 0),
  );
  // Where other rows sum to 1, one that does not, such as a row of totals, is no sign of another scale.
  const checksSum = scale === 'probabilities' && columns.length > 1 && sums.some(isOne);
  return {
    columns,
    read(cells, record): void {
      const values = columns.map((column) => numberIn(column, cells, scale));
      const sum = checksSum ? values.reduce((a, b) => a + b) : 1;
      if (!isOne(sum)) throw new RecordError(`the probabilities sum to ${Number(sum.toPrecision(4))}, not 1`);
      onUnscaledRow?.(values);
      // A lone logit is the second class's, against 0 for the first.
      if (values.length === 1 && scale === 'logits') values.unshift(0);
      const row = rescale(values, scale);
      record.probs = row.length > 1 ? row : rescale(row, 'binary');
      record.classes = classes;
    },
  };
}

/** Headings styled as LABEL and CAT, over labels such as cat, mean the classes as the labels spell them. */
function styled(names: string[], label: Column | undefined, labels: readonly string[]): string[] {
  const isLowerCase = (text: string): boolean => text === text.toLowerCase();
  const lowered = names.map((name) => name.toLowerCase());
  const isStyled =
    !isLowerCase(label?.heading ?? '') &&
    labels.some((each) => lowered.includes(each)) &&
    labels.every((each) => isLowerCase(each) && !names.includes(each));
  return isStyled && new Set(lowered).size === names.length ? lowered : names;
}
