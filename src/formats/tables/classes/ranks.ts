import { areNamesOf, byName } from '../../class-lists.js';
import type { FileOptions } from '../../options.js';
import { toProbabilities } from '../../probabilities.js';
import { listIn } from '../../row-shapes.js';
import type { Part, Sample } from '../fields.js';
import { type Column, cellText, isFilled, parseQuantity } from '../table.js';
import { familiesOf, inNumberOrder } from './class-names.js';

const isList = ({ texts }: Column): boolean => texts[0].startsWith('[');

/** A group is a family of columns, or one column of lists. A list that ends at a threshold leaves cells empty. */
function itemsOf(group: readonly Column[], cellOf: (column: Column) => unknown): unknown[] {
  if (group.length === 1) return listIn(cellOf(group[0])) ?? [];
  return group.map(cellOf).filter((cell) => isFilled(cellText(cell)));
}

/** Pairs of a class and its probability, whose order differs by row. */
export function findRanks({ others, fields }: Sample, options: FileOptions): Part | undefined {
  const { probs, label } = fields;
  const families = probs ? [] : familiesOf(others).map((family) => inNumberOrder(family) ?? family);
  const lists = [...others, probs, label].flatMap((column) => (column && isList(column) ? [[column]] : []));
  const groups = [...families.filter((family) => !family.some(isList)), ...lists];
  const sampled = (group: Column[]): unknown[][] =>
    group[0].texts.map((_, row) => itemsOf(group, ({ texts }) => texts[row]));
  // Where each rank has both a number and a name, the labels show which of them to read.
  const labels = new Set(options.knownLabels ?? label?.texts);
  const isLabelled = (group: Column[]): boolean =>
    sampled(group).some(([first]) => labels.has(cellText(first)));

  for (const values of groups) {
    if (probs ? values[0] !== probs : !values[0].holdsFractions && !isList(values[0])) continue;
    const fitting = groups
      .filter((group) => group !== values && group.length === values.length && !group[0].holdsFractions)
      .filter((group) => areNamesOf(group[0].heading, sampled(group), sampled(values)));
    const names = fitting.find(isLabelled) ?? fitting[0];
    if (!names) continue;
    return {
      columns: [...names, ...values],
      read(cells, record): void {
        const [classes, texts] = [names, values].map((group) => itemsOf(group, ({ index }) => cells[index]));
        const numbers = texts.map((cell) => parseQuantity(cell, options.scale) ?? Number.NaN);
        record.probs = toProbabilities(byName(classes, numbers, options.classes), options, record.model);
      },
    };
  }
  return undefined;
}
