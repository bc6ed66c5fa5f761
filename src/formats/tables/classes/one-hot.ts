import { flagOf, hotPlace } from '../../class-lists.js';
import type { FileOptions } from '../../options.js';
import type { Part, Sample } from '../fields.js';
import { isFilled } from '../table.js';
import { columnsNamed, inNumberOrder, namesOf } from './class-names.js';
import { columnsSummingToOne } from './column-sums.js';

/** A word which says that a column holds the truth, and so is no part of a class's name. */
export const TRUTH = /^(labels?|target|tru[et]h?|actual|gt|class|is|y)$/i;

/** Labels as a column of flags for each class. Beside probabilities, their headings must name the same classes. */
export function findOneHot(
  { others, role }: Sample,
  options: FileOptions,
): (Part & { names: string[] }) | undefined {
  // A few bad cells are refused by themselves, and must not cost a class its column.
  const flags = others
    .map((column) => ({ ...column, numbers: column.texts.map((text) => flagOf(text) ?? Number.NaN) }))
    .filter(
      ({ numbers, texts }) => 2 * numbers.filter((flag) => flag >= 0).length > texts.filter(isFilled).length,
    )
    .filter(({ holdsFractions }) => role === 'labels' || !holdsFractions);
  const summed = new Set(columnsSummingToOne(flags, [], 'probabilities').map(({ index }) => index));
  const found = others.filter(({ index }) => summed.has(index));
  const rest = others.filter(({ index }) => !summed.has(index));
  if (found.length === 0 || (role !== 'labels' && rest.length < found.length)) return undefined;
  const columns = inNumberOrder(found) ?? found;
  const bare = namesOf(columns, [], role === 'labels' ? TRUTH : /./);
  if (role !== 'labels' && !columnsNamed(bare, rest)?.some((column) => column.holdsFractions))
    return undefined;
  const names = options.classes && namesOf(columns, options.classes.map(String), TRUTH);
  return {
    columns,
    names: names ?? bare,
    read(cells, record): void {
      const place = hotPlace(columns.map(({ index }) => cells[index]));
      if (place !== undefined) record.label = (names ?? bare)[place];
    },
  };
}
