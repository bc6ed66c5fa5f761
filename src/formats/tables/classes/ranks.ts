import { areNamesOf, byName } from '../../class-lists.js';
import type { FileOptions } from '../../options.js';
import { toProbabilities } from '../../probabilities.js';
import { listIn } from '../../row-shapes.js';
import type { Part, Sample } from '../fields.js';
import { type Cells, type Column, cellText, isFilled, numberIn } from '../table.js';
import { familiesOf, inNumberOrder } from './class-names.js';

/** Pairs of a class and its probability, whose order differs by row: two families of columns, or two columns of lists. */
export function findRanks(
  { others, fields: { probs, label } }: Sample,
  options: FileOptions,
): Part | undefined {
  const isList = ({ texts }: Column): boolean => texts[0].startsWith('[');
  const families = probs ? [] : familiesOf(others).map((family) => inNumberOrder(family) ?? family);
  const lists = [...others, probs, label].flatMap((column) => (column && isList(column) ? [[column]] : []));
  const groups = [...families.filter((family) => !family.some(isList)), ...lists];
  const sampled = (group: Column[]): unknown[][] =>
    group[0].texts.map((text, row) =>
      group.length > 1 ? group.map(({ texts }) => texts[row]) : (listIn(text) ?? []),
    );

  const candidates = groups.filter((group) => !group.some((column) => column.holdsFractions));
  for (const values of groups.filter(([first]) =>
    probs ? first === probs : first.holdsFractions || isList(first),
  )) {
    const names = candidates.find(
      (group) =>
        group !== values &&
        group.length === values.length &&
        areNamesOf(group[0].heading, sampled(group), sampled(values)),
    );
    if (!names) continue;
    const rowOf = (cells: Cells): unknown => {
      if (names.length === 1)
        return byName(
          listIn(cells[names[0].index]) ?? [],
          listIn(cells[values[0].index]) ?? [],
          options.classes,
        );
      // A list that ends at a threshold leaves the last pairs empty.
      const ranks = [...names.keys()].filter(
        (rank) => rank === 0 || isFilled(cellText(cells[names[rank].index])),
      );
      const numbers = ranks.map((rank) => numberIn(values[rank], cells, options.scale));
      return byName(
        ranks.map((rank) => cells[names[rank].index]),
        numbers,
        options.classes,
      );
    };
    return {
      columns: [...names, ...values],
      read(cells, record): void {
        record.probs = toProbabilities(rowOf(cells), options);
      },
    };
  }
  return undefined;
}
